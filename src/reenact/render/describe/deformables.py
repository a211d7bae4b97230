"""The surfaces of flexes and skins, in the world frame."""

import dataclasses

import mujoco
import numpy as np

from reenact.render.describe.geoms import SHOWN_GROUPS
from reenact.render.describe.materials import Materials
from reenact.render.describe.meshes import grid_faces
from reenact.render.description import Material, Mesh, Shape

_ROPE_SIDES = 10
_FOLD_COSINE = np.cos(np.radians(30))


class Deformables:
    """Reads deformed surfaces from an `MjvScene`, which needs no OpenGL."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, materials: Materials) -> None:
        self._model, self._data = model, data
        self._flexes = [index for index in range(model.nflex) if model.flex_group[index] in SHOWN_GROUPS]
        self._skins = [index for index in range(model.nskin) if model.skin_group[index] in SHOWN_GROUPS]
        self._scene, self._options = mujoco.MjvScene(model, model.nflex + model.nskin), mujoco.MjvOption()
        self._options.flexgroup[:] = self._options.skingroup[:] = 1
        self._options.geomgroup[:] = self._options.sitegroup[:] = self._options.tendongroup[:] = 0
        looks = [materials.of(model.flex_matid[index], model.flex_rgba[index]) for index in self._flexes]
        looks += [materials.of(model.skin_matid[index], model.skin_rgba[index]) for index in self._skins]
        names = [*(f"flex_{index}" for index in self._flexes), *(f"skin_{index}" for index in self._skins)]
        self.shapes = [
            Shape(name=name, mesh=mesh, material=_fitting(look, mesh), two_sided=True)
            for name, mesh, look in zip(names, self.meshes(), looks, strict=True)
        ]

    def meshes(self) -> list[Mesh]:
        if self._flexes or self._skins:
            everything = mujoco.mjtCatBit.mjCAT_ALL
            mujoco.mjv_updateScene(
                self._model, self._data, self._options, None, mujoco.MjvCamera(), everything, self._scene
            )
        flexes = [
            self._rope(index) if self._model.flex_dim[index] == 1 else self._flex(index) for index in self._flexes
        ]
        return [*flexes, *map(self._skin, self._skins)]

    def _flex(self, index: int) -> Mesh:
        scene = self._scene
        first, count = 3 * scene.flexfaceadr[index], 3 * scene.flexfaceused[index]
        vertices, normals = (a.reshape(-1, 3)[first:][:count].copy() for a in (scene.flexface, scene.flexnormal))
        # Across a sharp fold a smooth normal faces away from the eye, and a path tracer renders the fold black.
        sides = np.diff(vertices.reshape(-1, 3, 3), axis=1)
        flat = np.cross(sides[:, 0], sides[:, 1]).repeat(3, axis=0)
        flat /= np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-20)
        normals = np.where((normals * flat).sum(axis=1, keepdims=True) > _FOLD_COSINE, normals, flat)
        has_uv = self._model.flex_texcoordadr[index] >= 0
        uv = scene.flextexcoord.reshape(-1, 2)[first:][:count].copy() if has_uv else None
        return Mesh(vertices, normals, np.arange(count, dtype=np.int32).reshape(-1, 3), uv)

    def _rope(self, index: int) -> Mesh:
        """Return a tube around each edge of a one-dimensional flex."""
        model = self._model
        edges = model.flex_edge[model.flex_edgeadr[index] :][: model.flex_edgenum[index]]
        ends = self._data.flexvert_xpos[model.flex_vertadr[index] + edges]
        across = np.linalg.svd(ends[:, 1:] - ends[:, :1])[2][:, 1:]
        angle = np.linspace(0, 2 * np.pi, _ROPE_SIDES + 1)
        ring = (np.column_stack([np.cos(angle), np.sin(angle)]) @ across)[:, None].repeat(2, axis=1)
        vertices = (ends[:, :, None] + model.flex_radius[index] * ring).reshape(-1, 3)
        faces = grid_faces(np.arange(len(vertices)).reshape(ring.shape[:3]))
        return Mesh(vertices.astype(np.float32), ring.reshape(-1, 3).astype(np.float32), faces.astype(np.int32))

    def _skin(self, index: int) -> Mesh:
        model, scene = self._model, self._scene
        first, count = model.skin_vertadr[index], model.skin_vertnum[index]
        vertices, normals = (a.reshape(-1, 3)[first:][:count].copy() for a in (scene.skinvert, scene.skinnormal))
        faces = model.skin_face[model.skin_faceadr[index] :][: model.skin_facenum[index]]
        uv = (
            model.skin_texcoord[model.skin_texcoordadr[index] :][:count] if model.skin_texcoordadr[index] >= 0 else None
        )
        return Mesh(vertices, normals, faces, uv)


def _fitting(material: Material, mesh: Mesh) -> Material:
    """Return `material`, without its texture unless that is 2D and the mesh has texture coordinates."""
    fits = material.texture is not None and material.texture.ndim == 3 and mesh.uv is not None
    return material if fits else dataclasses.replace(material, texture=None)
