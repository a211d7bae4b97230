"""The registry of observation terms. Each is computed for N robots at once; docs/guides/policies.md lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.inputs import Inputs, Rows
from reenact.control.policy.spec import PolicySpec, TermSpec
from reenact.data import Array, Reference
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import headings, into, roll_and_pitch, to_matrix
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.three_points import three_points
from reenact.robots import Robot

IMU_SITE = "imu_in_pelvis"
_ROW_WISE = np.array([0, 3, 1, 4, 2, 5])


@dataclass(frozen=True)
class SensorTerm:
    """Entries of `qpos`, `qvel` or the last action, minus an offset. All such terms are read together."""

    source: Literal["qpos", "qvel", "action"]
    places: NDArray[np.intp]
    offset: Array | float = 0.0
    needs_odometry: bool = False

    @property
    def width(self) -> int:
        return len(self.places)


@dataclass(frozen=True)
class StateTerm:
    """A term that is computed from the robot's state or command."""

    width: int
    read: Callable[[Inputs], Array | Rows]
    """Returns (N, width)."""
    needs_odometry: bool = False
    """Whether it uses the base's position or linear velocity, which a real robot does not report."""


@dataclass(frozen=True)
class MotionTerm:
    """A term that is taken from F frames of the reference."""

    width: int
    """The number of values per frame."""
    series: Callable[[Reference], Array]
    """Returns (T, k) or (T, ...). It is called once per episode."""
    read: Callable[[Inputs, Array], Array] | None = None
    """Maps (N, F, k) rows of the series to (N, F, width). Without it, the rows are the values."""
    needs_odometry: bool = False


type Term = SensorTerm | StateTerm | MotionTerm


@dataclass(frozen=True)
class Context:
    """One use of a term, by one policy on one robot."""

    term: TermSpec
    spec: PolicySpec
    robot: Robot

    @cached_property
    def names(self) -> tuple[str, ...]:
        names = self.term.joints or self.spec.joints.names
        for name in set(names) - set(self.spec.joints.names):
            raise UnknownNameError("joint of the policy", name, self.spec.joints.names, where=self.spec.source)
        return names

    @cached_property
    def joints(self) -> NDArray[np.intp]:
        return self.robot.index(self.names, self.spec.source)

    @property
    def velocity(self) -> tuple[slice, slice]:
        """The slices of qvel with the base's linear and angular velocity."""
        assert self.robot.layout.root
        start = self.robot.layout.root.qvel
        return slice(start, start + 3), slice(start + 3, start + 6)


def make_term(context: Context) -> Term:
    name = context.term.name
    if name not in TERMS:
        raise UnknownNameError("observation term", name, TERMS, where=context.spec.source)
    return TERMS[name](context)


def _dof_pos(context: Context, *, relative: bool) -> Term:
    places = context.robot.layout.qpos_index[context.joints]
    return SensorTerm("qpos", places, context.spec.joints.default_of(context.names) * relative)


def _dof_vel(context: Context) -> Term:
    return SensorTerm("qvel", context.robot.layout.qvel_index[context.joints])


def _base_ang_vel(context: Context) -> Term:
    return SensorTerm("qvel", np.r_[context.velocity[1]])


def _base_roll_pitch(context: Context) -> Term:
    assert context.robot.layout.root
    quaternion = slice(context.robot.layout.root.qpos + 3, context.robot.layout.root.qpos + 7)
    return StateTerm(2, lambda now: roll_and_pitch(now.qpos[:, quaternion]))


def _lin_vel(context: Context, point: Array) -> Term:
    """Return the term for the linear velocity of a point fixed to the base, in the base frame."""
    (linear, angular), lever = context.velocity, np.cross(np.eye(3), point)
    return StateTerm(
        3,
        lambda now: into(now.world_from_base, now.qvel[:, linear]) + now.qvel[:, angular] @ lever,
        needs_odometry=True,
    )


def _imu_position(context: Context) -> Array:
    try:
        return np.array(context.robot.model.site(IMU_SITE).pos)
    except KeyError:
        raise InputError(f"{context.spec.source}: imu_lin_vel needs a site {IMU_SITE!r} in the model.") from None


def _base_height(context: Context) -> Term:
    assert context.robot.layout.root
    return SensorTerm("qpos", np.array([context.robot.layout.root.qpos + 2]), needs_odometry=True)


