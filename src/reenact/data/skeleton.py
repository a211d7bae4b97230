"""A body's motion, in terms that a person and any humanoid share."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from reenact.data.units import Array

SIDES = ("left", "right")
LEG, ARM = ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")
"""The joints of each limb, from the trunk outwards."""
POINTS = tuple(f"{side}_{joint}" for side in SIDES for joint in (*LEG, "toe", *ARM))
PARTS = ("pelvis", "chest", *(f"{side}_{part}" for side in SIDES for part in ("thigh", "foot", "upper_arm", "hand")))
BONES = (
    *((f"{side}_{a}", f"{side}_{b}") for side in SIDES for limb in ((*LEG, "toe"), ARM) for a, b in pairwise(limb)),
    ("left_hip", "right_hip"),
    ("left_shoulder", "right_shoulder"),
)
# The fraction of the body's mass that is nearest to each pair of joints.
_MASS = {"hip": 0.3, "shoulder": 0.33, "knee": 0.16, "ankle": 0.09, "elbow": 0.07, "wrist": 0.05}


@dataclass(frozen=True)
class Skeleton:
    """A body's motion in the world, with Z up. `points` and `rotations` may also have a `head`."""

    points: dict[str, Array]
    """(T, 3) position of each joint in `reenact.data.skeleton.POINTS`."""
    rotations: dict[str, Array]
    """(T, 4) orientation of each body part in `reenact.data.skeleton.PARTS`.

    All are the identity in a body that stands facing +X, with its arms hanging and its thumbs forward.
    A knee or an elbow bends about the Y axis of its thigh or upper arm.
    """
    hands: dict[str, Array] = field(default_factory=dict)
    """(T, 21, 3) the keypoints of each hand whose fingers were recorded, by side and in MediaPipe's order."""


def middle(points: dict[str, Array], joint: str) -> Array:
    """Return the midpoint of the left and the right `joint`."""
    return (points[f"left_{joint}"] + points[f"right_{joint}"]) / 2


def limb_length(points: dict[str, Array], limb: tuple[str, ...]) -> float:
    """Return the length of the straightened limb, averaged over both sides."""
    bones = [points[f"{side}_{b}"] - points[f"{side}_{a}"] for side in SIDES for a, b in pairwise(limb)]
    return float(sum(np.median(np.linalg.norm(bone, axis=-1)) for bone in bones)) / len(SIDES)


def centre_of_mass(points: dict[str, Array]) -> Array:
    return np.asarray(np.sum([share * middle(points, joint) for joint, share in _MASS.items()], axis=0))
