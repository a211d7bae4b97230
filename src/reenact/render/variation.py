"""Pictures of states, as the scene has them or under seeded changes of light, material and camera pose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Array, State
from reenact.geometry.rotations import about_z, to_matrix
from reenact.render.checked_renderer import CheckedRenderer
from reenact.render.checks import chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.description import Description, Frame, Image, Material
from reenact.render.renderer import load_renderer
from reenact.scenes import Scene
from reenact.settings import RenderSettings

CAMERA_SHIFT_M, CAMERA_TURN_DEG = 0.015, 3.0
LIGHT_TURN_DEG, LIGHT_GAIN = 90.0, (0.6, 1.4)
COLOUR_GAIN = (0.55, 1.25)


class VariedCameras:
    """With no `seed`, nothing is changed. A change holds for the whole episode."""

    def __init__(
        self, scene: Scene, folders: Sequence[Path], settings: RenderSettings, seed: Sequence[int] | None
    ) -> None:
        kind, self.size = load_renderer(settings.renderer), picture_size(settings)
        self.names = chosen_cameras(settings, scene.cameras)
        self._poser = Poser(scene, folders, self.names, self.size[0] / self.size[1], light=kind.light_meshes)
        self._variation = None if seed is None else _Variation(seed, self.names)
        description = self._variation.recolour(self._poser.description) if self._variation else self._poser.description
        self._drawing = CheckedRenderer(kind, description, self.size, settings, keep=False)

    def draw(self, state: State) -> dict[str, Image]:
        frame = self._poser.frame(state.time, state.qpos)
        return self._drawing.draw(self._variation.restage(frame, state) if self._variation else frame)

    def draw_still(self, state: State) -> dict[str, Image]:
        """As the first frame of a video, whatever was drawn before."""
        self._poser.forget()
        return self.draw(state)

    def close(self) -> None:
        self._drawing.close()


class _Variation:
    def __init__(self, seed: Sequence[int], cameras: Sequence[str]) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._turn, self._gain = np.radians(rng.uniform(-1, 1) * LIGHT_TURN_DEG), rng.uniform(*LIGHT_GAIN)
        self._camera_from_moved = {name: self._small_move() for name in cameras}

    def recolour(self, description: Description) -> Description:
        """Shapes that were alike stay alike."""
        changed: dict[tuple[float, ...], tuple[Array, float]] = {}

        def material(old: Material) -> Material:
            drawn = self._rng.uniform(*COLOUR_GAIN, 3), self._rng.uniform(0.1, 0.9)
            gain, gloss = changed.setdefault(old.rgba, drawn)
            rgba = (*np.clip(gain * old.rgba[:3], 0, 1).tolist(), old.rgba[3])
            return replace(old, rgba=rgba, specular=gloss, shininess=gloss)

        shapes = tuple(replace(shape, material=material(shape.material)) for shape in description.shapes)
        return replace(description, shapes=shapes)

    def restage(self, frame: Frame, state: State) -> Frame:
        about_subject, centre = np.eye(4), state.root_pose[:3] if state.layout.root else np.zeros(3)
        about_subject[:3, :3] = to_matrix(about_z(self._turn))
        about_subject[:3, 3] = centre - about_subject[:3, :3] @ centre
        lights = []
        for light in frame.lights:
            glow: Any = tuple(self._gain * part for part in light.radiance)
            lights.append(replace(light, world_from_light=about_subject @ light.world_from_light, radiance=glow))
        views = {
            name: replace(view, world_from_camera=view.world_from_camera @ self._camera_from_moved[name])
            for name, view in frame.views.items()
        }
        return replace(frame, views=views, lights=tuple(lights), light_turn=float(self._turn))

    def _small_move(self) -> Array:
        move, half_turn = np.eye(4), np.r_[1, np.radians(self._rng.uniform(-1, 1, 3) * CAMERA_TURN_DEG) / 2]
        move[:3, :3] = to_matrix(half_turn / np.linalg.norm(half_turn))
        move[:3, 3] = self._rng.uniform(-1, 1, 3) * CAMERA_SHIFT_M
        return move