def _feet_phases(now: Inputs) -> Array:
    """Return the feet's phases (N, 2) in rad: half a cycle apart, or both π while the robot stands."""
    return np.where(now.walking, 2 * np.pi * now.stride + (0, np.pi), np.pi)


def _gait_phase(context: Context) -> Term:
    def read(now: Inputs) -> Array:
        moving = np.linalg.norm(now.velocity, axis=1, keepdims=True) >= context.spec.stand_below
        return np.hstack([np.sin(2 * np.pi * now.cycle), np.cos(2 * np.pi * now.cycle)]) * moving

    return StateTerm(2, read)


def _joint_series(context: Context, *names: str) -> Term:
    joints = context.joints
    return MotionTerm(len(names) * len(joints), lambda it: np.hstack([getattr(it, name)[:, joints] for name in names]))


def _root_pose(reference: Reference) -> Array:
    assert reference.root_pose is not None
    return reference.root_pose


def _root_rotation(reference: Reference) -> Array:
    return to_matrix(_root_pose(reference)[:, 3:])


def _root_vel(reference: Reference) -> Array:
    """Return the base's linear and angular velocity (T, 6), both in the base frame."""
    assert reference.root_vel is not None
    return np.hstack([into(_root_rotation(reference), reference.root_vel[:, :3]), reference.root_vel[:, 3:]])


def _motion_base_ori(_: Context, *, heading_only: bool) -> Term:
    """Return the term for the reference base's orientation, relative to the robot's base or heading.

    The series holds the X and Y axes in turn, so that one matrix product rotates all of a robot's frames.
    """

    def read(now: Inputs, rows: Array) -> Array:
        world_from_frame = headings(now.world_from_base) if heading_only else now.world_from_base
        axes = rows.reshape(len(rows), -1, 3) @ (now.world_from_reference.swapaxes(1, 2) @ world_from_frame)
        # Row-wise: policies are trained on R[:, :2].ravel().
        return axes.reshape(rows.shape).take(_ROW_WISE, 2)

    return MotionTerm(6, lambda it: _root_rotation(it).swapaxes(1, 2)[:, :2].reshape(-1, 6), read)


def _motion_anchor(context: Context, *, position: bool) -> Term:
    """Return the term for the position or orientation of the reference's anchor link, in the robot's anchor frame."""
    kinematics = Kinematics(context.robot)
    anchor = kinematics.body_id(context.spec.anchor)
    frames_of, anchor_from_world = partial(kinematics.frames, anchor), kinematics.data.xmat[anchor].reshape(3, 3).T

    def series(reference: Reference) -> Array:
        origin, rotation = frames_of(kinematics.qpos_of(reference.joint_pos, reference.root_pose))
        return origin if position else rotation[..., :2]

    def offset(now: Inputs, rows: Array) -> Array:
        origin, rotation = frames_of(now.qpos)
        return (rows - origin[:, None]) @ rotation

    def turn(now: Inputs, rows: Array) -> Array:
        for robot in range(len(rows)):  # In place, and row-wise as in `_motion_base_ori`.
            kinematics.pose(now.qpos[robot])
            rows[robot] = anchor_from_world @ rows[robot]
        return rows.reshape(len(rows), -1, 6)

    return MotionTerm(3, series, offset, needs_odometry=True) if position else MotionTerm(6, series, turn)


def _anchor_pose(context: Context, *, height: bool) -> Term:
    """Return the term for the height of the reference's anchor link, or for gravity in that link's frame."""
    kinematics = Kinematics(context.robot)
    anchor = kinematics.body_id(context.spec.anchor)

    def series(reference: Reference) -> Array:
        origin, rotation = kinematics.frames(anchor, kinematics.qpos_of(reference.joint_pos, reference.root_pose))
        return origin[:, 2:] if height else -rotation[:, 2]

    return MotionTerm(1 if height else 3, series)


def _anchor_velocity(context: Context, part: slice) -> Term:
    kinematics = Kinematics(context.robot)
    anchor = kinematics.body_id(context.spec.anchor)

    def series(reference: Reference) -> Array:
        assert reference.root_vel is not None
        qpos = kinematics.qpos_of(reference.joint_pos, reference.root_pose)
        return kinematics.velocities(anchor, qpos, reference.joint_vel, reference.root_vel)[:, part]

    return MotionTerm(3, series)


