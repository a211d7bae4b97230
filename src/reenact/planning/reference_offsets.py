"""Offsets to the reference that a tracking policy is shown.

An action has the base's velocity over the floor (2), its yaw rate, its height, its tilt (2), and each joint's position.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.control.protocol import Batches, TrackerBatch
from reenact.data import CONTROL_HZ, Array, Command, Reference, State
from reenact.geometry.rotations import conjugate, from_rotation_vector, multiply, to_rotation_vector
from reenact.kinematics.extremities import feet_of, limbs_of
from reenact.planning.actions import Columns, Scale
from reenact.robots import Robot
from reenact.robots.couplings import joints_above
from reenact.sim import Batch

PLACE, YAW, HEIGHT, TILT, JOINTS = slice(0, 2), slice(2, 3), slice(3, 4), slice(4, 6), slice(6, None)
_BASE_PARTS = ("place", "place", "yaw", "height", "tilt", "tilt")
# In m/s, rad/s, m and rad. The legs must balance, so their own tracking error has a low gain.
_SCALES = {
    "place": Scale(spread=0.12, limit=1.5, gain=3.0, leak=0.8),
    "yaw": Scale(spread=0.2, limit=2.5, gain=2.5, leak=0.8),
    "height": Scale(spread=0.01, limit=0.15, gain=0.2, leak=0.7),
    "tilt": Scale(spread=0.02, limit=0.4, gain=0.2, leak=0.7),
    "leg": Scale(spread=0.04, limit=0.5, gain=0.1, leak=0.7),
    "trunk": Scale(spread=0.02, limit=0.5, gain=0.5, leak=0.2),
    "limb": Scale(spread=0.01, limit=0.8, gain=0.7, leak=0.1),
    "finger": Scale(spread=0.04, limit=0.5, leak=0.2),
    "idle finger": Scale(spread=0.0, limit=0.0),
}
# For a policy that observes the reference's position, a velocity offset shifts that position by this much time.
_LEAD_SECONDS = 0.4
# Velocity offsets correct positions, so they act on the error that is predicted this many frames ahead.
_FORESIGHT_FRAMES = 15


class ReferenceOffsets:
    def __init__(self, robot: Robot, tracker: Batches, reference: Reference, first: State) -> None:
        self._tracker, self._reference, self._first = tracker, reference.placed_at(first.root_pose), first
        parts = [*_BASE_PARTS, *_joint_parts(robot, has_objects=bool(first.layout.objects))]
        self.columns = Columns(list(_SCALES.values()), np.array([list(_SCALES).index(part) for part in parts]))

    def driver(self, count: int) -> "_ShownPolicy":
        return _ShownPolicy(self._tracker.batch_of(count, self._reference), self._reference, self._first)

    def shortfall(self, first: int, qpos: Array) -> Array:
        reference, layout, frames = self._reference, self._first.layout, slice(first, first + len(qpos))
        assert reference.root_pose is not None and layout.root
        wanted, root = reference.root_pose[frames], qpos[:, layout.root.pose]
        turn = to_rotation_vector(multiply(wanted[:, 3:], conjugate(root[:, 3:])))
        shift, joints = wanted[:, :3] - root[:, :3], reference.joint_pos[frames] - qpos[:, layout.qpos_index]
        missed: Array = np.c_[shift[:, :2], turn[:, 2], shift[:, 2], turn[:, :2], joints]
        if len(missed) > 1:
            missed[:, : YAW.stop] += _FORESIGHT_FRAMES * np.gradient(missed[:, : YAW.stop], axis=0)
        return missed


class _ShownPolicy:
    def __init__(self, policy: TrackerBatch, reference: Reference, first: State) -> None:
        self._policy, self._reference, self._first = policy, reference, first
        self.kp, self.kd, self.memory = policy.kp, policy.kd, policy.memory
        # The frames around a horizon that the policy's terms may read.
        self._before = 1 + round(4 * CONTROL_HZ * max(term.smoothing for term in policy.terms))
        self._after = self._before + max(max(term.ahead) for term in policy.terms)
        policy.reset(reference, first)

    def begin(self, frame: int, memory: Array | None, past: Array, actions: Array) -> None:
        count, horizon, size = actions.shape
        if memory is None:
            self._policy.reset(self._reference, self._first)
        else:
            self._policy.recall(memory)
        frames = np.arange(frame - self._before, frame + horizon + self._after)
        earlier = np.broadcast_to(past[frames[: self._before].clip(0)], (count, self._before, size))
        whole = np.concatenate([earlier, actions, np.repeat(actions[:, -1:], self._after, axis=1)], axis=1)
        self._policy.follow(_with_offsets(self._reference, frames.clip(0, self._reference.frames - 1), whole))
        self._first_rows = np.arange(count) * len(frames) + self._before

    def commands(self, batch: Batch, tick: int, running: Sequence[int]) -> list[Command | None]:
        targets, signals = self._policy.step(batch.qpos.copy(), batch.qvel.copy(), self._first_rows + tick)
        commands: list[Command | None] = [None] * len(targets)
        for index in running:
            own = {name: values[index] for name, values in signals.items()}
            commands[index] = Command(position=targets[index], kp=self.kp, kd=self.kd, signals=own)
        return commands


def _joint_parts(robot: Robot, *, has_objects: bool) -> list[str]:
    """Return each joint's part name. A leg leads to a foot, and the trunk carries other limbs."""
    model, limbs = robot.model, limbs_of(robot)
    legs = {model.joint(joint).name for foot in feet_of(robot) for joint in joints_above(model, foot)}
    above_limbs = (joints_above(model, model.body_parentid[start]) for start in set(limbs.values()))
    trunk = {model.joint(joint).name for joints in above_limbs for joint in joints}
    parts = dict.fromkeys(robot.joint_names, "limb") | dict.fromkeys(legs, "leg") | dict.fromkeys(trunk, "trunk")
    return list((parts | dict.fromkeys(robot.fingers, "finger" if has_objects else "idle finger")).values())


