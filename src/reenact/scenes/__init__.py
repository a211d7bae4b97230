"""Scenes: a robot, objects, cameras and a success rule, frozen into MJCF text."""

from reenact.scenes.build import build_scene
from reenact.scenes.config import SceneConfig, SuccessRule, load_scene_config
from reenact.scenes.scene import Scene

__all__ = ["Scene", "SceneConfig", "SuccessRule", "build_scene", "load_scene_config"]
