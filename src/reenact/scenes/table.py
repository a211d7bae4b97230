"""Putting a scene's table where a calibration says that it is."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import rotate
from reenact.robots import Robot, posed
from reenact.robots.couplings import joints_above
from reenact.scenes.config import TABLE, ObjectConfig, SceneConfig
from reenact.scenes.geoms import BOX_CORNERS

MOVED_TABLE = "Moved the scene's table, with what is on it,"
"""The start of the note that says that the table was moved. It is matched in traces, so it must not change."""
# In the table's frame, the top is 1.2 m wide and 0.8 m deep. It begins 10 cm before the board that lies on it.
_LOW, _HIGH = np.array([-0.6, -0.1, -0.03]), np.array([0.6, 0.7, 0.0])
_GAP_M = 0.01
# The floor stays this far below a table top, to prevent z-fighting.
_PROUD_M = 0.002
_SMALLEST_M = 0.05


def with_table(config: SceneConfig, robot: Robot, robot_from_table: Array) -> tuple[SceneConfig, list[str]]:
    """Return the scene with its table top in the plane z = 0 of the table's frame, and notes."""
    own, height = config.objects.get(TABLE), float(robot_from_table[2])
    if own is None or own.placed:
        objects, notes = _standard_table(config, robot, robot_from_table)
    else:
        objects, notes = _at_height(config, height)
    floor = config.floor_height if robot.floating else min(config.floor_height, height - _PROUD_M)
    return replace(config, objects=objects, floor_height=floor), notes


def slab_of(robot_from_table: Array, low: Array = _LOW, high: Array = _HIGH) -> dict[str, tuple[float, ...]]:
    """Return the keys of the box that has these corners in the table's frame."""
    pose = compose(robot_from_table, np.array([*(low + high) / 2, 1, 0, 0, 0])).tolist()
    return {"size": tuple(((high - low) / 2).tolist()), "position": tuple(pose[:3]), "quaternion": tuple(pose[3:])}


def clear_outline(body: Array, robot_from_table: Array) -> tuple[Array, Array, float]:
    """Return the corners of the largest part of the table top that clears `body_corners`, and its area fraction."""
    table_from_robot = invert(robot_from_table)
    corners = table_from_robot[:3] + rotate(table_from_robot[3:], body)
    low, high = corners.min(axis=1) - _GAP_M, corners.max(axis=1) + _GAP_M
    # An arm's base may stand on the table.
    meets = ((low < _HIGH) & (high > _LOW)).all(axis=1) & (robot_from_table[2] > _GAP_M)
    meets &= low[:, 2] < -3 * _GAP_M
    if not meets.any():
        return _LOW, _HIGH, 1.0
    outlines = []
    for axis in np.eye(3, dtype=bool)[:2]:
        outlines.append((np.where(axis, high[meets].max(axis=0), _LOW), _HIGH))
        outlines.append((_LOW, np.where(axis, low[meets].min(axis=0), _HIGH)))
    shares = [np.prod((b - a) / (_HIGH - _LOW)) for a, b in outlines]
    return *outlines[np.argmax(shares)], max(0.0, float(max(shares)))


def body_corners(robot: Robot) -> Array:
    """Return the bounding boxes (G, 8, 3) of the geoms up to the arms' first links, with the base at the origin."""
    model, qpos = robot.model, robot.home_qpos(robot.model)
    if robot.layout.root:
        qpos[robot.layout.root.pose] = 0, 0, 0, 1, 0, 0, 0
    data = posed(model, qpos)
    geoms = np.flatnonzero((model.geom_contype | model.geom_conaffinity).astype(bool) & (model.geom_bodyid > 0))
    boxes = model.geom_aabb[geoms, None, :3] + model.geom_aabb[geoms, None, 3:] * BOX_CORNERS
    corners = data.geom_xpos[geoms, None] + boxes @ data.geom_xmat[geoms].reshape(-1, 3, 3).swapaxes(1, 2)
    if robot.floating:
        corners[..., 2] -= corners[..., 2].min(initial=0)
    tools, in_arm = [model.body(arm.link).id for arm in robot.arms.values()], np.zeros(model.nbody, bool)
    chains = [joints_above(model, tool) for tool in tools]
    shared = set(chains[0]).intersection(*chains[1:]) if len(chains) > 1 else set()
    for body in range(1, model.nbody):
        in_arm[body] = any(len(set(joints_above(model, body)) & set(chain) - shared) > 1 for chain in chains)
    return np.asarray(corners[~in_arm[model.geom_bodyid[geoms]]])


def _standard_table(
    config: SceneConfig, robot: Robot, robot_from_table: Array
) -> tuple[dict[str, ObjectConfig], list[str]]:
    low, high, share = clear_outline(body_corners(robot), robot_from_table)
    width, depth, _ = high - low
    if min(width, depth) < _SMALLEST_M:
        raise InputError(f"The placement puts the whole table through {robot.name}. Check the table's calibration.")
    slab: dict[str, Any] = slab_of(robot_from_table, low, high)
    table = replace(config.objects[TABLE], **slab) if TABLE in config.objects else ObjectConfig(**slab)
    note = f"The table would pass through {robot.name}, so it is cut back to {width:.2f} by {depth:.2f} m."
    return config.objects | {TABLE: table}, [note] * (share < 1)


def _at_height(config: SceneConfig, height: float) -> tuple[dict[str, ObjectConfig], list[str]]:
    """Move a scene's own table, and the objects above it, so that its top is at `height`."""
    table = config.objects[TABLE]
    if table.shape != "box":
        return config.objects, ["The scene's table is not a box, so it is not moved. Check it against the placement."]
    axes = rotate(np.array(table.quaternion) / np.linalg.norm(table.quaternion), np.eye(3))
    reach = np.array(table.size) @ np.abs(axes)
    if abs(rise := float(height - table.position[2] - reach[2])) <= _PROUD_M:
        return config.objects, []
    objects = dict(config.objects)
    for name, item in config.objects.items():
        offset = np.subtract(item.position, table.position)
        if offset[2] >= 0 and (np.abs(offset[:2]) <= reach[:2]).all():
            objects[name] = replace(item, position=(*item.position[:2], item.position[2] + rise))
    return objects, [f"{MOVED_TABLE} by {100 * rise:+.1f} cm to the placement's height."]
