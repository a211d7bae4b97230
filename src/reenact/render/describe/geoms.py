"""MuJoCo's geoms as shapes."""

import dataclasses

import mujoco
import numpy as np

from reenact.render.describe import meshes
from reenact.render.describe.materials import UNSET, Materials
from reenact.render.description import Mesh, Shape

_ENDLESS = 100.0  # half the side of a plane that has no size, in metres
_Type = mujoco.mjtGeom


def is_ground(model: mujoco.MjModel, data: mujoco.MjData, materials: Materials, geom: int) -> bool:
    """Whether this is an endless, level, fixed plane that was given no look."""
    is_endless = model.geom_type[geom] == _Type.mjGEOM_PLANE and not model.geom_size[geom, :2].any()
    material = materials.of_geom(geom)
    is_plain = material.texture is None and material.rgba == UNSET
    return bool(is_endless and is_plain and data.geom_xmat[geom, 8] > 1 - 1e-9)


def geom_shape(model: mujoco.MjModel, materials: Materials, geom: int) -> Shape:
    material, body = materials.of_geom(geom), model.geom_bodyid[geom]
    mesh = _mesh(model, geom, textured=material.texture is not None and material.texture.ndim == 3)
    if mesh.uv is None:
        mesh = dataclasses.replace(mesh, uv=materials.projected_uv(geom, mesh))
    name = model.geom(geom).name or f"geom_{geom}"
    return Shape(name=name, mesh=mesh, material=material, moves=bool(model.body_weldid[body] != 0))


def _mesh(model: mujoco.MjModel, geom: int, *, textured: bool) -> Mesh:
    size, index = model.geom_size[geom], model.geom_dataid[geom]
    match _Type(model.geom_type[geom]):
        case _Type.mjGEOM_PLANE:
            x, y = np.outer(np.where(size[:2] > 0, size[:2], _ENDLESS), (-1, 1))
            return meshes.sheet(x, y)
        case _Type.mjGEOM_HFIELD:
            field = model.hfield(index)
            rows, columns = field.data.shape
            x, y = np.linspace(-1, 1, columns) * field.size[0], np.linspace(-1, 1, rows) * field.size[1]
            # A skirt down to the base: one more row and column on each side, straight below the edge.
            heights = np.pad(field.data * field.size[2], 1, constant_values=-field.size[3])
            return meshes.sheet(np.pad(x, 1, "edge"), np.pad(y, 1, "edge"), heights)
        case _Type.mjGEOM_SPHERE:
            return meshes.ellipsoid(size[0])
        case _Type.mjGEOM_ELLIPSOID:
            return meshes.ellipsoid(size)
        case _Type.mjGEOM_CAPSULE:
            return meshes.capsule(size[0], size[1])
        case _Type.mjGEOM_CYLINDER:
            return meshes.cylinder(size[0], size[1])
        case _Type.mjGEOM_BOX:
            return meshes.box(size)
    faces = slice(model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index])
    uv = None
    if textured and model.mesh_texcoordadr[index] >= 0:
        uv = model.mesh_texcoord[model.mesh_texcoordadr[index] + model.mesh_facetexcoord[faces].ravel()]
    vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
    return meshes.shaded(vertices, model.mesh_face[faces], uv)
