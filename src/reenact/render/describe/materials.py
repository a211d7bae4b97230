"""MuJoCo's materials and textures, and its rules for mapping a texture onto a geom."""

import mujoco
import numpy as np

from reenact.data import Array
from reenact.render.description import Floats, Image, Material, Mesh

UNSET = (0.5, 0.5, 0.5, 1.0)
_Type = mujoco.mjtGeom


class Materials:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._textures: dict[int, Image] = {}

    def of_geom(self, geom: int) -> Material:
        return self.of(self._model.geom_matid[geom], self._model.geom_rgba[geom])

    def of(self, material: int, rgba: Array) -> Material:
        """Return an element's material. Its own `rgba` overrides the colour, unless it is MuJoCo's default grey."""
        own, model = tuple(rgba.tolist()), self._model
        if material < 0:
            return Material(rgba=own)
        texture = int(model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB])
        return Material(
            rgba=tuple(model.mat_rgba[material].tolist()) if own == UNSET else own,
            specular=float(model.mat_specular[material]),
            shininess=float(model.mat_shininess[material]),
            emission=float(model.mat_emission[material]),
            texture=self._texture(texture) if texture >= 0 else None,
        )

    def projected_uv(self, geom: int, mesh: Mesh) -> Floats | None:
        """Return texture coordinates for a geom that has none.

        A cube texture is projected from the centre. A 2D texture is projected along Z, or onto each face of a box.
        """
        model, texture = self._model, self.of_geom(geom).texture
        if texture is None:
            return None
        material, kind, vertices = model.geom_matid[geom], int(model.geom_type[geom]), mesh.vertices
        extent = np.maximum(np.abs(vertices).max(axis=0), 1e-9)
        if kind == _Type.mjGEOM_PLANE:
            extent = np.where(model.geom_size[geom] > 0, extent, 1)
        unit = np.ones(3) if model.mat_texuniform[material] else extent
        if texture.ndim == 4:
            return (vertices if kind == _Type.mjGEOM_MESH else vertices / unit).astype(np.float32)
        repeat = model.mat_texrepeat[material]
        if kind == _Type.mjGEOM_MESH or not model.geom_size[geom, :2].any():
            return ((vertices / unit)[:, :2] * repeat * (0.5, -0.5) - 0.5).astype(np.float32)
        facing = np.abs(mesh.normals).argmax(axis=1) if kind == _Type.mjGEOM_BOX else np.full(len(vertices), 2)
        across = np.array([(1, 2), (0, 2), (0, 1)])[facing]
        from_corner = np.take_along_axis(vertices, across, axis=1) * (1, -1) + extent[across]
        return (from_corner / unit[across] * repeat / 2).astype(np.float32)

    def _texture(self, index: int) -> Image:
        if index not in self._textures:
            model = self._model
            shape = int(model.tex_height[index]), int(model.tex_width[index]), int(model.tex_nchannel[index])
            pixels = model.tex_data[model.tex_adr[index] :][: np.prod(shape)].reshape(shape)
            pixels = pixels[..., :3] if shape[2] >= 3 else pixels[..., [0, 0, 0]]
            if model.tex_type[index] != mujoco.mjtTexture.mjTEXTURE_2D:
                # A cube is stored as one face for all, or as six in a column.
                pixels = np.broadcast_to(pixels.reshape(-1, shape[1], shape[1], 3), (6, shape[1], shape[1], 3))
            self._textures[index] = pixels
        return self._textures[index]
