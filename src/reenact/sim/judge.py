"""Holding a run against its reference and the scene's success rule."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import mujoco
import numpy as np

from reenact.data import STEPS_PER_FRAME, Reference, State
from reenact.scenes import SuccessRule


class Judge:
    def __init__(self, rule: SuccessRule, reference: Reference, tracked: Collection[str] | None) -> None:
        self._rule, self._reference = rule, reference
        judged = set(reference.driven if tracked is None else tracked) & set(reference.driven)
        self._joints = np.flatnonzero([name in judged for name in reference.joint_names])
        self._frames = 0
        self._error_sum = self._error_max = self._drift_max = 0.0
        self._last_close = 0.0

    def failure(self, state: State) -> str | None:
        """Take in the next state, and say why the episode ends here, if it does."""
        if state.step % STEPS_PER_FRAME:
            return None
        self._frames += 1
        off_joints = self._judge_joints(state)
        return self._judge_base(state) or off_joints

    def report(self) -> dict[str, Any]:
        tracking: dict[str, Any] = {}
        if len(self._joints):
            tracking["joint_error_mean_rad"] = self._error_sum / self._frames
            tracking["joint_error_worst_frame_rad"] = self._error_max
            tracking["joints"] = len(self._joints)
        if self._reference.root_pose is not None:
            tracking["drift_max_m"] = self._drift_max
        return {"tracking": tracking} if tracking else {}

    def _judge_joints(self, state: State) -> str | None:
        if not len(self._joints):
            return None
        errors = state.joint_pos - self._reference.joint_pos[state.frame]
        error = mujoco.mju_L1(errors[self._joints]) / len(self._joints)
        self._error_sum += error
        self._error_max = max(self._error_max, error)
        limit = self._rule.max_joint_error_rad
        if limit is None or error <= limit:
            self._last_close = state.time
        elif state.time - self._last_close >= self._rule.joint_error_seconds:
            return f"left the reference at {state.time:.2f} s: the joints are {error:.2f} rad off on average"
        return None

    def _judge_base(self, state: State) -> str | None:
        if self._reference.root_pose is None:
            return None
        rule, pose, wanted = self._rule, state.root_pose.tolist(), self._reference.root_pose[state.frame].tolist()
        drop, drift = wanted[2] - pose[2], math.dist(pose[:2], wanted[:2])
        tilt = math.degrees(2 * math.asin(min(1.0, math.dist(_up(pose), _up(wanted)) / 2)))
        self._drift_max = max(self._drift_max, drift)
        if rule.max_drop_m is not None and drop > rule.max_drop_m:
            return f"fell at {state.time:.2f} s: the base is {drop:.2f} m below the reference"
        if rule.max_tilt_deg is not None and tilt > rule.max_tilt_deg:
            return f"fell at {state.time:.2f} s: the base leans {tilt:.0f}° from the reference"
        if rule.max_drift_m is not None and drift > rule.max_drift_m:
            return f"left the reference at {state.time:.2f} s: the base is {drift:.2f} m away"
        return None


def _up(pose: Sequence[float]) -> tuple[float, float, float]:
    """The world's Z axis in the body's frame, which heading does not change."""
    w, x, y, z = pose[3:]
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
