"""The scene's rule for when an episode has failed and ends. How faithful it was is for `reenact.checks`."""

import math
from collections.abc import Sequence

from reenact.data import Finding, FindingKind, Reference, State
from reenact.data.reference import judged_joints
from reenact.scenes import SuccessRule
from reenact.wire.header import Header


def failure_finding(
    text: str,
    time: float,
    kind: str = FindingKind.FAILURE,
    subject: str = "episode",
    measured: tuple[float, float, str] | None = None,
) -> Finding:
    """`measured` is the value, its limit and their unit."""
    value, limit, unit = measured or (None, None, "")
    return Finding(
        kind=kind,
        subject=subject,
        value=value,
        unit=unit,
        worst_time=time,
        ranges=((time, time),),
        limit=limit,
        text=text,
    )


class Judge:
    """It runs at every tick, so it works on plain floats, which for so few numbers is quicker than NumPy."""

    def __init__(self, rule: SuccessRule, reference: Reference, header: Header) -> None:
        self._rule, self._reference, self._base, layout = rule, reference, str(header.scene.base), header.layout
        joints = judged_joints(reference, header.controller.tracked).tolist()
        self._joints = [(layout.joint_qpos[joint], joint) for joint in joints]
        self._root = layout.root.pose if layout.root and reference.root_pose is not None else None
        self._last_close = 0.0

    def failure(self, state: State, frame: int) -> Finding | None:
        """Take in the state at the next frame of the reference, and say why the episode ends here, if it does."""
        qpos = state.qpos.tolist()
        off_joints = self._judge_joints(state, qpos, frame)
        return (self._root and self._judge_base(state.time, qpos[self._root], frame)) or off_joints

    def _judge_joints(self, state: State, qpos: list[float], frame: int) -> Finding | None:
        limit = self._rule.max_joint_error_rad
        if limit is None or not self._joints:
            return None
        wanted = self._reference.joint_pos[frame].tolist()
        error = sum([abs(qpos[place] - wanted[joint]) for place, joint in self._joints]) / len(self._joints)
        if error <= limit:
            self._last_close = state.time
        elif state.time - self._last_close >= self._rule.joint_error_seconds:
            text = f"left the reference at {state.time:.2f} s: the joints are {error:.2f} rad off on average"
            return failure_finding(text, state.time, subject="joints", measured=(error, limit, "rad"))
        return None

    def _judge_base(self, time: float, pose: list[float], frame: int) -> Finding | None:
        assert self._reference.root_pose is not None
        rule, base, wanted = self._rule, self._base, self._reference.root_pose[frame].tolist()
        if rule.max_drop_m is not None and (drop := wanted[2] - pose[2]) > rule.max_drop_m:
            text = f"fell at {time:.2f} s: the base is {drop:.2f} m below the reference"
            return failure_finding(text, time, FindingKind.FALL, base, (drop, rule.max_drop_m, "m"))
        tilt = math.degrees(2 * math.asin(min(1.0, math.dist(_up(pose), _up(wanted)) / 2)))
        if rule.max_tilt_deg is not None and tilt > rule.max_tilt_deg:
            text = f"fell at {time:.2f} s: the base leans {tilt:.0f}° from the reference"
            return failure_finding(text, time, FindingKind.FALL, base, (tilt, rule.max_tilt_deg, "deg"))
        if rule.max_drift_m is not None and (drift := math.dist(pose[:2], wanted[:2])) > rule.max_drift_m:
            text = f"left the reference at {time:.2f} s: the base is {drift:.2f} m away"
            return failure_finding(text, time, subject=base, measured=(drift, rule.max_drift_m, "m"))
        return None


def _up(pose: Sequence[float]) -> tuple[float, float, float]:
    """The world's Z axis in the body's frame, which heading does not change."""
    w, x, y, z = pose[3:]
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
