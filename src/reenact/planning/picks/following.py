"""IK for an errand: an arm follows the grippers' paths in its scene, and keeps clear of obstacles."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from reenact.data import CONTROL_HZ, Array, Reference, SceneChoice
from reenact.geometry.poses import compose, invert, pose_errors
from reenact.geometry.rotations import rotate
from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.grasps import grip_frame
from reenact.kinematics.inverse import ArmSolver
from reenact.planning.picks.errand import Errand
from reenact.planning.picks.outlines import Outlines
from reenact.planning.picks.warp import aloft
from reenact.planning.smoothing import envelope
from reenact.retarget.resample import velocity
from reenact.retarget.tools.surroundings import Surroundings
from reenact.robots import Robot, layout_of, posed, with_followers
from reenact.robots.surfaces import surface_points
from reenact.scenes import choose_scene

_EVERY, _ROUNDS, _SETTLED_M, _HOP_M, _UPRIGHT = 4, 5, 0.001, 0.015, 0.7
_FINE_FRAMES, _HOP_FRAMES, _SPACING_M = 3.0, 6.0, 0.015
# From this error on, an arm is solved again so that it gives up the rotation that matters least.
_OFF_DEG = 2.0
_SPEED_SHARE = 0.85


class Follower:
    def __init__(
        self, robot: Robot, scene: SceneChoice, errand: Errand, bounds: dict[str, Array] | None = None
    ) -> None:
        """`scene` says where the robot stands. `bounds` (2,) narrow the limits of some joints."""
        self.robot, self.scene = robot, scene
        self.around = Surroundings(robot, choose_scene(robot, scene.name, scene, None, 0), None)
        self._layout, self.outlines = layout_of(self.around.scene.model, robot.base), Outlines(self.around.scene)
        self.arms = {name: _bounded(robot, arm, bounds or {}) for name, arm in gripping_arms(robot, errand).items()}
        fastest = min(float(robot.speed_limits[arm.joints].min()) for arm in self.arms.values())
        config = structs.replace(
            robot.config.ik, max_joint_delta=min(robot.config.ik.max_joint_delta, _SPEED_SHARE * fastest / CONTROL_HZ)
        )
        self._solvers = {name: ArmSolver(arm, config) for name, arm in self.arms.items()}

    def reference(self, errand: Errand, hint: Array | None, clearance_m: float) -> tuple[Reference, Errand]:
        """Return the reference, and the errand after raising it over obstacles.

        `errand` is in the robot's frame. `hint` (T, J) is a similar solution to start from.
        """
        robot = self.robot
        joint_pos = np.tile(robot.home, (errand.frames, 1)) if hint is None else hint.copy()
        for name in self.arms:
            for joint, series in self.fingers(name, errand.openings[name]).items():
                joint_pos[:, robot.joint_names.index(joint)] = series
        errand = _raised(errand, self.outlines.hops(errand))
        for count in range(_ROUNDS):
            for name, arm in self.arms.items():
                joint_pos[:, arm.joints] = self._solved(
                    name, errand.tools[name], joint_pos, is_near=bool(count) or hint is not None
                )
            rises = self._rises(errand, joint_pos, clearance_m)
            if count + 1 == _ROUNDS or max(each.max() for each in rises.values()) < _SETTLED_M:
                break
            errand = _raised(errand, rises)
        moved = [
            joint
            for name, arm in self.arms.items()
            for joint in (*(robot.joint_names[n] for n in arm.joints), *self.fingers(name, np.zeros(1)))
        ]
        tools = {
            name: compose(invert(arm.tool.pose), arms_of(robot)[name].tool.pose) for name, arm in self.arms.items()
        }
        made = Reference(
            episode=0,
            joint_names=robot.joint_names,
            joint_pos=joint_pos,
            joint_vel=velocity(joint_pos),
            driven=tuple(name for name in robot.joint_names if name in moved),
            targets={name: compose(errand.tools[name], tools[name]) for name in self.arms},
            achieved={
                name: compose(arm.tool_pose(joint_pos[:, arm.joints]), tools[name]) for name, arm in self.arms.items()
            },
            openings=errand.openings,
            objects=errand.objects,
            scene=self.scene,
        )
        return made, errand

    def fingers(self, arm: str, opening: Array) -> dict[str, Array]:
        return with_followers(self.robot.arms[arm].finger_positions(opening), self.robot.couplings)

    def qpos(self, joint_pos: Array, objects: dict[str, Array]) -> Array:
        qpos = self.around.qpos(joint_pos)
        for name, path in objects.items():
            qpos[:, self._layout.objects[name].pose] = path
        return qpos

    def _solved(self, name: str, targets: Array, joint_pos: Array, *, is_near: bool) -> Array:
        arm, solver, scene = self.arms[name], self._solvers[name], self.around.scene

        def penalty(q: Array, frames: np.ndarray) -> Array:
            poses = joint_pos[frames]
            poses[:, arm.joints] = q
            found = scene.contacts(self.around.qpos(poses), 0.0)
            found = found[(scene.hand[found.bodies[:, 0]] == 0)]
            return np.bincount(found.frame.astype(int), (100 * found.distance) ** 2, len(q))

        q = solver.improved(joint_pos[:, arm.joints], targets) if is_near else solver.trajectory(targets, penalty)
        if pose_errors(targets, arm.tool_pose(q))[1].max() > _OFF_DEG:
            q = solver.improved(q, targets, keeps_axis=0)
        return q

    def _rises(self, errand: Errand, joint_pos: Array, clearance_m: float) -> dict[str, Array]:
        """Return (T,) by arm: the rise that clears the table, and in transit every object that is not pushed."""
        scene, frames = self.around.scene, np.arange(0, errand.frames, _EVERY)
        found = scene.contacts(
            self.qpos(joint_pos[frames], {name: path[frames] for name, path in errand.objects.items()}), clearance_m
        )
        found = found[~scene.is_link[found.bodies[:, 1]] & (scene.hand[found.bodies[:, 0]] > 0)]
        at, other, rises = frames[found.frame.astype(int)], scene.model.body_rootid[found.bodies[:, 1]], {}
        is_loose = scene.model.body_dofnum[other] > 0
        is_pushed = np.isin(other, [scene.model.body(name).id for name in errand.pushed])
        for name in self.arms:
            is_own = (
                scene.hand[found.bodies[:, 0]] == scene.hand[self._finger_body(name)] if len(self.arms) > 1 else True
            )
            fine, hops, transit = np.zeros(errand.frames), np.zeros(errand.frames), errand.transit(name)
            is_under = ~is_loose & (found.normal[:, 2] < -_UPRIGHT)
            is_under &= is_own & (np.isin(found.geoms[:, 1], self.outlines.supports))
            np.maximum.at(fine, at[is_under], clearance_m - found.distance[is_under])
            is_met = ~is_under & ~is_pushed & is_own & (transit[at] > 0.5) & (found.distance < 0)
            for carry in errand.carries:
                is_met &= (other != scene.model.body(carry.object).id) | (at < carry.close) | (at > carry.release + 25)
            hops[at[is_met]] = _HOP_M
            rises[name] = np.maximum(envelope(fine, _FINE_FRAMES), envelope(hops, _HOP_FRAMES) * transit)
        return rises

    def gripper_points(self, arm: str) -> Array:
        """Return surface points (P, 3) of the partly open gripper, in the gripper's frame."""
        robot, scene, joint_pos = self.robot, self.around.scene, self.robot.home.copy()
        for joint, series in self.fingers(arm, np.array([0.7])).items():
            joint_pos[robot.joint_names.index(joint)] = series[0]
        own = self.arms[arm]
        bodies = (
            np.flatnonzero(scene.hand == scene.hand[self._finger_body(arm)]).tolist() if robot.arms[arm].gripper else []
        )
        data = posed(scene.model, self.around.qpos(joint_pos[None])[0])
        points = surface_points(scene.model, data, [*bodies, own.tool.body], _SPACING_M).points
        grip = own.tool_pose(joint_pos[own.joints])
        return rotate(invert(grip)[3:], points - grip[:3])

    def _finger_body(self, arm: str) -> int:
        return int(self.around.scene.model.joint(next(iter(self.robot.arms[arm].gripper))).bodyid[0])


