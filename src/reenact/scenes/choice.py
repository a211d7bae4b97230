"""The scene in which an episode is played."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reenact.config import find_config
from reenact.data import SceneChoice
from reenact.robots import Robot
from reenact.scenes.build import in_robot_frame
from reenact.scenes.config import RobotPlace, SceneConfig, TaskRule, load_scene_config, with_objects
from reenact.scenes.mounting import MOVED_ONTO_TABLE, mounted
from reenact.scenes.table import MOVED_TABLE, with_table


class ChosenScene(NamedTuple):
    config: SceneConfig
    file: Path
    notes: list[str]

    @property
    def moves(self) -> tuple[str, ...]:
        """What was moved automatically: the robot's `mount`, or the `table`."""
        starts = {"mount": MOVED_ONTO_TABLE, "table": MOVED_TABLE}
        return tuple(move for move, start in starts.items() if any(note.startswith(start) for note in self.notes))


def choose_scene(
    robot: Robot, named: str | None, own: SceneChoice | None, robot_from_table: Sequence[float] | None, episode: int
) -> ChosenScene:
    """Choose the named scene, else the episode's, else the robot's. Its table is moved to `robot_from_table`."""
    name = named or (own.name if own else robot.default_scene)
    config = load_scene_config(name)
    if is_placed := own and own.robot and name == own.name:
        assert own and own.robot
        config = with_objects(config, own.objects, f"Episode {episode}")
        config = replace(config, robot=RobotPlace(position=own.robot[:3], yaw_deg=own.robot[3]))
    # A placement says where the table is, so the arm is not moved onto it.
    config, notes = mounted(config, None) if robot_from_table else in_robot_frame(robot, config)
    if own and not named and not is_placed and own.name != "floor":
        notes.append(f"Scene: {own.name}, the episode's own (--scene to change).")
    if own and name == own.name and not is_placed:
        config = with_objects(config, own.objects, f"Episode {episode}")
        if own.lifts:
            config = replace(config, success=replace(config.success, task=TaskRule(object=own.lifts, held=True)))
    elif own and own.brings and name != own.name:
        config, of_objects = _with_brought(config, own, episode)
        notes += of_objects
    if robot_from_table:
        config, of_table = with_table(config, robot, np.array(robot_from_table))
        notes += of_table
    return ChosenScene(config, find_config("scene", name), notes)


def _with_brought(config: SceneConfig, own: SceneChoice, episode: int) -> tuple[SceneConfig, list[str]]:
    objects = with_objects(load_scene_config(own.name), own.objects, f"Episode {episode}").objects
    brought = {name: item for name, item in objects.items() if name not in config.objects}
    notes = [f"The episode adds to the scene: {', '.join(brought)}."] * bool(brought)
    return replace(config, objects=config.objects | brought), notes
