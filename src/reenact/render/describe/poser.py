"""Posing a scene for the renderers."""

from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.render.describe.deformables import Deformables
from reenact.render.describe.follow import Follower
from reenact.render.describe.geoms import geom_shape, is_ground
from reenact.render.describe.lighten import lighten
from reenact.render.describe.materials import Materials
from reenact.render.description import Description, Frame, View
from reenact.robots.specs import mujoco_refuses
from reenact.scenes import Scene

_SIGNS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


class Poser:
    """Gives a scene's `description`, and a frame for each qpos. `groups` are the geom groups that are shown."""

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        cameras: Sequence[str],
        aspect: float,
        *,
        light: bool = False,
        groups: Sequence[int] = (0, 1, 2),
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
        self._geoms = np.array([g for g in shown if g != ground], dtype=np.intp)
        self._deformables = Deformables(model, self._data, materials, groups)
        self.description = Description(
            shapes=(*(geom_shape(model, materials, g) for g in self._geoms), *self._deformables.shapes),
            ground=None if ground is None else float(self._data.geom_xpos[ground, 2]),
        )
        self._followers = {name: Follower(scene.follow[name], aspect) for name in cameras if name in scene.follow}
        self._subjects = {name: self._subject(scene.follow[name].follow or "") for name in self._followers}

    @property
    def qpos(self) -> Array:
        """As last posed."""
        return self._data.qpos.copy()

    def frame(self, time: float, qpos: Array) -> Frame:
        """Following cameras remember the frames before, so ask in time order."""
        if len(qpos) != self.model.nq:
            raise InputError(f"A state has {len(qpos)} positions, but the scene has {self.model.nq}.")
        self._place(qpos)
        poses = np.tile(np.eye(4), (len(self.description.shapes), 1, 1))
        poses[: len(self._geoms), :3, :3] = self._data.geom_xmat[self._geoms].reshape(-1, 3, 3)
        poses[: len(self._geoms), :3, 3] = self._data.geom_xpos[self._geoms]
        return Frame(
            time=time,
            world_from_shape=poses,
            views={name: self._view(name, time) for name in self._cameras},
            deformed=dict(enumerate(self._deformables.meshes(), len(self._geoms))),
        )

    def _place(self, qpos: Array) -> None:
        self._data.qpos[:] = qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex):
            stage(self.model, self._data)

    def _subject(self, name: str) -> tuple[int, np.ndarray]:
        """A body, and the shown geoms of it and of all that it carries."""
        bodies = [self.model.body(name).id]
        for body in range(bodies[0] + 1, self.model.nbody):
            if self.model.body_parentid[body] in bodies:
                bodies.append(body)
        is_solid = self.model.geom_type[self._geoms] != mujoco.mjtGeom.mjGEOM_PLANE
        return bodies[0], self._geoms[np.isin(self.model.geom_bodyid[self._geoms], bodies) & is_solid]

    def _view(self, name: str, time: float) -> View:
        data = self._data
        if name in self._followers:
            body, geoms = self._subjects[name]
            boxes = self.model.geom_aabb[geoms]
            corners = boxes[:, None, :3] + boxes[:, None, 3:] * _SIGNS
            corners = corners @ data.geom_xmat[geoms].reshape(-1, 3, 3).transpose(0, 2, 1) + data.geom_xpos[geoms, None]
            points = np.vstack([corners.reshape(-1, 3), data.xpos[body]])
            return self._followers[name].view(time, points, data.xmat[body].reshape(3, 3))
        camera, pose = self.model.camera(name), np.eye(4)
        pose[:3, :3], pose[:3, 3] = data.cam_xmat[camera.id].reshape(3, 3), data.cam_xpos[camera.id]
        return View(world_from_camera=pose, fovy=float(camera.fovy[0]))
