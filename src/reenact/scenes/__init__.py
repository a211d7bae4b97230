"""Scenes: a robot, objects, cameras and a success rule, frozen into MJCF text."""

from reenact.scenes.build import build_scene, collision_scene
from reenact.scenes.choice import choose_scene
from reenact.scenes.config import ObjectConfig, SceneConfig, SuccessRule, load_scene_config
from reenact.scenes.scene import Scene
