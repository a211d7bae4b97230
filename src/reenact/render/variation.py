"""Pictures of states, as the scene has them or under seeded changes of room, texture, light and camera pose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace as with_keys

from reenact.data import Array, State
from reenact.geometry.rotations import about_z, to_matrix
from reenact.render.checked_renderer import CheckedRenderer
from reenact.render.checks import chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.description import Description, Frame, Image, Material
from reenact.render.preview.preview import QuickPreview
from reenact.render.renderer import load_renderer
from reenact.render.schedule import sampled
from reenact.scenes import Scene
from reenact.scenes.config import TABLE
from reenact.scenes.look import ROOMS, Backdrop, Look, Surface
from reenact.scenes.textures import TEXTURES
from reenact.settings import RenderSettings

CAMERA_SHIFT_M, CAMERA_TURN_DEG = 0.015, 3.0
LIGHT_TURN_DEG, LIGHT_GAIN = 90.0, (0.6, 1.4)
COLOUR_GAIN, WARMTH = (0.55, 1.25), 0.2
FLOORS = ("planks", "tiles", "concrete", "carpet", "checker")
TOPS = ("wood", "planks", "metal", "plaster", "cardboard", "carpet")


class VariedCameras:
    """Renders states with a variation that holds for the whole episode. With no `seed`, nothing is varied.

    A room is made large enough for `states`. Cameras are not fitted to them, and so are the same in all episodes.
    """

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        settings: RenderSettings,
        seed: Sequence[int] | None,
        states: Sequence[State] = (),
        *,
        quick: bool = False,
    ) -> None:
        """With `quick`, the preview renderer trades some sharpness for speed."""
        self.size = picture_size(settings)
        kind: Any = QuickPreview if quick and settings.renderer == "preview" else load_renderer(settings.renderer)
        self.names = chosen_cameras(settings, scene.cameras)
        self._variation = None if seed is None else _Variation(seed, self.names)
        self._poser = Poser(
            self._variation.redecorate(scene) if self._variation else scene,
            folders,
            self.names,
            self.size[0] / self.size[1],
            light=kind.light_meshes,
            moments=([state.qpos] for state in sampled(states, len(states))),
            fit=False,
        )
        description = self._variation.recolour(self._poser.description) if self._variation else self._poser.description
        self._drawing = CheckedRenderer(kind, description, self.size, settings, keep=False)

    def draw(self, state: State) -> dict[str, Image]:
        frame = self._poser.frame(state.time, state.qpos)
        return self._drawing.draw(self._variation.restage(frame, state) if self._variation else frame)

    def draw_still(self, state: State) -> dict[str, Image]:
        """Render `state` as if it were the first frame of a video."""
        self._poser.forget()
        return self.draw(state)

    def close(self) -> None:
        self._drawing.close()


class _Variation:
    def __init__(self, seed: Sequence[int], cameras: Sequence[str]) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._turn, self._gain = np.radians(rng.uniform(-1, 1) * LIGHT_TURN_DEG), rng.uniform(*LIGHT_GAIN)
        self._camera_from_moved = {name: self._small_move() for name in cameras}
        self._tint: Any = tuple((self._gain * (1 + rng.uniform(-1, 1) * np.array([WARMTH, 0, -WARMTH]))).tolist())

    def redecorate(self, scene: Scene) -> Scene:
        """Return the scene with a random room, floor and table top. Its own room or HDRI may be kept."""
        rng, look = self._rng, scene.look or Look()
        is_own = bool(look.backdrop_mjcf or look.hdri)
        room = rng.choice([*ROOMS, ROOMS[0], "none", *["own"] * 4 * is_own])
        if room != "own":
            turned = None if room == "none" else Backdrop(file=str(room), yaw_deg=float(rng.uniform(0, 360)))
            floor = None if room == "studio" else self._surface(FLOORS)
            look = with_keys(look, backdrop=turned, backdrop_mjcf="", floor=floor, seed=int(rng.integers(1, 2**31)))
        top = self._surface(TOPS)
        look = with_keys(
            look,
            bench=look.bench and with_keys(look.bench, surface=top),
            surfaces=look.surfaces | {TABLE: top},
            ambient=look.ambient * self._gain,
            hdri=look.hdri
            and with_keys(
                look.hdri,
                yaw_deg=look.hdri.yaw_deg + float(np.degrees(self._turn)),
                intensity=look.hdri.intensity * self._gain,
            ),
        )
        return replace(scene, look=look)

    def recolour(self, description: Description) -> Description:
        """Return the description with random colours and gloss. Shapes of one colour change together."""
        changed: dict[tuple[float, ...], tuple[Array, float]] = {}

        def material(old: Material) -> Material:
            drawn = self._rng.uniform(*COLOUR_GAIN, 3), self._rng.uniform(0.1, 0.9)
            gain, gloss = changed.setdefault(old.rgba, drawn)
            rgba = (*np.clip(gain * old.rgba[:3], 0, 1).tolist(), old.rgba[3])
            return replace(old, rgba=rgba, specular=gloss, shininess=gloss)

        shapes = tuple(
            shape if shape.is_backdrop else replace(shape, material=material(shape.material))
            for shape in description.shapes
        )
        return replace(description, shapes=shapes)

    def restage(self, frame: Frame, state: State) -> Frame:
        about_subject, centre = np.eye(4), state.root_pose[:3] if state.layout.root else np.zeros(3)
        about_subject[:3, :3] = to_matrix(about_z(self._turn))
        about_subject[:3, 3] = centre - about_subject[:3, :3] @ centre
        lights = []
        for light in frame.lights:
            glow: Any = tuple(np.multiply(self._tint, light.radiance).tolist())
            lights.append(replace(light, world_from_light=about_subject @ light.world_from_light, radiance=glow))
        views = {
            name: replace(view, world_from_camera=view.world_from_camera @ self._camera_from_moved[name])
            for name, view in frame.views.items()
        }
        return replace(frame, views=views, lights=tuple(lights), light_turn=float(self._turn), light_tint=self._tint)

    def _surface(self, textures: Sequence[str]) -> Surface:
        name, shade = str(self._rng.choice(textures)), float(self._rng.uniform(0.6, 1))
        width = TEXTURES[name].metres * float(self._rng.uniform(0.6, 1.5))
        return Surface(texture=name, texture_m=width, rgba=(shade, shade, shade, 1))

    def _small_move(self) -> Array:
        move, half_turn = np.eye(4), np.r_[1, np.radians(self._rng.uniform(-1, 1, 3) * CAMERA_TURN_DEG) / 2]
        move[:3, :3] = to_matrix(half_turn / np.linalg.norm(half_turn))
        move[:3, 3] = self._rng.uniform(-1, 1, 3) * CAMERA_SHIFT_M
        return move
