"""A robot's limbs, and its hands and feet: the links that are meant to touch things."""

from functools import lru_cache

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

_SOLE_M = 0.02
_LIMB_JOINTS = 2
_SMALL_BELOW_M = 0.65


def hands_of(robot: Robot, model: mujoco.MjModel) -> NDArray[np.intp]:
    """Return (nbody,): each body's hand number from 1, or 0. A hand is a tool link or a palm, and its subtree."""
    fingers = {int(model.joint(name).bodyid[0]) for name in robot.fingers}
    palms = set()
    for body in (*fingers, *(model.body(arm.link).id for arm in robot.arms.values())):
        palm = model.body_weldid[body]
        while palm in fingers:
            palm = model.body_weldid[model.body_parentid[palm]]
        palms.add(int(palm))
    hand = np.zeros(model.nbody, np.intp)
    for body in range(1, model.nbody):
        hand[body] = hand[model.body_parentid[body]] or (body in palms) * (hand.max() + 1)
    return hand


@lru_cache(maxsize=4)
def feet_of(robot: Robot) -> tuple[int, ...]:
    """Return the ids of the links on which a floating-base robot stands in its home pose."""
    if not robot.floating:
        return ()
    kinematics, model = Kinematics(robot), robot.model
    geoms, heights = kinematics.heights(robot.home, np.array([0.0, 0, 10, 1, 0, 0, 0]))
    lowest = model.geom_bodyid[geoms[heights < heights.min(initial=np.inf) + _SOLE_M]]
    return tuple(np.unique(lowest[hands_of(robot, model)[lowest] == 0]).tolist())


def standing_pose(kinematics: Kinematics, joint_pos: Array) -> Array:
    """Return the base pose (7,) in which the robot stands upright on the floor at the origin."""
    # From above, as the distance to the floor is better defined than the depth below it.
    pose = np.array([0.0, 0.0, 10.0, 1.0, 0.0, 0.0, 0.0])
    pose[2] -= kinematics.lowest_point(joint_pos, pose)
    return pose


def for_size(robot: Robot, limit_m: float, default_m: float | None) -> float:
    """Return `limit_m`, scaled down by a small floating-base robot's height if it equals the default."""
    return (
        limit_m * min(1.0, _standing_height(robot) / _SMALL_BELOW_M)
        if robot.floating and limit_m == default_m
        else limit_m
    )


@lru_cache(maxsize=4)
def _standing_height(robot: Robot) -> float:
    height = float(standing_pose(Kinematics(robot), robot.home)[2])
    return height if 0 < height < 10 else _SMALL_BELOW_M


@lru_cache(maxsize=4)
def limbs_of(robot: Robot) -> dict[str, int]:
    """Return the limb of each link and joint, by name. A limb is an unbranched chain, including its fingers."""
    model, hands = robot.model, hands_of(robot, robot.model)
    parents, depth = model.body_parentid, model.body_jntnum.copy()
    for body in range(model.nbody - 1, 0, -1):  # The most joints in a chain that starts at each body.
        depth[parents[body]] = max(depth[parents[body]], model.body_jntnum[parents[body]] + depth[body])
    is_long = (depth >= _LIMB_JOINTS) & (hands[parents] == 0) & (np.arange(model.nbody) > 0)
    starts, limb = is_long & (np.bincount(parents[is_long], minlength=model.nbody)[parents] > 1), [0]
    for body in range(1, model.nbody):
        limb.append(body if starts[body] else limb[parents[body]])
    of_links = {model.body(body).name: limb[body] for body in range(1, model.nbody)}
    return of_links | {name: limb[model.joint(name).bodyid[0]] for name in robot.joint_names}
