"""Materials as physically based renderers take them: linear colours, a roughness, and flat textures."""

import numpy as np
from numpy.typing import ArrayLike

from reenact.data.colour import srgb_from_linear
from reenact.render.description import Floats, Image, Material, Mesh, Shape

# For the faces +X, -X, +Y, -Y, +Z, -Z of an OpenGL cube map: the directions in which u and v grow.
_CUBE_U = np.array([(0, 0, -1), (0, 0, 1), (1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)])
_CUBE_V = np.array([(0, -1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (0, -1, 0), (0, -1, 0)])
_KNEE = 0.55
MATTE = 0.35
"""A surface with no more `specular` than this may be rendered as purely diffuse."""


def linear(srgb: ArrayLike) -> Floats:
    value = np.clip(np.asarray(srgb, np.float32), 0, 1)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4).astype(np.float32)


def develop(light: Floats) -> Image:
    """Tone-map linear light to sRGB. Highlights roll off above a knee, so white surfaces keep their shading."""
    light = np.maximum(light, 0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(np.maximum(light - _KNEE, 0) / (1 - _KNEE))
    return np.rint(255 * srgb_from_linear(light)).astype("u1")


def roughness(material: Material) -> float:
    return float(np.clip(0.62 - 0.5 * material.shininess, 0.12, 1))


def flat_image(texture: Image) -> Image:
    """Return a 2D texture (H, W, 3). A cube's faces are stacked in a column, or reduced to one if identical."""
    if texture.ndim == 3:
        return texture
    return texture[0] if _is_one_face(texture) else texture.reshape(-1, *texture.shape[2:])


def flat_mesh(shape: Shape, mesh: Mesh) -> Mesh:
    """Return `mesh` with coordinates into the shape's `flat_image`. Each triangle uses the nearest cube face."""
    texture = shape.material.texture
    if texture is None or mesh.uv is None:
        return Mesh(mesh.vertices, mesh.normals, mesh.faces)
    if texture.ndim == 3:
        return mesh
    facing = mesh.normals[mesh.faces].sum(axis=1)
    axis = np.abs(facing).argmax(axis=1)
    face = (2 * axis + (facing[np.arange(len(axis)), axis] < 0)).repeat(3)
    corners = mesh.faces.ravel()
    place = (mesh.uv / np.maximum(np.abs(mesh.uv).max(axis=0), 1e-9))[corners]
    u, v = (0.5 + 0.499 * (place * along[face]).sum(axis=1) for along in (_CUBE_U, _CUBE_V))
    uv = np.column_stack([u, v if _is_one_face(texture) else (face + v) / 6]).astype(np.float32)
    faces = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    return Mesh(mesh.vertices[corners], mesh.normals[corners], faces, uv)


def _is_one_face(cube: Image) -> bool:
    return cube.strides[0] == 0
