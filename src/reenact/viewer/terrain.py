"""The viewer's own terrain: one tile for each label, whatever the trainer's grid is like."""

from reenact.robots import CameraConfig, Robot
from reenact.scenes import ObjectConfig, Scene, SceneConfig, build_scene

_BOXES = {"forward_box": (1, 0), "backward_box": (-1, 0), "left_box": (0, 1), "right_box": (0, -1)}
_PITCH, _DISTANCE, _HALF_SIZE = 8.0, 1.5, (0.5, 0.5, 0.05)
TILES = {label: (0.0, _PITCH * column, 0.0) for column, label in enumerate(["flat", *_BOXES])}
"""The centre of each tile."""


def terrain_scene(robot: Robot) -> Scene:
    boxes = {
        label: ObjectConfig(size=_HALF_SIZE, position=(_DISTANCE * x, TILES[label][1] + _DISTANCE * y, _HALF_SIZE[2]))
        for label, (x, y) in _BOXES.items()
    }
    camera = CameraConfig(follow="robot", distance=3.5, azimuth_deg=25, elevation_deg=15, fovy_deg=34)
    return build_scene(robot, SceneConfig(objects=boxes, cameras={"follow": camera}))
