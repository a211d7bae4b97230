"""Posing a scene for the renderers."""

import itertools
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import mujoco
import numpy as np

from reenact.assets.blobs import locate
from reenact.data import Array
from reenact.errors import InputError
from reenact.render.describe.bounds import Bounds, box_of
from reenact.render.describe.cameras import Cameras
from reenact.render.describe.copies import Copy
from reenact.render.describe.deformables import Deformables
from reenact.render.describe.geoms import SHOWN_GROUPS, floor_of, geom_poses, shown_shapes
from reenact.render.describe.light_meshes import lighten
from reenact.render.describe.lights import LightRig, own_lights, sky_of
from reenact.render.describe.materials import Materials
from reenact.render.describe.overlays import MeshSequenceOverlay, Overlay
from reenact.render.description import Description, Frame, Mesh
from reenact.render.scenery import Scenery
from reenact.render.scenery.texturing import Texturer
from reenact.robots.specs import mujoco_errors
from reenact.scenes import Scene
from reenact.scenes.dressing import walls_of
from reenact.scenes.look import Look

# Between a room's furniture and the nearest camera or shape.
_CLEAR_M = 0.35
# Larger states, such as that of an object that was flung away, are ignored when a room is sized.
_FARTHEST_M = 1e3


class Poser:
    """Builds a scene's `description`, and a frame for each qpos.

    `body` is what the built-in cameras look at. `moments` is a sample of the poses to be rendered, each a qpos followed
    by the qpos of every copy. It sizes a built-in room and, with `fit`, places the cameras that fit the episode. It is
    consumed only if one of these needs it.
    """

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        cameras: Sequence[str],
        aspect: float,
        *,
        light: bool = False,
        body: str | None = None,
        overlays: Sequence[Overlay] = (),
        copies: Sequence[Copy] = (),
        moments: Iterable[Sequence[Array]] = (),
        fit: bool = True,
    ) -> None:
        spec, look, texturer = scene.spec(folders), scene.look or Look(), Texturer(folders)
        with mujoco_errors("The scene"):
            if light:
                lighten(spec, whole_bodies=look.surfaces.keys())
            self.model = model = spec.compile()
        self._data = data = mujoco.MjData(model)
        self._place(model.qpos0)

        hidden = walls_of(model) if look.hides_walls else []
        shown = [g for g in range(model.ngeom) if model.geom_group[g] in SHOWN_GROUPS and g not in hidden]
        floor = floor_of(model, data, shown, any_look=bool(look.floor or look.backdrop or look.floor_drop))
        found = list(shown_shapes(model, data, [g for g in shown if g != floor], look.surfaces, texturer.apply))
        self.geoms, own = np.array([geom for geom, _, _ in found], dtype=np.intp), [shape for _, shape, _ in found]
        """The geom id of each shape at the start of `description.shapes`."""
        self._deformables = Deformables(model, data, Materials(model))
        self._overlays = [
            *(MeshSequenceOverlay(name, locate(file, folders)) for name, file in scene.surfaces.items()),
            *overlays,
        ]
        marks = [shape for overlay in self._overlays for shape in overlay.shapes]
        self._copied = [copy.chosen(model, self.geoms) for copy in copies]
        self._soft = len(own) + len(self._deformables.shapes) + len(scene.surfaces)
        self._bounds = Bounds(model, data, self.geoms, own)
        self._cameras = Cameras(scene, model, data, self._bounds, cameras, aspect, body)
        self.notes = self._cameras.notes

        fits, has_room = fit and bool(self._cameras.may_fit), bool(look.backdrop and not look.backdrop_mjcf)
        paths = [shape.mesh.vertices for shape in marks if not shape.moves and len(shape.mesh.faces) > 1]
        used = self._survey(moments, paths, fits) if fits or has_room else np.zeros((2, 2))
        height = 0.0 if floor is None else float(data.geom_xpos[floor, 2])
        self.scenery = scenery = Scenery(scene, folders, model, height, texturer, used)
        self._cameras.keep_inside(scenery.walls)
        self._lights = own_lights(look) if look.lights or look.hdri else None
        self._rig: LightRig | None = None
        self.description = Description(
            shapes=(
                *own,
                *self._deformables.shapes,
                *marks,
                *scenery.shapes,
                *(copy.of(own[k]) for copy, chosen in zip(copies, self._copied, strict=True) for k in chosen),
            ),
            ground=None if floor is None else scenery.ground,
            sky=sky_of(look, folders),
            has_own_lights=self._lights is not None,
        )

    @property
    def qpos(self) -> Array:
        """The most recently posed qpos."""
        return self._data.qpos.copy()

    def frame(self, time: float, qpos: Array, copies: Sequence[Array] = ()) -> Frame:
        """Return the frame for `qpos` and each copy's qpos. Call in time order, as follow cameras have state."""
        copied, beside = self._pose(qpos, copies)
        others = len(self.description.shapes) - len(self.geoms) - len(copied)
        poses = np.vstack([geom_poses(self._data, self.geoms), np.tile(np.eye(4), (others, 1, 1)), copied])
        deformed, shapes = self._deformed(time), self.description.shapes
        boxes = {index: box_of(mesh.vertices) for index, mesh in deformed.items() if shapes[index].moves}
        beside = np.vstack([beside, *(box for index, box in boxes.items() if index >= self._soft)])
        subject = self._subject(*boxes.values(), beside)
        views = self._cameras.views(time, subject, beside)
        if (lights := self._lights) is None:
            is_open = self.description.ground is not None and not any(shape.is_backdrop for shape in shapes)
            self._rig = self._rig or LightRig(subject, [*views.values()], self.scenery.walls, on_studio_floor=is_open)
            lights = self._rig.lights(subject)
        captions = self._cameras.captions(subject)
        return Frame(
            time=time, world_from_shape=poses, views=views, deformed=deformed, lights=lights, captions=captions
        )

    def forget(self, azimuth: float | None = None) -> None:
        """Frame and light the next frame as if it were the first, from `azimuth` if that is given."""
        self._rig = None
        self._cameras.forget(azimuth)

    def _survey(self, moments: Iterable[Sequence[Array]], paths: list[np.ndarray], fits: bool) -> Array:
        """Fit the cameras, and return the corners (2, 2) of the floor area used by scene, motion and cameras."""
        bounds, cameras = self._bounds, self._cameras
        sound = (moment for moment in moments if np.all(np.abs(moment[0]) < _FARTHEST_M))
        first, used = next(sound, None), box_of(np.vstack([bounds.corners(bounds.solid), np.zeros(3)]))
        for moment in itertools.chain(
            [[self.model.qpos0] * (1 + len(self._copied)) if first is None else first], sound
        ):
            beside = self._pose(moment[0], moment[1:])[1]
            subject = self._subject(beside)
            if fits and first is not None:  # An object that is thrown or dropped is not followed.
                at_first = [subject, *paths] if moment is first else []
                cameras.hold(np.vstack([bounds.corners(bounds.of_robot), beside, *at_first]))
            cameras.forget()
            eyes = [view.world_from_camera[:3, 3] for view in cameras.views(0.0, subject, beside).values()]
            middle = (subject.min(axis=0) + subject.max(axis=0)) / 2
            # A follow camera may end up on any side of the subject.
            orbit = max((math.dist(eye[:2], middle[:2]) for eye in eyes), default=0) * cameras.follows
            used = box_of(np.vstack([used, subject, *eyes, middle - orbit, middle + orbit]))
        cameras.forget()
        self._place(self.model.qpos0)
        return used[[0, -1], :2] + np.array([[-_CLEAR_M], [_CLEAR_M]])

    def _subject(self, *more: Array) -> Array:
        subject = np.vstack([self._bounds.corners(self._bounds.moving), *more])
        return subject if len(subject) else np.zeros((1, 3))

    def _pose(self, qpos: Array, copies: Sequence[Array]) -> tuple[Array, Array]:
        """Pose the model, and return the poses and box corners of the copies' shapes."""
        if len(qpos) != self.model.nq:
            raise InputError(f"A state has {len(qpos)} positions, but the scene has {self.model.nq}.")
        poses, corners = [np.zeros((0, 4, 4))], [np.zeros((0, 3))]
        for chosen, pose in zip(self._copied, copies, strict=True):
            self._place(pose)
            poses.append(geom_poses(self._data, self.geoms[chosen]))
            corners.append(self._bounds.corners(self.geoms[chosen]))
        self._place(qpos)
        return np.vstack(poses), np.vstack(corners)

    def _place(self, qpos: Array) -> None:
        self._data.qpos[:] = qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex):
            stage(self.model, self._data)

    def _deformed(self, time: float) -> dict[int, Mesh]:
        meshes = dict(enumerate(self._deformables.meshes(), len(self.geoms)))
        first = len(self.geoms) + len(meshes)
        for overlay in self._overlays:
            meshes |= {first + index: mesh for index, mesh in overlay.meshes(time, self._data).items()}
            first += len(overlay.shapes)
        return meshes