def gripping_arms(robot: Robot, errand: Errand) -> dict[str, Arm]:
    """The errand's arms, each with the gripper's frame as its tool."""
    arms = {}
    for name in errand.tools:
        arm, widths = arms_of(robot)[name], [each.width_m for each in errand.carries if each.arm == name]
        tool_from_grip = compose(
            invert(robot.arms[name].link_from_tool), grip_frame(robot, name, max(widths, default=0.025))
        )
        arms[name] = replace(arm, tool=arm.tool._replace(pose=compose(arm.tool.pose, tool_from_grip)))
    return arms


def _bounded(robot: Robot, arm: Arm, bounds: dict[str, Array]) -> Arm:
    lower, upper = np.array([bounds.get(robot.joint_names[joint], (-np.inf, np.inf)) for joint in arm.joints]).T
    tree = arm.tree._replace(lower=np.maximum(arm.tree.lower, lower), upper=np.minimum(arm.tree.upper, upper))
    return replace(arm, tree=tree)


def _raised(errand: Errand, rises: dict[str, Array]) -> Errand:
    """Return the errand with each gripper, and any object that it carries, raised by `rises`."""
    tools, objects = (
        {name: path.copy() for name, path in errand.tools.items()},
        {name: path.copy() for name, path in errand.objects.items()},
    )
    for name, rise in rises.items():
        tools[name][:, 2] += rise
    for carry in errand.carries:
        rise = rises[carry.arm]
        objects[carry.object][:, 2] += (rise - rise[carry.close]).clip(0) * aloft(carry, errand.frames)
    return replace(errand, tools=tools, objects=objects)
