"""The table's position and yaw at which the arms follow the recordings best."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from reenact.data import Array, Episode, Placement
from reenact.geometry.rotations import about_z, heading, rotate
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.clearance import Clearance
from reenact.retarget.base import standing_arms
from reenact.retarget.tools.assign import assigned
from reenact.retarget.tools.modes import absolute_table, choose_mode
from reenact.retarget.tools.surroundings import Surroundings
from reenact.retarget.tools.table import find_table
from reenact.robots import Robot
from reenact.robots.calibration import pose_mapping
from reenact.scenes import ObjectConfig, SceneConfig
from reenact.scenes.choice import ChosenScene
from reenact.scenes.config import TABLE
from reenact.scenes.table import body_corners, clear_outline, slab_of
from reenact.settings import RetargetSettings

FITTED_FILE = "placement.yaml"
SAMPLES = 48
"""The number of poses of each arm on which a placement is judged."""
# Metres, metres, metres, radians: the scale of the search, and of a placement's distance from the first guess.
_SCALE = np.array([0.1, 0.1, 0.1, 0.3])
# Among placements that are good to a millimetre, the one nearest to the guess is taken.
_NEARNESS_M = 0.001


def fit_placement(episodes: Iterable[Episode], robot: Robot, settings: RetargetSettings) -> Placement:
    """Fit one placement to all episodes. It minimises the IK cost, in which penetration counts as position error."""
    from scipy.optimize import minimize

    from reenact.kinematics.inverse import ArmSolver

    given = find_table(robot, settings)
    samples, numbers = _samples((assigned(episode, robot, settings) for episode in episodes), settings)
    arms, root_pose = standing_arms(robot, samples)
    solvers = {side: ArmSolver(arm, robot.config.ik) for side, arm in arms.items()}
    homes = {side: arm.tool_pose(arm.home) for side, arm in arms.items()}
    points = np.vstack([poses[:, :3] for poses in samples.values()])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2 * (1, 1, 0)
    guess = given.robot_from_table if given else table_facing(robot)
    origin = np.array([*guess[:3], heading(guess[3:])])

    nearness = (robot.config.ik.position_weight * _NEARNESS_M) ** 2

    def placed(offset: Array) -> Array:
        """Return robot_from_table above the floor. Rotating about the work's centre decouples yaw from position."""
        x, y, z, yaw = origin + offset * _SCALE
        return np.concatenate([(x, y, max(z, 0.0)) - rotate(about_z(yaw), centre), about_z(yaw)])

    slab: dict[str, Any] = slab_of(IDENTITY)
    scene = ChosenScene(SceneConfig(objects={TABLE: ObjectConfig(**slab)}), robot.path, [])
    surroundings, body = Surroundings(robot, scene, root_pose), body_corners(robot)
    clearance, at_home = Clearance(surroundings.scene, list(arms.values()), 0.0), surroundings.qpos(robot.home[None])

    def cost(offset: Array) -> float:
        robot_from_table, costs = placed(offset), []
        surroundings.move_table(robot_from_table)
        for side, poses in samples.items():
            home = homes[side] if settings.absolute_orientation == "relative-start" else None
            joints, missed = solvers[side].best_each(absolute_table(poses, robot_from_table, home)[0][1:])
            depths = clearance.depths_alone(list(arms).index(side), at_home.repeat(len(joints), axis=0), joints)
            costs.append(missed + (robot.config.ik.position_weight * depths) ** 2)
        cut_away = 1 - clear_outline(body, robot_from_table)[2]
        return float(np.concatenate(costs).mean() + nearness * (offset @ offset + cut_away))

    grid = np.array(list(product((-1.5, 0, 1.5), (-1.5, 0, 1.5), (0, 1.5), (-2, 0, 2))))
    results = []
    for start in sorted(grid, key=cost)[:2]:
        options = {"initial_simplex": np.vstack([start, start + 0.7 * np.eye(4)]), "maxfev": 130}
        results.append(minimize(cost, start, method="Nelder-Mead", options=options | {"xatol": 0.02, "fatol": 1e-3}))
    best = placed(min(results, key=lambda result: result.fun).x)
    return Placement(robot=robot.name, robot_from_table=pose_mapping(best), episodes=numbers)


def table_facing(robot: Robot) -> Array:
    """Return a robot_from_table below the tools at home, with X to the robot's right.

    The table is 10 cm below a pair of tools. A single arm stands on it.
    """
    arms = list(standing_arms(robot, robot.arms)[0].values())
    middle = np.mean([arm.tool_pose(arm.home)[:3] for arm in arms], axis=0)
    if len(arms) == 1:
        x, y, _ = middle - arms[0].tree.anchors[0]
        return np.concatenate([middle * (1, 1, 0), about_z(math.atan2(-x, y))])
    x, y, _ = arms[-1].tree.anchors[0] - arms[0].tree.anchors[0]
    return np.concatenate([middle - (0, 0, 0.1), about_z(math.atan2(y, x))])


def _samples(episodes: Iterable[Episode], settings: RetargetSettings) -> tuple[dict[str, Array], list[int]]:
    """Return sampled tool poses in the table's frame, and the episodes' numbers. Row 0 stands for every start."""
    pools: dict[str, list[Array]] = {}
    numbers, start = [], np.array([0.0, 0, 0, 1, 0, 0, 0])
    for episode in episodes:
        choose_mode(episode, settings)
        assert episode.tool_paths
        numbers.append(episode.index)
        for side, poses in episode.tool_paths.poses.items():
            home = start if settings.absolute_orientation == "relative-start" else None
            pools.setdefault(side, []).append(_representative(absolute_table(poses, start, home)[0]))
    return {side: np.vstack([start, _representative(np.vstack(pool))]) for side, pool in pools.items()}, numbers


def _representative(poses: Array) -> Array:
    """Return evenly spaced rows, and the outermost along each axis, in their original order."""
    outermost = [*poses[:, :3].argmin(axis=0), *poses[:, :3].argmax(axis=0)]
    return poses[np.union1d(np.linspace(0, len(poses) - 1, SAMPLES - 6).astype(int), outermost)]
