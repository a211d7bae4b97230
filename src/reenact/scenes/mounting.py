"""Placing the robot in its scene. The robot keeps its own frame, as recordings are in it, and the scene is moved."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from reenact.data import Array
from reenact.geometry.rotations import about_z, multiply, rotate
from reenact.robots import CameraConfig
from reenact.scenes.config import TABLE, ObjectConfig, RobotPlace, SceneConfig
from reenact.scenes.stance import Stance

MOVED_ONTO_TABLE = "The arm stands on the scene's table"
# An arm on the floor can work on a table top within this fraction of its reach above its first joint.
_WORKS_UP_TO = 0.6
_EDGE_M = 0.03


def mounted(config: SceneConfig, stance: Stance | None) -> tuple[SceneConfig, list[str]]:
    """Return the scene in the robot's frame, and notes. A scene that is already in that frame is unchanged."""
    place, notes = place_of(config, stance), []
    if place and config.robot is None:
        position = ", ".join(f"{value:.2f}" for value in place.position)
        notes.append(f"{MOVED_ONTO_TABLE}, at [{position}] (`robot:` in the scene's file to change).")
    return moved(config, place or RobotPlace()), notes


def place_of(config: SceneConfig, stance: Stance | None) -> RobotPlace | None:
    return config.robot or (_on_table(config.objects.get(TABLE), stance) if stance else None)


def moved(config: SceneConfig, place: RobotPlace) -> SceneConfig:
    if place == RobotPlace():
        return replace(config, robot=place)
    turn = about_z(-math.radians(place.yaw_deg))

    def point(old: Any) -> Any:
        return old and tuple((rotate(turn, np.subtract(old, place.position)).round(9) + 0.0).tolist())

    def aimed[T: Any](item: T) -> T:
        return replace(item, position=point(item.position), look_at=point(item.look_at))

    def seen(camera: CameraConfig) -> CameraConfig:
        attitude = camera.quaternion and tuple(multiply(turn, np.array(camera.quaternion)).tolist())
        return replace(aimed(camera), quaternion=attitude) if camera.body == "world" else camera

    def posed(item: ObjectConfig) -> ObjectConfig:
        attitude = tuple(multiply(turn, np.array(item.quaternion)).tolist())
        return replace(item, position=point(item.position), quaternion=attitude)

    hdri, room = config.panorama, config.room
    return replace(
        config,
        robot=RobotPlace(),
        floor_height=config.floor_height - place.position[2],
        objects={name: posed(item) for name, item in config.objects.items()},
        cameras={name: seen(each) for name, each in config.cameras.items()},
        lights={name: aimed(light) for name, light in config.lights.items()},
        hdri=hdri and replace(hdri, yaw_deg=hdri.yaw_deg - place.yaw_deg),
        backdrop=room and replace(room, position=point(room.position), yaw_deg=room.yaw_deg - place.yaw_deg),
    )


def level_top(item: ObjectConfig) -> tuple[Array, float] | None:
    """Return the half extents in its own X and Y, and the height of the top, of a fixed, level box or cylinder."""
    up = rotate(np.array(item.quaternion) / np.linalg.norm(item.quaternion), (0, 0, 1))
    if item.mass is not None or item.shape not in ("box", "cylinder") or abs(up[2]) < 0.9999:
        return None
    half = np.array(item.size[:2]) if item.shape == "box" else np.full(2, item.size[0] / math.sqrt(2))
    return half, item.position[2] + item.size[-1]


def _on_table(table: ObjectConfig | None, stance: Stance) -> RobotPlace | None:
    """Return the nearest place on the table, for an arm that would otherwise be under it or unable to reach it."""
    if table is None or table.placed or not (found := level_top(table)):
        return None
    (half, top), attitude = found, np.array(table.quaternion) / np.linalg.norm(table.quaternion)
    middle, radius = stance.outline.mean(axis=0), np.ptp(stance.outline, axis=0).max() / 2
    in_table = rotate(attitude * (1, -1, -1, -1), np.r_[middle - table.position[:2], 0])[:2]
    is_under = (np.abs(in_table) < half).all() and top - 2 * table.size[-1] > stance.sole + _EDGE_M
    if not is_under and top < stance.shoulder + _WORKS_UP_TO * stance.reach:
        return None
    room = np.maximum(half - radius - _EDGE_M, 0)
    x, y = (rotate(attitude, np.r_[np.clip(in_table, -room, room), 0])[:2] + table.position[:2] - middle).round(3)
    return RobotPlace(position=(float(x), float(y), top))