def _three_points(context: Context, part: slice) -> Term:
    def read(now: Inputs, rows: Array) -> Array:
        return rows if now.three_points is None else now.three_points[..., part].reshape(len(rows), 1, -1)

    width = 3 * (part.stop - part.start)
    return MotionTerm(width, lambda it: three_points(it, context.robot)[..., part].reshape(-1, width), read)


def _track(_: Context, name: str, width: int) -> Term:
    def series(reference: Reference) -> Array:
        if name not in reference.tracks:
            raise InputError(f"The policy needs a track {name!r}, which the episode lacks. Choose another mode.")
        rows = reference.tracks[name].reshape(reference.frames, -1)
        if rows.shape[1] != width:
            raise InputError(f"The policy takes {width} values a frame of {name!r}, not {rows.shape[1]}.")
        return rows

    return MotionTerm(width, series)


TERMS: dict[str, Callable[[Context], Term]] = {
    # The robot.
    "dof_pos": partial(_dof_pos, relative=True),
    "dof_pos_absolute": partial(_dof_pos, relative=False),
    "dof_vel": _dof_vel,
    "actions": lambda c: SensorTerm("action", np.arange(len(c.spec.joints.driven))),
    "base_ang_vel": _base_ang_vel,
    "projected_gravity": lambda _: StateTerm(3, lambda now: -now.world_from_base[:, 2]),
    "base_roll_pitch": _base_roll_pitch,
    "base_lin_vel": lambda c: _lin_vel(c, np.zeros(3)),
    "base_com_lin_vel": lambda c: _lin_vel(c, c.robot.model.body(c.robot.base).ipos),
    "imu_lin_vel": lambda c: _lin_vel(c, _imu_position(c)),
    "base_height": _base_height,
    "constant": lambda c: StateTerm(len(c.term.values), lambda _: np.array(c.term.values)),
    # A walking policy's command.
    "command_velocity": lambda _: StateTerm(3, lambda now: now.velocity),
    "command_lin_vel": lambda _: StateTerm(2, lambda now: now.velocity[:, :2]),
    "command_ang_vel": lambda _: StateTerm(1, lambda now: now.velocity[:, 2:]),
    "sin_phase": lambda _: StateTerm(2, lambda now: np.sin(_feet_phases(now))),
    "cos_phase": lambda _: StateTerm(2, lambda now: np.cos(_feet_phases(now))),
    "gait_phase": _gait_phase,
    # The reference.
    "motion_command": lambda c: _joint_series(c, "joint_pos", "joint_vel"),
    "motion_joint_pos": lambda c: _joint_series(c, "joint_pos"),
    "motion_joint_vel": lambda c: _joint_series(c, "joint_vel"),
    "motion_ref_pos_b": partial(_motion_anchor, position=True),
    "motion_ref_ori_b": partial(_motion_anchor, position=False),
    "motion_base_ori_b": partial(_motion_base_ori, heading_only=False),
    "motion_base_ori_heading": partial(_motion_base_ori, heading_only=True),
    "motion_base_height": lambda _: MotionTerm(1, lambda it: _root_pose(it)[:, 2:3]),
    "motion_base_roll_pitch": lambda _: MotionTerm(2, lambda it: roll_and_pitch(_root_pose(it)[:, 3:])),
    "motion_base_lin_vel": lambda _: MotionTerm(3, lambda it: _root_vel(it)[:, :3]),
    "motion_base_planar_vel": lambda _: MotionTerm(2, lambda it: _root_vel(it)[:, :2]),
    "motion_base_ang_vel": lambda _: MotionTerm(3, lambda it: _root_vel(it)[:, 3:]),
    "motion_base_yaw_rate": lambda _: MotionTerm(1, lambda it: _root_vel(it)[:, 5:]),
    "motion_anchor_height": partial(_anchor_pose, height=True),
    "motion_anchor_gravity": partial(_anchor_pose, height=False),
    "motion_anchor_lin_vel": partial(_anchor_velocity, part=slice(3, 6)),
    "motion_anchor_ang_vel": partial(_anchor_velocity, part=slice(0, 3)),
    # SONIC's own.
    "three_point_pos": partial(_three_points, part=slice(0, 3)),
    "three_point_quat": partial(_three_points, part=slice(3, 7)),
    "smpl_joints": partial(_track, name="smpl_joint", width=72),
    "smpl_pose": partial(_track, name="smpl_pose", width=63),
    "token": lambda c: StateTerm(len(c.term.values), lambda now: now.token),
}
