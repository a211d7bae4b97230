"""What a rig's offsets say about the body, if they form a standing person. Many rigs' offsets form no pose at all."""

import numpy as np

from reenact.data import Array
from reenact.data.skeleton import middle
from reenact.geometry.rotations import unit

USUAL_TOE_PITCH, _STEEPEST_TOE_PITCH = np.radians(25), np.radians(55)
_ALIGNED = np.cos(np.radians(20))


def rest_up(rest: dict[str, Array]) -> Array | None:
    """Return the axis (3,) along which the legs and the trunk stand in the rest pose, or None if there is none."""
    legs, trunk = (unit(middle(rest, top) - middle(rest, low)) for top, low in (("hip", "ankle"), ("shoulder", "hip")))
    axis = np.eye(3)[np.abs(legs).argmax()] * np.sign(legs)
    return axis if min(legs @ axis, trunk @ axis) > _ALIGNED else None


def toe_pitch(rest: dict[str, Array]) -> float:
    """Return the angle by which the toe of a flat foot is below its ankle."""
    up = rest_up(rest)
    if up is None or not {"left_toe", "right_toe"} <= rest.keys():
        return USUAL_TOE_PITCH
    pitch = float(np.arcsin(np.clip(unit(middle(rest, "ankle") - middle(rest, "toe")) @ up, -1, 1)))
    return pitch if 0 <= pitch < _STEEPEST_TOE_PITCH else USUAL_TOE_PITCH
