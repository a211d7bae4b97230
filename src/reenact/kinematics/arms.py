"""A robot's arms as serial chains from the world to each tool."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.poses import compose
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.tree import Tool, Tree, tree_of
from reenact.robots import Robot
from reenact.robots.couplings import joints_above

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])
_SAME_M = 0.012


@dataclass(frozen=True, kw_only=True)
class Arm:
    """The N joints that move one tool and no other. All other joints are at home."""

    side: str
    joints: NDArray[np.intp]
    """(N,) indices into the robot's `joint_names`, from the shoulder outwards."""
    tree: Tree
    tool: Tool
    home: Array
    root_pose: Array | None
    """Where a floating base is held."""

    @property
    def limits(self) -> Array:
        """(N, 2)."""
        return np.column_stack([self.tree.lower, self.tree.upper])

    def joint_poses(self, q: Array) -> Array:
        """Return (..., N, 7): the world pose of each joint's node, for joint positions (..., N)."""
        from reenact.kinematics.motion import Motion  # It imports Numba, which a replay without IK does not need.

        return Motion(self.tree, q.reshape(-1, len(self.home))).poses[:, :-1, :7].reshape(*q.shape, 7)

    def tool_pose(self, q: Array) -> Array:
        """Return (..., 7): the tool's world pose, for joint positions (..., N)."""
        last_from_tool = self.tool.pose - (*self.tree.anchors[len(self.home) - 1], 0, 0, 0, 0)
        return compose(self.joint_poses(q)[..., -1, :], last_from_tool)

    def spread(self, count: int) -> Array:
        """Return (count, N) joint positions, sampled uniformly within the limits with a fixed seed."""
        lower, upper = np.where(np.isinf(self.limits), (-np.pi, np.pi), self.limits).T
        return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))


def arms_of(robot: Robot, root_pose: Array | None = None) -> dict[str, Arm]:
    """Return the arms in the order of `robot.arms`. Without `root_pose`, a floating base is at the origin."""
    if not robot.arms:
        raise InputError(f"{robot.name} has no end effector. Name a `tool` under `arms` in a robot's YAML file.")
    kinematics, model = Kinematics(robot), robot.model
    tools = {side: kinematics.body_id(arm.link) for side, arm in robot.arms.items()}
    above = {side: joints_above(model, body) for side, body in tools.items()}
    arms = {}
    for side, own in above.items():
        ids = [joint for joint in own if sum(joint in chain for chain in above.values()) == 1]
        if not ids:
            raise InputError(f"{robot.path}: no joint moves the {side} tool alone. Name a link at the arm's end.")
        names = [model.joint(joint).name for joint in ids]
        joints, (tree, at_zero) = robot.index(names), tree_of(robot, names, root_pose)
        tool = Tool(tools[side], compose(at_zero[tools[side]], robot.arms[side].link_from_tool))
        arms[side] = Arm(side=side, joints=joints, tree=tree, tool=tool, home=robot.home[joints], root_pose=root_pose)
    return arms


def is_same_arm(one: Robot, other: Robot) -> bool:
    """Return whether the robots' first arms have the same distances between joint axes, so that angles carry over."""

    def distances(robot: Robot) -> Array:
        tree = next(iter(arms_of(robot).values())).tree
        steps, normals = np.diff(tree.anchors[: len(tree.axes)], axis=0), np.cross(tree.axes[:-1], tree.axes[1:])
        sines = np.linalg.norm(normals, axis=1)
        if_parallel = np.linalg.norm(np.cross(steps, tree.axes[1:]), axis=1)
        return np.where(sines < 0.05, if_parallel, np.abs((steps * normals).sum(axis=1)) / sines.clip(0.05))

    own, others = distances(one), distances(other)
    return own.shape == others.shape and bool(np.abs(own - others).max(initial=0) < _SAME_M)
