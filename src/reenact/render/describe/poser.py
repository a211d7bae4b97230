"""Posing a scene for the renderers."""

from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np

from reenact.assets.blobs import locate
from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.rotations import to_matrix
from reenact.render.describe.camera_presets import CAMERA_PRESETS, CAPTIONED, body_named, detail_body, main_body
from reenact.render.describe.copies import Copy
from reenact.render.describe.deformables import Deformables
from reenact.render.describe.follow import FollowCamera
from reenact.render.describe.geoms import geom_shape, is_ground
from reenact.render.describe.light_meshes import lighten
from reenact.render.describe.lights import LightRig
from reenact.render.describe.materials import Materials
from reenact.render.describe.overlays import MeshSequenceOverlay, Overlay
from reenact.render.description import Description, Frame, Mesh, View
from reenact.robots.specs import mujoco_refuses
from reenact.scenes import Scene

_SIGNS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


class Poser:
    """Gives a scene's `description`, and a frame for each qpos.

    `groups` are the geom groups that are shown, and `body` is what the built-in cameras look at.
    """

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        cameras: Sequence[str],
        aspect: float,
        *,
        light: bool = False,
        groups: Sequence[int] = (0, 1, 2),
        body: str | None = None,
        overlays: Sequence[Overlay] = (),
        copies: Sequence[Copy] = (),
    ) -> None:
        spec = scene.spec(folders)
        try:
            if light:
                lighten(spec, groups)
            self.model = model = spec.compile()
        except ValueError as error:
            raise mujoco_refuses("The scene", error) from error
        self._data, self._cameras = mujoco.MjData(model), cameras
        self._place(model.qpos0)

        materials = Materials(model)
        shown = [g for g in range(model.ngeom) if model.geom_group[g] in groups and materials.of_geom(g).rgba[3] > 0]
        ground = next((g for g in shown if is_ground(model, self._data, materials, g)), None)
        self.geoms = np.array([g for g in shown if g != ground], dtype=np.intp)
        """The geom of each of the first shapes."""
        self._deformables = Deformables(model, self._data, materials, groups)
        self._overlays = [
            *(MeshSequenceOverlay(name, locate(file, folders)) for name, file in scene.surfaces.items()),
            *overlays,
        ]
        own = [geom_shape(model, materials, g) for g in self.geoms]
        self._copied = [copy.chosen(model, self.geoms) for copy in copies]
        self._soft = len(own) + len(self._deformables.shapes) + len(scene.surfaces)
        self.description = Description(
            shapes=(
                *own,
                *self._deformables.shapes,
                *(shape for overlay in self._overlays for shape in overlay.shapes),
                *(copy.of(own[k]) for copy, chosen in zip(copies, self._copied, strict=True) for k in chosen),
            ),
            ground=None if ground is None else float(self._data.geom_xpos[ground, 2]),
        )
        self._solid = self.geoms[model.geom_type[self.geoms] != mujoco.mjtGeom.mjGEOM_PLANE]
        self._moving = self._solid[model.body_weldid[model.geom_bodyid[self._solid]] != 0]
        self._boxes = self._bounds()
        self._rig: LightRig | None = None
        self.notes: list[str] = []
        self._main = main_body(model, scene.base)
        self._followers: dict[str, tuple[FollowCamera, int, np.ndarray | None]] = {}
        self._captioned: int | None = None
        for name in cameras:
            if name in scene.follow:
                target = model.body(scene.follow[name].follow or "").id
                self._followers[name] = FollowCamera(scene.follow[name], aspect), target, self._carried_by(target)
            elif name in CAMERA_PRESETS and name not in scene.cameras:
                self._add_preset(name, aspect, body)

    @property
    def qpos(self) -> Array:
        """As last posed."""
        return self._data.qpos.copy()

    def frame(self, time: float, qpos: Array, copies: Sequence[Array] = ()) -> Frame:
        """`copies` has the qpos of each. Following cameras remember the frames before, so ask in time order."""
        if len(qpos) != self.model.nq:
            raise InputError(f"A state has {len(qpos)} positions, but the scene has {self.model.nq}.")
        copied, beside = [np.zeros((0, 4, 4))], [np.zeros((0, 3))]
        for chosen, pose in zip(self._copied, copies, strict=True):
            self._place(pose)
            copied.append(self._poses(self.geoms[chosen]))
            beside.append(self._corners(self.geoms[chosen]))
        self._place(qpos)
        others = len(self.description.shapes) - len(self.geoms) - sum(map(len, copied))
        poses = np.vstack([self._poses(self.geoms), np.tile(np.eye(4), (others, 1, 1)), *copied])
        deformed = self._deformed(time)
        boxes = {index: _box(mesh.vertices) for index, mesh in deformed.items() if self.description.shapes[index].moves}
        self._beside = np.vstack([*beside, *(box for index, box in boxes.items() if index >= self._soft)])
        subject = np.vstack([self._corners(self._moving), *boxes.values(), self._beside])
        subject = subject if len(subject) else np.zeros((1, 3))
        views = {name: self._view(name, time, subject) for name in self._cameras}
        self._rig = self._rig or LightRig(
            subject, list(views.values()), on_studio_floor=self.description.ground is not None
        )
        captions = {} if self._captioned is None else {CAPTIONED: self._caption(self._captioned, subject)}
        lights = self._rig.lights(subject)
        return Frame(
            time=time, world_from_shape=poses, views=views, deformed=deformed, lights=lights, captions=captions
        )

    def forget(self, azimuth: float | None = None) -> None:
        """The next frame is framed and lit as a first one: from this direction, if one is given."""
        self._rig = None
        for camera, _, _ in self._followers.values():
            camera.forget(azimuth)

    def _poses(self, geoms: np.ndarray) -> Array:
        poses = np.tile(np.eye(4), (len(geoms), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = self._data.geom_xmat[geoms].reshape(-1, 3, 3), self._data.geom_xpos[geoms]
        return poses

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

    def _add_preset(self, name: str, aspect: float, body: str | None) -> None:
        preset, model = CAMERA_PRESETS[name], self.model
        target = self._main if name == CAPTIONED else detail_body(model, self._main)
        target = body_named(model, body) if body else target
        geoms = self._carried_by(target)
        is_of_body = bool(body) or (preset.of_one_body and model.body_weldid[target] != 0 and len(geoms) > 0)
        if is_of_body and not body:
            self.notes.append(f"The {name} camera looks at {model.body(target).name!r}. Name another with --body.")
        follower = FollowCamera(preset.config, aspect, preset.turn_deg_per_s)
        self._followers[name] = (follower, target, geoms) if is_of_body else (follower, self._main, None)
        if name == CAPTIONED:
            self._captioned = target if is_of_body else 0

    def _caption(self, body: int, subject: Array) -> str:
        name = self.model.body(body).name if body else "centre"
        x, y, z = self._data.xpos[body] if body else (subject.min(axis=0) + subject.max(axis=0)) / 2
        return f"{name}   x {x:+.4f}   y {y:+.4f}   z {z:+.4f} m".strip()

    def _carried_by(self, body: int) -> np.ndarray:
        """The shown geoms of a body and of all below it."""
        bodies = {body}
        for other in range(body + 1, self.model.nbody):
            if self.model.body_parentid[other] in bodies:
                bodies.add(other)
        return self._solid[np.isin(self.model.geom_bodyid[self._solid], list(bodies))]

    def _corners(self, geoms: np.ndarray) -> Array:
        bodies, data = self.model.geom_bodyid[geoms], self._data
        corners = self._boxes[geoms] @ data.xmat[bodies].reshape(-1, 3, 3).transpose(0, 2, 1) + data.xpos[bodies, None]
        return corners.reshape(-1, 3)

    def _bounds(self) -> Array:
        """(geoms, 8, 3) along each body's axes. A mesh's own axes turn when it is decimated, and cameras would too."""
        boxes = np.zeros((self.model.ngeom, 8, 3))
        for geom, shape in zip(self.geoms, self.description.shapes, strict=False):
            points = shape.mesh.vertices @ to_matrix(self.model.geom_quat[geom]).T + self.model.geom_pos[geom]
            boxes[geom] = _box(points)
        return boxes

    def _view(self, name: str, time: float, subject: Array) -> View:
        data = self._data
        if name in self._followers:
            follower, body, geoms = self._followers[name]
            points = subject if geoms is None else np.vstack([self._corners(geoms), data.xpos[body]])
            if body == self._main and geoms is not None:  # What is drawn beside the robot stays in the picture too.
                points = np.vstack([points, self._beside])
            facing = self._main if name in CAMERA_PRESETS else body
            return follower.view(time, points, data.xmat[facing].reshape(3, 3))
        camera, pose = self.model.camera(name), np.eye(4)
        pose[:3, :3], pose[:3, 3] = data.cam_xmat[camera.id].reshape(3, 3), data.cam_xpos[camera.id]
        return View(world_from_camera=pose, fovy=float(camera.fovy[0]))


def _box(points: np.ndarray) -> Array:
    return np.where(_SIGNS > 0, points.max(axis=0), points.min(axis=0))
