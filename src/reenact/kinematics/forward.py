"""Where a robot's links are, given its joints."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import UnknownNameError
from reenact.robots import FLOOR, Robot
from reenact.scenes.geoms import colliding_geoms

_FAR = 100.0


class Kinematics:
    """Poses of links in the world. Without a root pose, a floating base is at the origin."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.model = robot.model
        self.data = mujoco.MjData(self.model)
        self._qpos = self.data.qpos

    def body_id(self, name: str) -> int:
        index = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_BODY, name)
        if index < 0:
            names = (self.model.body(index).name for index in range(1, self.model.nbody))
            raise UnknownNameError(f"link of {self._robot.name}", name, names)
        return int(index)

    def update(self, joint_pos: Array, root_pose: Array | None = None) -> None:
        """Pose the robot; `data.xpos` and `data.xquat` then hold its links."""
        layout = self._robot.layout
        self._qpos[layout.qpos_index] = joint_pos
        if layout.root:
            self._qpos[layout.root.pose] = (0, 0, 0, 1, 0, 0, 0) if root_pose is None else root_pose
        mujoco.mj_kinematics(self.model, self.data)

    def poses(self, bodies: Sequence[str | int], joint_pos: Array, root_pose: Array | None = None) -> Array:
        """Return world poses (T, B, 7) of `bodies`, by name or id, for joints (T, J) and root poses (T, 7)."""
        ids = np.array([self.body_id(body) if isinstance(body, str) else body for body in bodies])
        position, rotation = self.data.xpos, self.data.xquat
        poses = np.empty((len(joint_pos), len(ids), 7))
        for frame, joints in enumerate(joint_pos):
            self.update(joints, None if root_pose is None else root_pose[frame])
            poses[frame, :, :3] = position[ids]
            poses[frame, :, 3:] = rotation[ids]
        return poses

    def qpos_of(self, joint_pos: Array, root_pose: Array | None = None) -> Array:
        """Return qpos (T, nq) for joints (T, J) and root poses (T, 7)."""
        layout = self._robot.layout
        qpos = np.tile(self.model.qpos0, (len(joint_pos), 1))
        qpos[:, layout.qpos_index] = joint_pos
        if layout.root:
            qpos[:, layout.root.pose] = (0, 0, 0, 1, 0, 0, 0) if root_pose is None else root_pose
        return qpos

    def pose(self, qpos: Array) -> None:
        """Like `update`, from a scene's qpos, in which the robot comes first."""
        self._qpos[:] = qpos[: len(self._qpos)]
        mujoco.mj_kinematics(self.model, self.data)

    def frames(self, body: int, qpos: Array) -> tuple[Array, Array]:
        """Return a link's world origins (T, 3) and rotations (T, 3, 3), for T rows of a scene's qpos."""
        origins, rotations = np.empty((len(qpos), 3)), np.empty((len(qpos), 3, 3))
        origin, rotation = self.data.xpos[body], self.data.xmat[body].reshape(3, 3)
        for frame, row in enumerate(qpos):
            self.pose(row)
            origins[frame], rotations[frame] = origin, rotation
        return origins, rotations

    def velocities(self, body: int, qpos: Array, joint_vel: Array, root_vel: Array) -> Array:
        """Return (T, 6): a link's angular and linear velocity in its own frame, for a floating-base robot."""
        model, data, layout = self.model, self.data, self._robot.layout
        assert layout.root
        qvel, velocities = np.zeros((len(qpos), model.nv)), np.empty((len(qpos), 6))
        qvel[:, layout.qvel_index], qvel[:, layout.root.velocity] = joint_vel, root_vel
        for frame, row in enumerate(qpos):
            self.pose(row)
            data.qvel = qvel[frame]
            mujoco.mj_comPos(model, data)
            mujoco.mj_comVel(model, data)
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body, velocities[frame], 1)
        return velocities

    def origins(self, bodies: Sequence[int], qpos: Array) -> Array:
        """Return the bodies' world origins (T, B, 3), for T rows of a scene's qpos."""
        origins, xpos = np.empty((len(qpos), self.model.nbody, 3)), self.data.xpos
        for frame, row in enumerate(qpos):
            self.pose(row)
            origins[frame] = xpos
        return origins[:, bodies]

    def holding_torque(self, joint_pos: Array, root_pose: Array | None = None) -> Array:
        """Return the joint efforts (J,) that hold the links still against gravity, with the base fixed."""
        self.update(joint_pos, root_pose)
        mujoco.mj_comPos(self.model, self.data)
        efforts = np.empty(self.model.nv)
        mujoco.mj_rne(self.model, self.data, 0, efforts)
        if self.model.ngravcomp:  # The model's `gravcomp` already carries some of the weight.
            mujoco.mj_passive(self.model, self.data)
            efforts -= self.data.qfrc_gravcomp
        return efforts[self._robot.layout.qvel_index]

    def lowest_point(self, joint_pos: Array, root_pose: Array | None = None) -> float:
        """The height of the lowest point of the robot's collision shapes."""
        return float(min(self.heights(joint_pos, root_pose)[1], default=0.0))

    def heights(self, joint_pos: Array, root_pose: Array | None = None) -> tuple[NDArray[np.intp], Array]:
        """Return the ids of the robot's collision geoms, and the height of each one's lowest point."""
        self.update(joint_pos, root_pose)
        model, floor = self.model, self.model.geom(FLOOR).id
        geoms = colliding_geoms(model)
        return geoms, np.array([mujoco.mj_geomDistance(model, self.data, floor, geom, _FAR, None) for geom in geoms])
