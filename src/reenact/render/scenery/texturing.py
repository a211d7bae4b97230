"""Applying a look's surfaces to shapes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reenact.assets.blobs import locate
from reenact.render.description import Image, Material, Mesh, Shape
from reenact.robots.pictures import read_picture
from reenact.scenes.look import Surface
from reenact.scenes.textures import TEXTURES, procedural_texture

# For faces towards +X, -X, +Y, -Y, +Z and -Z: the directions of a picture's right and its bottom, seen from outside.
_RIGHT = np.array([(0, 1, 0), (0, -1, 0), (-1, 0, 0), (1, 0, 0), (1, 0, 0), (1, 0, 0)])
_DOWN = np.array([(0, 0, -1)] * 4 + [(0, -1, 0), (0, 1, 0)])


class Texturer:
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._folders, self._pictures = folders, dict[str, Image]()

    def apply(self, shape: Shape, surface: Surface, *, is_round: bool = False) -> Shape:
        """Return `shape` with `surface`. A texture wraps around Z if `is_round`, and is box-projected otherwise."""
        old, name = shape.material, surface.texture
        rgba = surface.rgba or ((1.0, 1.0, 1.0, old.rgba[3]) if name else old.rgba)
        gloss = surface.shininess if surface.shininess is not None else 0.2 if name else None
        material = replace(old, rgba=rgba) if gloss is None else Material(rgba=rgba, specular=gloss, shininess=gloss)
        if not name:
            return replace(shape, material=replace(material, texture=old.texture))
        if surface.file and name not in self._pictures:
            self._pictures[name] = np.asarray(read_picture(locate(name, self._folders)))
        picture = self._pictures[name] if surface.file else procedural_texture(name)
        mesh, width = shape.mesh, surface.texture_m or (None if surface.file else TEXTURES[name].metres)
        if surface.texture_m or mesh.uv is None or mesh.uv.shape[1] != 2:
            mesh = _laid(mesh, width and (width, width * picture.shape[0] / picture.shape[1]), is_round)
        return replace(shape, mesh=mesh, material=replace(material, texture=picture))


def _laid(mesh: Mesh, repeat: tuple[float, float] | float | None, is_round: bool) -> Mesh:
    corners, facing = mesh.vertices[mesh.faces].astype(float), mesh.normals[mesh.faces].sum(axis=1)
    axis = np.abs(facing).argmax(axis=1)
    side = 2 * axis + (facing[np.arange(len(axis)), axis] < 0)
    axes = np.stack([_RIGHT[side], _DOWN[side]], axis=-1)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    spans = np.maximum((high - low) @ np.abs(axes), 1e-9)[:, None]
    uv = corners @ axes / repeat if repeat else (corners - (low + high) / 2) @ axes / spans + 0.5
    if is_round:
        middle = np.arctan2(*corners.mean(axis=1)[:, 1::-1].T)[:, None]
        turn = middle + np.angle(np.exp(1j * (np.arctan2(corners[..., 1], corners[..., 0]) - middle)))
        turn = np.where(corners[..., :2].any(axis=-1), turn, middle) / (2 * np.pi) + 0.5
        width, height = np.broadcast_to(repeat or (np.inf, high[2] - low[2]), 2)
        wrapped = np.dstack([turn * max(1, round(2 * np.pi * high[0] / width)), (high[2] - corners[..., 2]) / height])
        uv = np.where((np.ptp(corners[..., 2], axis=1) > 0)[:, None, None], wrapped, uv)
    index = mesh.faces.ravel()
    faces = np.arange(len(index), dtype=np.int32).reshape(-1, 3)
    return Mesh(mesh.vertices[index], mesh.normals[index], faces, uv.reshape(-1, 2).astype(np.float32))
