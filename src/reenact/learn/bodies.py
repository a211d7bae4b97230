"""Frozen whole-body controllers for N robots: from a pose of the right wrist point to joint commands."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.assets import resolve
from reenact.control.servos import Servos
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.body import sonic_body
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.motion import points_in_pelvis
from reenact.control.sonic.standing import standing_reference
from reenact.control.sonic.weights import weights_folder
from reenact.control.standing_batch import StandingBatch
from reenact.data import Array, ControllerInfo
from reenact.files import sha256_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.wrist import WristSolver
from reenact.learn.frames import matrices
from reenact.learn.worlds import Worlds
from reenact.robots import Robot


class Body(Protocol):
    info: ControllerInfo
    servos: Servos
    stance: Array
    """(J,) the pose in which it stands."""

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None: ...

    def aim(self, points: Array) -> None:
        """(N, 7) in the pelvis frame."""

    def command(self, worlds: Worlds, position: Array, torque: Array) -> None:
        """Fill in the body's columns of `position` and `torque`, both (N, J)."""


class DecoupledBody:
    def __init__(self, robot: Robot, count: int, policy: str | None) -> None:
        self.legs = legs = StandingBatch(resolve(policy) if policy else robot.policy("decoupled"), robot, count)
        self._leg_joints, self._arms = legs.joints[~legs.is_arm], legs.joints[legs.is_arm]
        self.servos = Servos(robot, self._leg_joints, legs.kp[~legs.is_arm], legs.kd[~legs.is_arm])
        self.info = ControllerInfo(name="decoupled", actuation=legs.actuation, weights=legs.weights)
        self.stance, self._solver = robot.home, WristSolver(robot)
        self._arm_pos = np.zeros((count, len(self._solver.joints)))

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None:
        self.legs.forget(robots)
        self._arm_pos[robots] = joint_pos[self._solver.joints]

    def aim(self, points: Array) -> None:
        self._arm_pos = self._solver.each(points, self._arm_pos)

    def command(self, worlds: Worlds, position: Array, torque: Array) -> None:
        layout, joints = worlds.layout, self.legs.joints
        joint_pos, joint_vel = worlds.qpos[:, layout.qpos_index[joints]], worlds.qvel[:, layout.qvel_index[joints]]
        targets = self.legs.step(joint_pos, joint_vel, -matrices(worlds.qpos[:, 3:7])[:, 2], worlds.qvel[:, 3:6])
        position[:, self._leg_joints] = targets[:, ~self.legs.is_arm]
        position[:, self._solver.joints] = self._arm_pos
        torque[:, self._arms] = worlds.bias[:, layout.qvel_index[self._arms]]


class SonicBody:
    def __init__(self, robot: Robot, count: int, policy: str | None) -> None:
        body, folder = sonic_body(), weights_folder(policy)
        if count > 1:
            from reenact.control.sonic.rebatch import batched_folder

            folder = batched_folder(folder)
        model, standing = SonicModel(folder), standing_reference(robot)
        self._joints = robot.index(body.names, "SONIC drives the G1")
        self.servos, self.stance = Servos(robot, self._joints, body.kp, body.kd), standing.joint_pos[0]
        weights = {path.name: sha256_of(path) for path in model.files}
        self.info = ControllerInfo(name="sonic", actuation=body.actuation, weights=weights)
        self._batch = SonicBatch(model, "teleop", robot, count)
        self._batch.follow([standing])
        self._points = np.repeat(points_in_pelvis(Kinematics(robot), standing.joint_pos), count, axis=0)

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None:
        self._batch.reset(np.tile([1.0, 0, 0, 0], (len(robots), 1)), robots)

    def aim(self, points: Array) -> None:
        self._points[:, 1] = points

    def command(self, worlds: Worlds, position: Array, torque: Array) -> None:
        layout, qpos, qvel = worlds.layout, worlds.qpos, worlds.qvel
        joint_pos, joint_vel = qpos[:, layout.qpos_index[self._joints]], qvel[:, layout.qvel_index[self._joints]]
        position[:, self._joints] = self._batch.step(
            np.zeros(len(qpos), np.intp), joint_pos, joint_vel, qpos[:, 3:7], qvel[:, 3:6], self._points
        )


BODIES: dict[str, Callable[[Robot, int, str | None], Body]] = {"decoupled": DecoupledBody, "sonic": SonicBody}
