"""A robot's arms as serial chains from the world to each tool."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import about_z, from_z_to
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.robots.couplings import joints_above

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])


@dataclass(frozen=True, kw_only=True)
class Arm:
    """The N joints that move one tool and no other. All other joints are at home."""

    side: str
    joints: NDArray[np.intp]
    """(N,) places in the robot's `joint_names`, from the shoulder outwards."""
    links: Array
    """(N + 1, 7) each joint, with Z as its axis, in the frame of the one before; then the tool."""
    slides: Array
    limits: Array
    home: Array

    def frames(self, q: Array) -> list[Array]:
        """The world poses (..., 7) of each joint and then of the tool, for joints (..., N)."""
        poses = [np.broadcast_to(self.links[0], (*q.shape[:-1], 7))]
        for joint, link in enumerate(self.links[1:]):
            poses.append(compose(poses[-1], compose(_motion(q[..., joint], self.slides[joint]), link)))
        return poses

    def tool_pose(self, q: Array) -> Array:
        return self.frames(q)[-1]

    def spread(self, count: int) -> Array:
        """(count, N) poses from all over the joints' ranges, always the same."""
        lower, upper = np.where(np.isinf(self.limits), (-np.pi, np.pi), self.limits).T
        return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))


def arms_of(robot: Robot, root_pose: Array | None = None) -> dict[str, Arm]:
    """In the order of `robot.arms`. Without a root pose, a floating base is at the origin."""
    if not robot.arms:
        raise InputError(f"{robot.name} shows no end effector. Name a `tool` under `arms` in a robot's YAML file.")
    kinematics = Kinematics(robot)
    kinematics.update(robot.home, root_pose)
    model, data = kinematics.model, kinematics.data
    tools = {side: kinematics.body_id(arm.link) for side, arm in robot.arms.items()}
    above = {side: joints_above(model, body) for side, body in tools.items()}
    arms = {}
    for side, own in above.items():
        ids = [joint for joint in own if sum(joint in chain for chain in above.values()) == 1]
        if not ids:
            raise InputError(f"{robot.path}: no joint moves the {side} tool alone. Name a link at the arm's end.")
        joints = robot.index(model.joint(joint).name for joint in ids)
        slides = robot.slides[joints].astype(float)
        links, world_from_last = [], IDENTITY
        for joint, slide, home in zip(ids, slides, robot.home[joints], strict=True):
            world_from_moved = np.concatenate([data.xanchor[joint], from_z_to(data.xaxis[joint])])
            links.append(compose(invert(world_from_last), compose(world_from_moved, _motion(-home, slide))))
            world_from_last = world_from_moved
        world_from_link = np.concatenate([data.xpos[tools[side]], data.xquat[tools[side]]])
        links.append(compose(invert(world_from_last), compose(world_from_link, robot.arms[side].link_from_tool)))
        limits = robot.limits[joints]
        arms[side] = Arm(
            side=side, joints=joints, links=np.array(links), slides=slides, limits=limits, home=robot.home[joints]
        )
    return arms


def _motion(q: Array, slides: float) -> Array:
    shift = np.multiply.outer(q * slides, (0.0, 0.0, 1.0))
    return np.concatenate([shift, about_z(q * (1 - slides))], axis=-1)
