"""The metadata of an exported policy: JSON values from Holosoma, and comma-separated lists from BeyondMimic and mjlab.

Such a file is both a policy and, if it holds its clip, a dataset.
"""

import json
import re
from collections.abc import Mapping
from functools import cached_property

import msgspec

from reenact.errors import InputError

_BRACKETED = re.compile(r"\[[^][()]*\]|\([^][()]*\)")


class HolosomaMetadata:
    KEY = "dof_names"
    """The metadata key that identifies Holosoma, as no other exporter writes it."""

    def __init__(self, source: object, metadata: Mapping[str, str]) -> None:
        self._source, self._metadata = source, metadata

    @property
    def joint_names(self) -> tuple[str, ...]:
        if not (names := self.get(self.KEY, tuple[str, ...])):
            raise InputError(f"{self._source}: its metadata {self.KEY!r} is empty. Export it again.")
        return names

    @property
    def rate(self) -> float | None:
        """The control rate in Hz; None for an older export, which does not state it."""
        fps, steps = (self.trained_with(f"simulator.config.sim.{key}", float) for key in ("fps", "control_decimation"))
        return fps / steps if fps and steps else None

    @property
    def anchor(self) -> str:
        """The link whose pose the clip stores and the policy observes. In an older export, it is the torso."""
        links = self.trained_with("command.setup_terms.motion_command.params.motion_config.body_name_ref", list[str])
        return links[0] if links else "torso_link"

    def get[T](self, key: str, schema: type[T]) -> T | None:
        try:
            return self._as(key, json.loads(self._metadata.get(key, "null")), schema)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._source}: its metadata {key!r} is not JSON ({error}). Export it again.") from error

    def trained_with[T](self, keys: str, schema: type[T]) -> T | None:
        """Return a value of the training configuration, by its dotted path."""
        value: object = self._experiment
        for key in keys.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return self._as(keys, value, schema)

    @cached_property
    def _experiment(self) -> dict[str, object] | None:
        return self.get("experiment_config", dict[str, object])

    def _as[T](self, key: str, value: object, schema: type[T]) -> T | None:
        try:
            return None if value is None else msgspec.convert(value, schema)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{self._source}: its metadata {key!r} is not as Holosoma writes it ({error}). Export it again."
            ) from error


class BeyondMimicMetadata:
    def __init__(self, source: object, metadata: Mapping[str, str]) -> None:
        self._source, self._metadata = source, metadata

    def words(self, key: str) -> tuple[str, ...]:
        if not self._metadata.get(key):
            raise InputError(f"{self._source}: its metadata lacks {key!r}. Export it with its framework's exporter.")
        return tuple(word.strip() for word in self._metadata[key].split(","))

    def rows(self, key: str) -> list[tuple[float, ...]]:
        """Parse a list of entries. mjlab writes an entry of several numbers as `1;2`, `[1, 2]` or `(1, 2)`."""
        text = _BRACKETED.sub(lambda entry: entry[0][1:-1].replace(",", ";"), ",".join(self.words(key)))
        try:
            return [tuple(map(float, entry.split(";"))) for entry in text.split(",")]
        except ValueError:
            raise InputError(f"{self._source}: its metadata {key!r} is not numbers. Export it again.") from None

    def numbers(self, key: str) -> list[float]:
        return [number for row in self.rows(key) for number in row]

    def per_term(self, default: tuple[float, ...], *keys: str) -> list[tuple[float, ...]]:
        """Return an entry for each observation term, from the first of `keys` that exists, or else `default`."""
        count, key = len(self.words("observation_names")), next((key for key in keys if key in self._metadata), None)
        rows = self.rows(key) if key else [default] * count
        if len(rows) != count:
            raise InputError(f"{self._source}: its {key} has {len(rows)} entries for {count} terms. Export it again.")
        return rows