def _with_offsets(reference: Reference, frames: NDArray[np.intp], offsets: Array) -> Reference:
    """Return N copies of these W frames, concatenated, with `offsets` (N, W, 6 + J) applied."""
    assert reference.root_pose is not None and reference.root_vel is not None
    count = len(offsets)
    pose, velocity = (np.tile(series[frames], (count, 1, 1)) for series in (reference.root_pose, reference.root_vel))
    pose[..., :2] += _LEAD_SECONDS * offsets[..., PLACE]
    pose[..., 2:3] += offsets[..., HEIGHT]
    turn = np.concatenate([offsets[..., TILT], _LEAD_SECONDS * offsets[..., YAW]], axis=-1)
    pose[..., 3:] = multiply(from_rotation_vector(turn), pose[..., 3:])
    velocity[..., :2] += offsets[..., PLACE]
    # Rotate the velocity with the base, so that the heading offset does not change it in the base's frame.
    cos, sin = np.cos(turn[..., 2]), np.sin(turn[..., 2])
    x, y = velocity[..., 0].copy(), velocity[..., 1].copy()
    velocity[..., 0], velocity[..., 1] = cos * x - sin * y, sin * x + cos * y
    velocity[..., 5:] += offsets[..., YAW]
    series = {
        "joint_pos": reference.joint_pos[frames] + offsets[..., JOINTS],
        "joint_vel": reference.joint_vel[frames] + np.gradient(offsets[..., JOINTS], axis=1) * CONTROL_HZ,
        "root_pose": pose,
        "root_vel": velocity,
    }
    flat: dict[str, Any] = {name: each.reshape(count * len(frames), -1) for name, each in series.items()}
    # A policy cannot read tracks at the recording's own rate, such as IK residuals.
    shown = {name: track for name, track in reference.tracks.items() if len(track) == reference.frames}
    return replace(reference, **flat, tracks={name: track[np.tile(frames, count)] for name, track in shown.items()})
