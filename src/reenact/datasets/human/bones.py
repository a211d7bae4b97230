"""Which bones of a rig are the body's joints: from their names and the tree, or from the user's file."""

import re
from typing import Annotated, Literal

import msgspec
import numpy as np

from reenact.config import Config
from reenact.data import Array
from reenact.data.skeleton import ARM, LEG, POINTS, SIDES
from reenact.datasets.human.rig import Rig
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import rotate

type Pair = tuple[str, str]
END_SITE = " (end)"
# Rigs call the upper arm Arm or Shoulder, and the shin Leg or Knee. They agree on hands and feet.
_ENDS = {"ankle": ("ankle", "foot"), "wrist": ("wrist", "hand")}
_HELPER = re.compile(r"roll|twist|dummy|helper|part\d|__", re.IGNORECASE)
_TOE = re.compile(r"toe|ball|foot", re.IGNORECASE)
_MOST_RATIO = 2.5
# 3ds Max numbers the fingers from the thumb's 0, in names such as `Bip01 L Finger0`.
FINGERS = {
    "thumb": r"thumb|[ _][LR][ _]Finger0",
    "index": r"index|[ _][LR][ _]Finger1",
    "middle": r"middle|[ _][LR][ _]Finger2",
    "ring": r"ring|[ _][LR][ _]Finger3",
    "little": r"little|pinky|[ _][LR][ _]Finger4",
}
# In forearm lengths: a finger bone that begins nearer to the wrist than this is inside the palm.
_PALM = 0.2


class SkeletonFile(Config, frozen=True):
    """The keys of --skeleton. Each pair is the left and the right bone. Omitted keys are inferred."""

    up: Literal["x", "y", "z", "-x", "-y", "-z"] | tuple[float, float, float] | None = None
    metres_per_unit: Annotated[float, msgspec.Meta(ge=1e-6, le=1e3)] | None = None
    hip: Pair | None = None
    knee: Pair | None = None
    ankle: Pair | None = None
    toe: Pair | None = None
    shoulder: Pair | None = None
    elbow: Pair | None = None
    wrist: Pair | None = None
    head: str | None = None
    thumb: Pair | None = None
    index: Pair | None = None
    middle: Pair | None = None
    ring: Pair | None = None
    little: Pair | None = None
    joints: tuple[str, ...] = ()
    """The names of an array's joints, in their order."""

    def __post_init__(self) -> None:
        if isinstance(self.up, tuple) and not 1e-6 < np.linalg.norm(self.up) < 1e6:
            raise ValueError("`up` must be an axis, or a direction such as [0, 1, 0]")


def find_bones(source: str, rig: Rig, given: SkeletonFile) -> dict[str, int]:
    """Return the bone of each skeleton point. `head` and the toes are included only if the rig has them."""
    bones: dict[str, int] = {}
    for place, side in enumerate(SIDES):
        named = {joint: pair[place] for joint in (*LEG, "toe", *ARM) if (pair := getattr(given, joint))}
        found = {joint: _index(source, rig, name) for joint, name in named.items()}
        for top, hinge, end in (LEG, ARM):
            last = found.get(end, _named(rig, side, _ENDS[end]))
            last = _forearms_end(rig, side) if last is None and end == "wrist" else last
            bent = found.get(hinge, _above(rig, last))
            first = found.get(top, _above(rig, bent))
            if first is None or bent is None or last is None:
                raise _needs_file(source, rig, f"cannot find the {side} {top}, {hinge} and {end} by name")
            if not _is_limb(rig, first, bent, last):
                names = ", ".join(rig.names[bone] for bone in (first, bent, last))
                raise _needs_file(source, rig, f"{names} are not the {side} {top}, {hinge} and {end} of a person")
            found |= {top: first, hinge: bent, end: last}
        if (toe := found.get("toe", _toe(rig, found["ankle"]))) is not None:
            found["toe"] = toe
        bones |= {f"{side}_{joint}": bone for joint, bone in found.items()}
    if len(set(bones.values())) < len(bones):
        raise _needs_file(source, rig, "one bone is taken for two joints")
    heads = [bone for bone, name in enumerate(rig.names) if words_of(name)[-1:] == ["head"]]
    head = [_index(source, rig, given.head)] if given.head else heads[:1]
    return {name: bones[name] for name in POINTS if name in bones} | dict(zip(["head"], head, strict=False))


