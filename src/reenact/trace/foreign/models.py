"""The scene for a recording that brings none."""

from reenact.robots import robot_for
from reenact.scenes import Scene, build_scene, load_scene_config
from reenact.settings import ReplaySettings
from reenact.settings.jobs import ImportSettings


def users_scene(settings: ImportSettings) -> Scene:
    """Of --robot, --hands and --scene, with replay's defaults for those left out."""
    given = {name: value for name in ("robot", "hands") if (value := getattr(settings, name))}
    robot = robot_for(ReplaySettings.parse(given))
    return build_scene(robot, load_scene_config(settings.scene or robot.default_scene))
