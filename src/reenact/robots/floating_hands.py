"""Hands without an arm: on a free joint for kinematics, or on a wrist servo for physics."""

from collections.abc import Mapping
from functools import cached_property

import mujoco
import numpy as np

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import about_z, conjugate, multiply, rotate, to_matrix
from reenact.robots.config import ArmConfig, RobotConfig
from reenact.robots.description import Description
from reenact.robots.hand import Hand
from reenact.robots.robot import Robot
from reenact.robots.specs import add_floor

# The limits of a light arm at its flange: the Panda's wrist joints have 12 N m, and its payload is 3 kg.
MOST_FORCE_N, MOST_TORQUE_NM = 60.0, 12.0
# kp, kd and the inertia that the arm adds, which the servo has to move too.
_SLIDE, _HINGE = (10_000.0, 300.0, 1.0), (150.0, 4.0, 0.01)
# With a fourth hinge, the other three stay clear of gimbal lock.
_AXES = {"x": 0, "y": 1, "z": 2, "heading": 2, "pitch": 1, "yaw": 2, "roll": 0}


class FloatingHand(Robot):
    """One hand on a free wrist link. `owner` is the robot that it was taken from."""

    is_kinematic = True

    def __init__(self, owner: Robot, hand: Hand) -> None:
        gains = {"*": hand.gains} if hand.gains else {}
        super().__init__(
            owner.path, RobotConfig(model=hand.where, gains=gains, groups={"fingers": ("*",)}), owner.source
        )
        self.hand = hand

    @cached_property
    def _description(self) -> Description:
        spec = _empty_spec()
        self.hand.attach_to(spec.worldbody).add_freejoint()
        return Description(spec, {}, list(self.hand.notes), {})


class ServoedHands(Robot):
    """One or two hands, each moved by three slides and four hinges with the effort limits of an arm."""

    def __init__(self, owner: Robot, hands: Mapping[str, Hand], *, is_kinematic: bool = False) -> None:
        """Set `is_kinematic` for two hands that are posed without physics."""
        self.is_kinematic = is_kinematic
        # Two grippers of one robot have meshes and classes of the same names.
        self.prefixes = {side: f"{side}/" * (len(hands) > 1 and not hand.gains) for side, hand in hands.items()}
        gains: dict[str, tuple[float, float]] = {}
        for side, hand in hands.items():
            gains |= {name: (_SLIDE if n < 3 else _HINGE)[:2] for n, name in enumerate(servo_joints(side))}
            gains |= dict.fromkeys(hand.joint_names, hand.gains) if hand.gains else {}
        config = RobotConfig(
            model=owner.config.model,
            gains=gains,
            groups={
                "fingers": tuple(
                    self.prefixes[side] + name for side, hand in hands.items() for name in hand.joint_names
                )
            },
            arms={side: ArmConfig(tool=self.prefixes[side] + hand.link, gripper={}) for side, hand in hands.items()},
            timestep=None if owner.floating else 1 / owner.rates.physics_hz,
            max_speed=20.0,
        )
        super().__init__(owner.path, config, owner.source)
        self.by_side = dict(hands)

    @cached_property
    def _description(self) -> Description:
        spec = _empty_spec()
        stand = spec.worldbody.add_body(name="stand")
        for side, hand in self.by_side.items():
            # The offset keeps two hands from overlapping in the home pose.
            wrist = _add_light_body(stand, f"{side}_servo", _origin(side))
            for number, (name, axis) in enumerate(zip(servo_joints(side), _AXES.values(), strict=True)):
                is_slide = number < 3
                kind = mujoco.mjtJoint.mjJNT_SLIDE if is_slide else mujoco.mjtJoint.mjJNT_HINGE
                joint = wrist.add_joint(name=name, type=kind, axis=np.eye(3)[axis])
                joint.armature, joint.actfrclimited = (
                    (_SLIDE if is_slide else _HINGE)[2],
                    mujoco.mjtLimited.mjLIMITED_TRUE,
                )
                joint.actfrcrange = np.multiply(MOST_FORCE_N if is_slide else MOST_TORQUE_NM, (-1, 1))
                if number == 2:  # MuJoCo allows a body six joints at most.
                    wrist = _add_light_body(wrist, f"{side}_gimbal", np.zeros(3))
            hand.attach_to(wrist, prefix=self.prefixes[side])
        notes = dict.fromkeys(note for hand in self.by_side.values() for note in hand.notes)
        return Description(spec, {}, list(notes), {})


def servo_joints(side: str) -> tuple[str, ...]:
    return tuple(f"{side}_servo_{name}" for name in _AXES)


def servo_path(side: str, poses: Array) -> Array:
    """Return the positions (T, 7) of `servo_joints` that give a hand these world poses (T, 7)."""
    from scipy.ndimage import gaussian_filter1d

    level = gaussian_filter1d(rotate(poses[:, 3:], (1, 0, 0))[:, :2], CONTROL_HZ / 2, axis=0, mode="nearest")
    heading = gaussian_filter1d(np.unwrap(np.arctan2(level[:, 1], level[:, 0])), CONTROL_HZ / 4, mode="nearest")
    rest = to_matrix(multiply(conjugate(about_z(heading)), poses[:, 3:]))
    pitch, roll = np.arctan2(-rest[:, 2, 0], rest[:, 0, 0]), np.arctan2(-rest[:, 1, 2], rest[:, 1, 1])
    yaw = np.arcsin(rest[:, 1, 0].clip(-1, 1))
    return np.c_[poses[:, :3] - _origin(side), heading, np.unwrap(pitch), yaw, np.unwrap(roll)]


def _origin(side: str) -> Array:
    return np.array([0.0, 0.5 if side == "left" else -0.5, 1.5])


def _add_light_body(parent: mujoco.MjsBody, name: str, position: Array) -> mujoco.MjsBody:
    # Without `ipos`, MuJoCo 4 leaves the inertia out of the saved model.
    return parent.add_body(
        name=name, pos=position, mass=0.01, ipos=(0, 0, 0), inertia=(1e-5,) * 3, explicitinertial=True
    )


def _empty_spec() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    add_floor(spec)
    return spec
