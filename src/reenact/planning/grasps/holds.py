"""When each hand of a clip holds the object. It approaches before a hold, and releases after it."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import pose_errors
from reenact.geometry.series import runs

_ALOFT_M, _MOVING_M_S, _TURNING_DEG_S, _SMOOTHING_FRAMES = 0.02, 0.03, 20.0, 3
# A hand holds an object that is this near its fingertips, if the object moves or turns by at least this much.
_TOUCHING_M, _LEAST_MOVE_M, _LEAST_TURN_DEG = 0.035, 0.015, 12.0
# A shorter pause leaves no time to let go and to grasp again.
_PAUSE_FRAMES, _SHORTEST_FRAMES = round(1.2 * CONTROL_HZ), round(0.2 * CONTROL_HZ)


class Hold(NamedTuple):
    first: int
    last: int
    side: str


def holds_of(path: Array, heights: Array, gaps: dict[str, Array], hinges: Array) -> list[Hold]:
    """Return the holds, in the order of their first frames.

    `path` (T, 7), `heights` (T,) above the table and `hinges` (T, H) describe the object. `gaps` (T,) are the distances
    from each hand's fingertips to the object.
    """
    frames = np.arange(len(path))
    moved, turned = pose_errors(*(path[(frames + step).clip(0, len(path) - 1)] for step in (-3, 3)))
    swung = np.degrees(np.abs(hinges[(frames + 3).clip(max=len(path) - 1)] - hinges[(frames - 3).clip(0)]))
    rates = np.maximum(moved / _MOVING_M_S, (turned + swung.sum(axis=1)) / _TURNING_DEG_S) * CONTROL_HZ / 6
    is_handled = (gaussian_filter1d(rates, _SMOOTHING_FRAMES, mode="nearest") > 1) | (heights > _ALOFT_M)
    holds = []
    for side, gap in gaps.items():
        stretches: list[tuple[int, int]] = []
        for first, last in runs(is_handled & (gap < _TOUCHING_M)):
            is_continued = stretches and first - stretches[-1][1] < _PAUSE_FRAMES
            stretches.append((stretches.pop()[0] if is_continued else first, last))
        for first, last in stretches:
            last = len(path) - 1 if len(path) - last < _PAUSE_FRAMES / 2 else last
            move, turn = pose_errors(path[first : last + 1], path[first])
            turn = turn + np.degrees(np.abs(hinges[first : last + 1] - hinges[first])).sum(axis=1)
            shares = np.maximum(move / _LEAST_MOVE_M, turn / _LEAST_TURN_DEG)
            if last - first >= _SHORTEST_FRAMES and shares.max() > 1:
                # The object may jitter or creep for long before it is taken.
                start = max(0, int((shares > 0.5).argmax()) - 4) if heights[first] < _ALOFT_M else 0
                holds.append(Hold(first + start, last, side))
    return sorted(holds)
