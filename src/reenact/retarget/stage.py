"""A whole-body motion's scene, as far as the retargeter needs it."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode, SceneChoice
from reenact.geometry.rotations import Z
from reenact.kinematics.extremities import feet_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.ground import Ground
from reenact.robots import Robot
from reenact.scenes import choose_scene
from reenact.scenes.build import collision_scene

_SUNK_M = 0.05


class Stage:
    def __init__(self, robot: Robot, episode: Episode, scene: str | None) -> None:
        self._robot, self._episode, self._named, self.choice = robot, episode.index, scene, episode.scene
        self.notes: list[str] = []
        self._build()

    def add(self, objects: dict[str, dict[str, Any]], notes: list[str]) -> None:
        if objects:
            own = self.choice or SceneChoice("floor")
            self.choice, self.notes = replace(own, objects=own.objects | objects, brings=True), self.notes + notes
            self._build()

    def height_under(self, joint_pos: Array, root_pose: Array) -> float:
        """Return the height of the lowest surface under a foot in the first frame."""
        feet = Kinematics(self._robot).poses(feet_of(self._robot), joint_pos[:1], root_pose[:1])[0, :, :3]
        return float(self.ground.under(feet + _SUNK_M * Z)[0].min(initial=np.inf))

    def _build(self) -> None:
        config = choose_scene(self._robot, self._named, self.choice, None, self._episode).config
        self.model = collision_scene(self._robot, config)
        self.ground, self.names = Ground(self.model), set(config.objects)
