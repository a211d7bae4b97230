"""The scene for a recording that brings none."""

from reenact.robots import load_robot
from reenact.scenes import Scene, build_scene, load_scene_config
from reenact.settings.jobs import ImportSettings


def users_scene(settings: ImportSettings) -> Scene:
    """Of --robot, --hands and --scene, with replay's defaults for those left out."""
    robot = load_robot(settings.robot or "g1", settings.hands)
    return build_scene(robot, load_scene_config(settings.scene or robot.default_scene))
