"""GR00T's meta/modality.json, which names the slices of the state and the action."""

import msgspec

from reenact.datasets.lerobot.files import Files, convert
from reenact.errors import InputError

MODALITY = "meta/modality.json"
_FEATURES = {"state": "observation.state", "action": "action"}


class Slice(msgspec.Struct, frozen=True):
    start: int
    end: int
    original_key: str | None = None
    absolute: bool = True


class _Modality(msgspec.Struct, frozen=True):
    state: dict[str, Slice] = {}
    action: dict[str, Slice] = {}


def read_slices(files: Files, notes: list[str]) -> dict[str, tuple[str, Slice]]:
    """Return the feature and slice for names such as `state.left_arm`. Another tool's file of this name is ignored."""
    try:
        if not files.location.file(MODALITY).is_file():
            return {}
        modality = convert(files.json(MODALITY), _Modality, files.label(MODALITY))
    except InputError as error:
        notes.append(f"Warning: {MODALITY} is not GR00T's, and is not used. {error}")
        return {}
    return {
        f"{kind}.{name}": (part.original_key or usual, part)
        for kind, usual in _FEATURES.items()
        for name, part in getattr(modality, kind).items()
    }


def names_from(slices: dict[str, tuple[str, Slice]], feature: str, width: int) -> tuple[str, ...]:
    """Return column names such as `left_arm[0]`, or `gripper` for a slice of one; none if the feature has no slice."""
    names = {}
    for key, (own, part) in slices.items():
        group = key.partition(".")[2] + ("" if part.absolute else "_delta")
        for place in range(max(0, part.start), min(part.end, width)) if own == feature else ():
            names[place] = f"{group}[{place - part.start}]" if part.end - part.start > 1 else group
    return tuple(names.get(place, f"{feature}[{place}]") for place in range(width if names else 0))
