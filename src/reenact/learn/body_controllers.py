"""Frozen whole-body controllers for N robots: from a pose of the right wrist point to joint commands."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.control.legs import LegPolicy
from reenact.control.servos import Servos
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.standing import standing_reference
from reenact.control.sonic.weights import weights_folder
from reenact.data import Array, ControllerInfo
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.inverse import PointSolver
from reenact.kinematics.three_points import points_in_pelvis
from reenact.robots import Robot
from reenact.robots.g1 import WRIST_POINT
from reenact.sim import Batch


class BodyController(Protocol):
    info: ControllerInfo
    servos: Servos
    stance: Array
    """(J,) the pose in which it stands."""

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None: ...

    def aim(self, points: Array) -> None:
        """Set the target poses (N, 7) of the wrist point, in the pelvis frame."""

    def command(self, worlds: Batch, position: Array, torque: Array) -> None:
        """Fill in the body's columns of `position` and `torque`, both (N, J)."""


class DecoupledBodyController:
    def __init__(self, robot: Robot, count: int, policy: str | None) -> None:
        self.legs = LegPolicy(robot, policy, count)
        self.servos, self.info = self.legs.servos, self.legs.policy.info("decoupled")
        self._still = np.zeros((count, 3))
        self.stance, self._solver = robot.home, PointSolver(robot, "right", WRIST_POINT)
        self._arm_pos = np.zeros((count, len(self._solver.joints)))

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None:
        self.legs.reset(robots)
        self._arm_pos[robots] = joint_pos[self._solver.joints]

    def aim(self, points: Array) -> None:
        self._arm_pos = self._solver.each(points, self._arm_pos)

    def command(self, worlds: Batch, position: Array, torque: Array) -> None:
        targets, arms = self.legs.step(worlds.qpos, worlds.qvel, self._still), self.legs.arms
        position[:, self.servos.joints] = targets[:, self.servos.actions]
        position[:, self._solver.joints] = self._arm_pos
        torque[:, arms] = worlds.bias[:, worlds.layout.qvel_index[arms]]


class SonicBodyController:
    def __init__(self, robot: Robot, count: int, policy: str | None) -> None:
        body, folder = sonic_joints(), weights_folder(policy)
        if count > 1:
            from reenact.control.sonic.rebatch import batched_folder

            folder = batched_folder(folder)
        model, standing = SonicModel(folder), standing_reference(robot)
        self._batch = SonicBatch(model, "teleop", robot, count)
        self.servos, self.stance = Servos(robot, body), standing.joint_pos[0]
        self.info = ControllerInfo(name="sonic", actuation=body.actuation, weights=model.weights)
        self._batch.follow([standing])
        self._points = np.repeat(points_in_pelvis(Kinematics(robot), standing.joint_pos), count, axis=0)

    def reset(self, robots: NDArray[np.intp], joint_pos: Array) -> None:
        self._batch.reset(np.tile([1.0, 0, 0, 0], (len(robots), 1)), robots)

    def aim(self, points: Array) -> None:
        self._points[:, 1] = points

    def command(self, worlds: Batch, position: Array, torque: Array) -> None:
        frames = np.zeros(len(position), np.intp)
        position[:, self.servos.joints] = self._batch.step(worlds.qpos, worlds.qvel, frames, self._points)


BODY_CONTROLLERS: dict[str, Callable[[Robot, int, str | None], BodyController]] = {
    "decoupled": DecoupledBodyController,
    "sonic": SonicBodyController,
}
