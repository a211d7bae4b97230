"""Servos on every joint of a fixed-base robot, with gravity compensation."""

import mujoco
import numpy as np

from reenact.data import Actuation, Array, Command, ControllerInfo, Reference, State
from reenact.errors import WrongControllerError
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

# A URDF has no rotor inertia, without which light wrists and fingers chatter. In kg m², and kg for a slide.
HINGE_ARMATURE, SLIDE_ARMATURE = 0.02, 0.5
# rad/s, of a joint for which the robot's file gives no gains.
BANDWIDTH = 40.0


class Pd:
    def __init__(self, robot: Robot) -> None:
        if robot.floating:
            raise WrongControllerError(f"The pd controller cannot balance {robot.name}.", "Use --controller auto.")
        self._kinematics = Kinematics(robot)
        self._velocity_share, self._weight_share = robot.feedforward
        has_armature = robot.model.dof_armature[robot.layout.qvel_index] > 0
        given = robot.gains.any(axis=0)
        # Where the model's own motor drives a linkage, the follower joints get no default gains.
        leaders = [robot.couplings[name].leader if name in robot.couplings else name for name in robot.joint_names]
        given |= given[robot.index(leaders)]
        added = np.where(has_armature, 0.0, np.where(robot.slides, SLIDE_ARMATURE, HINGE_ARMATURE))
        inertia = self._inertia(robot) + added
        self.kp, self.kd = np.where(given, robot.gains, [inertia * BANDWIDTH**2, 2 * inertia * BANDWIDTH])
        armature = {name: float(value) for name, value in zip(robot.joint_names, added, strict=True) if value}
        notes = [] if given.all() else [f"Joints without `gains` are critically damped at {BANDWIDTH:g} rad/s."]
        if armature:
            notes.append(f"Joints without armature get {HINGE_ARMATURE} kg m², or {SLIDE_ARMATURE} kg if they slide.")
        self.info = ControllerInfo(name="pd", actuation=Actuation(armature=armature), notes=tuple(notes))

    def reset(self, reference: Reference, state: State) -> None:
        self._reference = reference

    def step(self, state: State) -> Command:
        reference = self._reference
        now, then = (min(state.frame + ahead, reference.frames - 1) for ahead in (0, 1))
        return Command(
            # The command holds for the whole tick, so it aims at its middle.
            position=(reference.joint_pos[now] + reference.joint_pos[then]) / 2,
            velocity=self._velocity_share * (reference.joint_vel[now] + reference.joint_vel[then]) / 2,
            kp=self.kp,
            kd=self.kd,
            torque=self._weight_share * self._kinematics.holding_torque(state.joint_pos),
        )

    def _inertia(self, robot: Robot) -> Array:
        """Return each joint's inertia (J,) in the home pose, with the other joints locked."""
        self._kinematics.update(robot.home)
        model, data = self._kinematics.model, self._kinematics.data
        mujoco.mj_comPos(model, data)
        mujoco.mj_makeM(model, data)
        columns = np.empty((model.nv, model.nv))
        for column, unit in zip(columns, np.eye(model.nv), strict=True):
            mujoco.mj_mulM(model, data, column, unit)
        return columns.diagonal()[robot.layout.qvel_index]