def find_fingers(source: str, rig: Rig, given: SkeletonFile, bones: dict[str, int], side: str) -> dict[str, list[int]]:
    """Return each finger's bones from its knuckle outwards, as far as the rig has them."""
    wrist, fingers = bones[f"{side}_wrist"], {}
    below, palm = rig.below(wrist), _PALM * _distance(rig, wrist, bones[f"{side}_elbow"])
    for finger, pattern in FINGERS.items():
        if pair := getattr(given, finger):
            first = _index(source, rig, pair[SIDES.index(side)])
            if first not in below:
                raise InputError(
                    f"{source}: {rig.names[first]} is not a bone of the hand {rig.names[wrist]}. "
                    "Correct the file of --skeleton."
                )
            chain = [first, *rig.below(first)]
        else:
            chain = [bone for bone in below if re.search(pattern, rig.names[bone], re.IGNORECASE)]
        if chain := [bone for bone in chain if finger == "thumb" or _distance(rig, bone, wrist) > palm]:
            fingers[finger] = chain
    return fingers


def knuckles(rig: Rig, wrist: int, fingers: dict[str, list[int]]) -> dict[str, Array]:
    """Return the thumb's tip and the other fingers' knuckles, each (3,) in the hand bone's frame."""
    return {name: rig.at_rest(chain[-(name == "thumb")]) - rig.at_rest(wrist) for name, chain in fingers.items()}


def keypoints(rig: Rig, wrist: int, fingers: dict[str, list[int]]) -> Array | None:
    """Return keypoints (T, 21, 3) if the hand has five fingers of three bones. A missing tip is extrapolated."""
    if len(fingers) < len(FINGERS) or min(map(len, fingers.values())) < 3:
        return None
    points = [rig.poses(wrist)[:, :3]]
    for name, chain in fingers.items():
        points += [rig.poses(bone)[:, :3] for bone in (chain[-4:] if name == "thumb" else chain[:4])]
        if len(chain) < 4:
            points.append(points[-1] + rotate(rig.poses(chain[-1])[:, 3:], rig.offsets[chain[-1]]))
    return np.stack(points, axis=1)


def words_of(name: str) -> list[str]:
    """Split a name into words: `mixamorig:LeftFoot`, `left_foot` and `Left Foot` all give left, foot."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition(":")[2])]


def _named(rig: Rig, side: str, parts: tuple[str, ...]) -> int | None:
    """Return the first bone of this side whose name has one of `parts`. Control bones near the root are skipped."""
    for bone, name in enumerate(rig.names):
        words = set(words_of(name))
        is_sided = words & {side, side[0]} and words & set(parts)
        is_joined = words & {start + part for start in (side, side[0]) for part in parts}
        if (is_sided or is_joined) and len(rig.chain(bone)) > 3 and not _HELPER.search(name.rpartition(":")[2]):
            return bone
    return None


def _forearms_end(rig: Rig, side: str) -> int | None:
    arm = _named(rig, side, ("forearm", "fore", "lowerarm", "elbow"))
    return None if arm is None or (end := rig.names[arm] + END_SITE) not in rig.names else rig.names.index(end)


def _above(rig: Rig, bone: int | None) -> int | None:
    """Return the next joint towards the trunk, skipping twist bones and bones at the same position."""
    for each in [] if bone is None else rig.chain(bone)[1:]:
        if not _HELPER.search(rig.names[each].rpartition(":")[2]) and _distance(rig, each, bone or 0) > 0:
            return each
    return None


def _toe(rig: Rig, ankle: int) -> int | None:
    below = [bone for bone in rig.below(ankle) if _distance(rig, bone, ankle) > 0]
    return min(below, key=lambda bone: not _TOE.search(rig.names[bone]), default=None)


def _is_limb(rig: Rig, first: int, bent: int, last: int) -> bool:
    upper, lower = _distance(rig, first, bent), _distance(rig, bent, last)
    is_chain = first in rig.chain(bent) and bent in rig.chain(last)
    return is_chain and lower < _MOST_RATIO * upper and upper < _MOST_RATIO * lower


def _distance(rig: Rig, first: int, second: int) -> float:
    return float(np.linalg.norm(rig.at_rest(first) - rig.at_rest(second)))


def _index(source: str, rig: Rig, name: str) -> int:
    if name not in rig.names:
        raise UnknownNameError("bone", name, rig.names, where=source, remedy="Correct the file of --skeleton.")
    return rig.names.index(name)


def _needs_file(source: str, rig: Rig, problem: str) -> InputError:
    names = [name for name in rig.names if not name.endswith(END_SITE)]
    template = "\n".join(f"    {joint}: [LEFT, RIGHT]" for joint in (*LEG, "toe", *ARM))
    return InputError(
        f"{source}: {problem}. Its bones are {', '.join(names[:100])}{', …' * (len(names) > 100)}. "
        f"Name the bone that begins at each joint in a YAML file, and pass it as --skeleton:\n\n{template}"
    )
