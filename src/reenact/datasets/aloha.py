"""Checking whether fourteen unnamed columns are ALOHA's. Other pairs of arms are recorded in the same layout."""

import numpy as np

from reenact.data import Array

_ARM = ("waist", "shoulder", "elbow", "forearm_roll", "wrist_angle", "wrist_rotate", "gripper")
NAMES = tuple(f"{side}_{joint}" for side in ("left", "right") for joint in _ARM)
# The ViperX 300's ranges in radians. The recorder scales the gripper to 0 to 1, which a real one can exceed.
_RANGES = np.array(
    [(-3.15, 3.15), (-1.85, 1.26), (-1.76, 1.61), (-3.15, 3.15), (-1.87, 2.23), (-3.15, 3.15), (0, 1)] * 2
)
_MARGIN = 0.3
_WIDEST_M, _STILL = 0.15, 0.005


def could_be_widths(least: float, most: float) -> bool:
    """Return whether a gripper that moves between these values may be recorded in metres."""
    return most < _WIDEST_M and most - least > _STILL


def why_not_aloha(state: Array) -> str | None:
    """Return why a state (T, 14) in radians cannot be ALOHA's, or None if it fits."""
    if not len(state := state[np.isfinite(state).all(axis=1)]):
        return None
    least, most = state.min(axis=0), state.max(axis=0)
    for place in np.flatnonzero((least < _RANGES[:, 0] - _MARGIN) | (most > _RANGES[:, 1] + _MARGIN)):
        low, high = _RANGES[place]
        seen = f"column {place} runs from {least[place]:.3g} to {most[place]:.3g}"
        return f"{seen}, and its {NAMES[place]} from {low:g} to {high:g}"
    if most[6::7].max() < _WIDEST_M and any(map(could_be_widths, least[6::7], most[6::7])):
        return f"columns 6 and 13 stay below {_WIDEST_M}, so they may be widths in metres, and its grippers run to 1"
    return None
