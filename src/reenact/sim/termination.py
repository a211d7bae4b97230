"""The scene's rule for ending a failed episode. `reenact.checks` judges how faithful an episode was."""

import math

import numpy as np

from reenact.data import Array, Failure, FailureKind, Reference, State, judged_joints
from reenact.geometry.rotations import up_of
from reenact.scenes import SuccessRule
from reenact.wire.header import Header

_LIFTED_M = 0.01


def stays_down(heights: Array, height: float) -> bool:
    """Return whether an object at `height` has made less than half of the final rise in its recorded `heights` (T,)."""
    rise = float(heights[-1] - heights.min())
    return rise > _LIFTED_M and height < heights[-1] - rise / 2


class Termination:
    """Detects falls and departures from the reference. Without a reference, it only detects falls from the first pose.

    It runs at every tick, so it uses plain floats, which are faster than NumPy for so few numbers.
    """

    def __init__(self, rule: SuccessRule, header: Header, first: State, reference: Reference | None) -> None:
        self._rule, self._reference, self._base, layout = rule, reference, str(header.scene.base), header.layout
        self._joints = judged_joints(reference, header.controller.tracked) if reference else np.zeros(0, np.intp)
        self._places = layout.qpos_index[self._joints].tolist()
        self._root = layout.root.pose if layout.root else None
        self._path = reference.root_pose if reference else None
        self._start = first.root_pose.tolist() if layout.root else []
        self._objects = layout.objects
        self.last_close_seconds = 0.0
        """The last time at which the joint error was within its limit."""

    def failure(self, state: State, frame: int) -> Failure | None:
        """Check the state at the next frame, and return the failure that ends the episode there, if any."""
        qpos = state.qpos.tolist()
        off_joints = self._check_joints(state.time, qpos, frame)
        return (self._root and self._check_base(state.time, qpos[self._root], frame)) or off_joints

    def undone(self, state: State) -> str | None:
        """Describe the first object that did not end where the demonstration left it, or return None."""
        limit, paths = self._rule.max_final_error_m, self._reference.objects if self._reference else {}
        for name in sorted(paths.keys() & self._objects.keys()) if limit is not None else ():
            place, path = state.qpos[self._objects[name].pose][:3], paths[name]
            if (error := math.dist(place, path[-1, :3])) > (limit or 0) or stays_down(path[:, 2], place[2]):
                return f"the {name} ended {100 * error:.1f} cm from where the demonstration left it"
        return None

    def _check_joints(self, time: float, qpos: list[float], frame: int) -> Failure | None:
        limit = self._rule.max_joint_error_rad
        if limit is None or not self._places or not self._reference:
            return None
        actual = [qpos[place] for place in self._places]
        wanted = self._reference.joint_pos[frame].take(self._joints).tolist()
        error = math.dist(actual, wanted) / math.sqrt(len(actual))  # The RMS bounds the mean, and is faster.
        if error > limit:
            error = sum(abs(a - b) for a, b in zip(actual, wanted, strict=True)) / len(actual)
        if error <= limit:
            self.last_close_seconds = time
        elif time - self.last_close_seconds >= self._rule.joint_error_seconds:
            text = f"left the reference at {time:.2f} s: the joints are {error:.2f} rad off on average"
            return Failure(FailureKind.OFF_REFERENCE, text, time, "joints", (error, limit, "rad"))
        return None

    def _check_base(self, time: float, pose: list[float], frame: int) -> Failure | None:
        rule, base = self._rule, self._base
        wanted, what = (
            (self._start, "its start") if self._path is None else (self._path[frame].tolist(), "the reference")
        )
        if rule.max_drop_m is not None and (drop := wanted[2] - pose[2]) > rule.max_drop_m:
            text = f"fell at {time:.2f} s: the base is {drop:.2f} m below {what}"
            return Failure(FailureKind.FALL, text, time, base, (drop, rule.max_drop_m, "m"))
        tilt = math.degrees(2 * math.asin(min(1.0, math.dist(up_of(*pose[3:]), up_of(*wanted[3:])) / 2)))
        if rule.max_tilt_deg is not None and tilt > rule.max_tilt_deg:
            text = f"fell at {time:.2f} s: the base leans {tilt:.0f}° from {what}"
            return Failure(FailureKind.FALL, text, time, base, (tilt, rule.max_tilt_deg, "deg"))
        limit = None if self._path is None else rule.max_drift_m
        if limit is not None and (drift := math.dist(pose[:2], wanted[:2])) > limit:
            text = f"left the reference at {time:.2f} s: the base is {drift:.2f} m away"
            return Failure(FailureKind.OFF_REFERENCE, text, time, base, (drift, limit, "m"))
        return None
