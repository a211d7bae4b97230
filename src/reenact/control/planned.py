"""The servos that the planner commands. Their gains follow from the model's effort limits and inertia."""

import copy
from itertools import compress

import mujoco
import numpy as np

from reenact.control.servos import require_floating
from reenact.data import GRAVITY, PLANNER, Actuation, Array, Command, ControllerInfo, Reference, State
from reenact.errors import InputError
from reenact.kinematics.extremities import feet_of
from reenact.robots import FLOOR, Robot, posed
from reenact.robots.motors import driven_joints
from reenact.settings import ControlSettings

FULL_EFFORT_RAD, FULL_EFFORT_M = 1.3, 0.15
"""A servo reaches its effort limit at this error."""
DAMPING_SECONDS = 0.11
"""kd / kp."""
MOST_DAMPING = 2.5
"""kd h / inertia, for a step h. MuJoCo solves contacts with explicit damping, so more makes a light foot creep."""
ARMATURE_PER_EFFORT = 2e-4
"""In kg m² for each N m, near that of a G1's motors. With no rotor inertia, a light foot is pushed past its stops."""
_STIFFEST_RAD_S = 120.0


class PlannedServos:
    """Servos that track the reference's joint angles. The planner finds the targets that balance the robot."""

    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, PLANNER)
        _require_feet(robot)
        self.rating = _ratings(robot)
        """(J,) each motor's effort limit, or an estimate if it has none; 0 for a joint with no motor."""
        lacks_armature = (robot.model.dof_armature[robot.layout.qvel_index] == 0) & ~robot.slides
        added = np.where(lacks_armature, ARMATURE_PER_EFFORT * self.rating, 0.0)
        inertia, step = _inertia(robot, added), 1 / robot.rates.physics_hz
        kp = self.rating / np.where(robot.slides, FULL_EFFORT_M, FULL_EFFORT_RAD)
        kp = np.minimum(kp, inertia * _STIFFEST_RAD_S**2)
        gains = np.array([kp, np.minimum(DAMPING_SECONDS * kp, MOST_DAMPING * inertia / step)])
        is_finger = np.isin(robot.joint_names, list(robot.fingers))
        self.kp, self.kd = np.where(is_finger & robot.gains.any(axis=0), robot.gains, gains)
        self.is_planned = (self.kp > 0) & ~is_finger
        """(J,) which joints the planner commands. Fingers follow the reference."""
        armature = {name: float(value) for name, value in zip(robot.joint_names, added, strict=True) if value}
        notes = [f"Joints without armature get {ARMATURE_PER_EFFORT:g} kg m² for each N m of effort."] * bool(armature)
        motors = compress(robot.joint_names, self.kp)
        if unlimited := ", ".join(name for name in motors if not robot.effort_limit(name)):
            notes.append(
                f"These joints have no effort limit, so the plan may be too much for real motors: {unlimited}."
            )
        self.info = ControllerInfo(
            name=PLANNER,
            actuation=Actuation(armature=armature),
            refined="quick" if settings.refine == "off" else settings.refine,
            starts_moving=True,
            notes=tuple(notes),
        )

    def reset(self, reference: Reference, state: State) -> None:
        self._reference = reference

    def step(self, state: State) -> Command:
        return Command(position=self._reference.joint_pos[state.frame], kp=self.kp, kd=self.kd)


def _require_feet(robot: Robot) -> None:
    model = robot.model
    floor, pairs = model.geom(FLOOR).id, np.c_[model.pair_geom1, model.pair_geom2]
    meets = (
        model.geom_contype & model.geom_conaffinity[floor] | model.geom_conaffinity & model.geom_contype[floor]
    ) != 0
    meets[pairs[(pairs == floor).any(axis=1)]] = True
    unsupported = [model.body(foot).name for foot in feet_of(robot) if not meets[model.geom_bodyid == foot].any()]
    if unsupported or not feet_of(robot):
        what = (
            f"{', '.join(unsupported)} cannot collide with the floor" if unsupported else "it has no collision shapes"
        )
        raise InputError(
            f"{robot.name} cannot stand in physics: {what}. "
            "Give its feet shapes whose contype or conaffinity matches the floor's, or use --controller kinematic."
        )


def _ratings(robot: Robot) -> Array:
    """Return each joint's effort limit (J,). A missing one is the robot's weight times a third of its reach."""
    model, limits = robot.model, np.array([robot.effort_limit(name) for name in robot.joint_names])
    driven = {joint for actuator in range(model.nu) for joint in driven_joints(model, actuator)}
    has_motor = [
        model.joint(name).id in driven if model.nu else name not in robot.couplings for name in robot.joint_names
    ]
    places, weight = posed(model, robot.home_qpos(model)).xipos[1:], model.body_mass.sum() * GRAVITY
    estimate = weight * np.where(robot.slides, 1.0, np.linalg.norm(places - places[0], axis=1).max() / 3)
    return np.asarray(
        np.where(limits > 0, limits, estimate) * (np.array(has_motor) | np.isin(robot.joint_names, list(robot.fingers)))
    )


def _inertia(robot: Robot, added_armature: Array) -> Array:
    """Return each joint's effective inertia (J,) in the home pose, with the base and the other joints free."""
    model = copy.copy(robot.model)
    model.dof_armature[robot.layout.qvel_index] += added_armature
    data, inverse = posed(model, robot.home_qpos(model)), np.empty((model.nv, model.nv))
    mujoco.mj_comPos(model, data)
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)
    mujoco.mj_solveM(model, data, inverse, np.eye(model.nv))
    return np.asarray(1 / inverse.diagonal()[robot.layout.qvel_index])
