"""The table scene with an object at rest on it."""

import msgspec
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import about_z, multiply
from reenact.scenes import SceneConfig, load_scene_config
from reenact.scenes.objects import RigidObject

OBJECT = "object"
SPREAD = np.array([0.025, 0.025])
"""How far a reset moves the object from its place in the scene, along X and Y."""


def table_scene(rigid_object: RigidObject | None, scene: str = "table_can") -> SceneConfig:
    """Return the scene with its stock object, or with `rigid_object` in its place."""
    config = load_scene_config(scene)
    item, table = config.objects[OBJECT], config.objects["table"]
    if rigid_object:
        item = rigid_object.at_rest(item, table.position[2] + table.size[2])
    return msgspec.structs.replace(config, objects=config.objects | {OBJECT: item})


def scattered(resting: Array, random: np.random.Generator) -> Array:
    """Return the resting pose (7,) with a random shift, and a random yaw about the world's vertical."""
    shift, yaw = random.uniform(-SPREAD, SPREAD), random.uniform(-np.pi, np.pi)
    return np.concatenate([resting[:2] + shift, resting[2:3], multiply(about_z(yaw), resting[3:])])
