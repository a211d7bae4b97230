"""The bench or plinth that is rendered under a fixed-base robot."""

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.robots import posed
from reenact.scenes.config import TABLE, SceneConfig
from reenact.scenes.look import Bench, Look, Surface
from reenact.scenes.stance import Stance, robot_bodies

BENCH_HEIGHT_M = 0.75
# A robot whose first joint is higher has a column of its own, and stands beside its table.
_TALL_M = 0.5
# A robot whose first joint is lower is a legged robot without a free joint, whose legs hang below the floor.
_LOWEST_M = 0.01
_WOOD = Surface(texture="wood", shininess=0.25)


def with_stands(look: Look, config: SceneConfig, model: mujoco.MjModel, stance: Stance) -> Look:
    """Add a bench under an arm on the floor, or a plinth under a tall robot that raises its table to bench height."""
    floor, look = config.floor_height, replace(look, has_stands=True)
    is_on_floor = stance.sole - floor < _TALL_M / 2 and stance.shoulder > floor + _LOWEST_M
    if config.bench is False or not is_on_floor:
        return look
    table = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE)
    if stance.shoulder - floor > _TALL_M:
        top = float(model.body_pos[model.geom_bodyid[table], 2]) if table >= 0 else floor + BENCH_HEIGHT_M
        return replace(look, floor_drop=max(0.0, round(BENCH_HEIGHT_M + floor - top, 3)))
    surface = config.bench if isinstance(config.bench, Surface) else _WOOD
    return replace(look, floor_drop=BENCH_HEIGHT_M, bench=Bench(_bench_outline(model, stance), surface))


def _bench_outline(model: mujoco.MjModel, stance: Stance) -> tuple[float, float, float, float]:
    """Return the bounds in X and Y that hold the robot's base, the space in front of it, and the objects."""
    along = np.abs(stance.ahead)
    aside = (1 - along) * max(0.4, 0.6 * stance.reach) * (1 if along.any() else 0.5)
    front, back = max(0.45, 0.75 * stance.reach), 0.1
    points = [
        stance.outline[0] - aside - along * np.where(stance.ahead < 0, front, back),
        stance.outline[1] + aside + along * np.where(stance.ahead > 0, front, back),
    ]
    data = posed(model)
    for geom in np.flatnonzero((model.geom_bodyid > 0) & ~robot_bodies(model)[model.geom_bodyid]):
        half = np.abs(data.geom_xmat[geom].reshape(3, 3)[:2]) @ model.geom_aabb[geom, 3:] + 0.05
        points += [data.geom_xpos[geom, :2] - half, data.geom_xpos[geom, :2] + half]
    (left, near), (right, far) = np.min(points, axis=0).round(3).tolist(), np.max(points, axis=0).round(3).tolist()
    return left, near, right, far
