"""Refusing a skeleton that is not anatomically human. The checks do not depend on the up axis."""

import numpy as np

from reenact.data import Array
from reenact.data.skeleton import LEG, SIDES, limb_length, middle
from reenact.errors import InputError
from reenact.geometry.rotations import unit

_MIRRORED_BEND = 0.2
_MOST_TWIST_DEG = 120
_LONGEST_TRUNK_LEGS = 1.5


def check_anatomy(source: str, points: dict[str, Array]) -> None:
    """`points` are (T, 3) in any axes and unit."""
    if not (leg := limb_length(points, LEG)) > 0:
        raise InputError(f"{source}: its legs have no length. Export it again.")
    trunk = np.median(np.linalg.norm(middle(points, "shoulder") - middle(points, "hip"), axis=1)) / leg
    if trunk > _LONGEST_TRUNK_LEGS:
        raise InputError(
            f"{source}: its trunk is {trunk:.1f} times as long as its legs, so its offsets or position channels are "
            "not a person's. Export it again, with position channels on the root only."
        )
    hips, shoulders = (unit(points[f"left_{joint}"] - points[f"right_{joint}"]) for joint in ("hip", "shoulder"))
    twist = np.degrees(np.arccos(np.clip(np.median((hips * shoulders).sum(axis=1)), -1, 1)))
    if twist > _MOST_TWIST_DEG:
        raise InputError(
            f"{source}: its hips are turned by {twist:.0f}° from its shoulders, so the left leg is under the right "
            "arm. Its skeleton is damaged: export it again. If only the names are wrong, swap them with --skeleton."
        )
    if np.mean([(_bend(points, side) * hips).sum(axis=1) for side in SIDES]) < -_MIRRORED_BEND:
        raise InputError(
            f"{source}: its left leg is on its right, as in a mirror. Export it with right-handed axes, "
            "or swap the sides with --skeleton."
        )


def _bend(points: dict[str, Array], side: str) -> Array:
    """Return a vector (T, 3) to the body's left in any posture: a knee bends backwards, and a foot points ahead."""
    hip, knee, ankle = (points[f"{side}_{joint}"] for joint in LEG)
    thigh, shin, foot = unit(knee - hip), unit(ankle - knee), unit(points.get(f"{side}_toe", ankle) - ankle)
    return np.cross(thigh + foot, shin)
