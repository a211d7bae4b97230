"""Reading named arrays from npz files and pickles, with their shapes checked."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from reenact.data import Array
from reenact.datasets.limits import check_size
from reenact.errors import InputError


class Arrays:
    def __init__(self, source: str, keys: Collection[str], load: Callable[[str], np.ndarray]) -> None:
        self.source = source
        self.keys = keys
        self.load = load
        self.used: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return key in self.keys

    def first(self, *keys: str) -> str | None:
        """Return the first of these alternative keys that the file has."""
        return next((key for key in keys if key in self), None)

    def numbers(self, key: str, *shape: int | None) -> np.ndarray:
        """Return an array in the file's own precision. None in `shape` matches any length."""
        array = self._get(key, "fiu", "numbers")
        if array.ndim != len(shape) or any(
            want not in (None, got) for want, got in zip(shape, array.shape, strict=True)
        ):
            wanted = ", ".join("any" if length is None else str(length) for length in shape)
            raise InputError(f"{self.source}: {key} has the shape {array.shape}, not ({wanted}). Export it again.")
        if not array.size:
            raise InputError(f"{self.source}: {key} is empty. Export it again.")
        check_size(self.source, *array.shape[:2])
        return array

    def series(self, key: str, *shape: int | None) -> Array:
        return self.numbers(key, *shape).astype(np.float64, copy=False)

    def number(self, key: str) -> float | None:
        """Return a single number, or None if the key is missing."""
        if key not in self:
            return None
        array = self._get(key, "fiu", "a number")
        if array.size != 1:
            raise InputError(f"{self.source}: {key} has {array.size} values, not one. Export it again.")
        return float(array.item())

    def optional_names(self, *keys: str) -> tuple[str, ...]:
        """Return the names under the first of these keys that the file has, or none."""
        key = self.first(*keys)
        return self.names(key) if key else ()

    def names(self, key: str) -> tuple[str, ...]:
        array = self._get(key, "US", "names")
        check_size(self.source, 1, array.size)
        return tuple(
            name.decode(errors="replace") if isinstance(name, bytes) else name for name in array.ravel().tolist()
        )

    def _get(self, key: str, kinds: str, meaning: str) -> Any:
        if key not in self:
            found = ", ".join(list(self.keys)[:30]) or "nothing"
            raise InputError(
                f"{self.source} has no {key!r}, only: {found}. See docs/reference/datasets.md for a motion's keys."
            )
        array = self.load(key)
        self.used.add(key)
        if array.dtype.kind not in kinds:
            raise InputError(f"{self.source}: {key} does not hold {meaning}. Save it as a plain NumPy array.")
        return array
