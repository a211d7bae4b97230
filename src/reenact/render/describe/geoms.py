"""MuJoCo's geoms as shapes."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping

import mujoco
import numpy as np

from reenact.data import Array
from reenact.render.describe import meshes
from reenact.render.describe.materials import UNSET, Materials
from reenact.render.description import Mesh, Shape
from reenact.scenes.geoms import mesh_vertices
from reenact.scenes.look import Surface

SHOWN_GROUPS = (0, 1, 2)
_ENDLESS = 100.0  # half the side of a plane that has no size, in metres
_Type = mujoco.mjtGeom
_ROUND = (_Type.mjGEOM_SPHERE, _Type.mjGEOM_ELLIPSOID, _Type.mjGEOM_CAPSULE, _Type.mjGEOM_CYLINDER)


def floor_of(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int], *, any_look: bool) -> int | None:
    """Return the lowest horizontal plane. Unless `any_look`, it must be infinite, uncoloured and untextured."""
    materials = Materials(model)

    def is_floor(geom: int) -> bool:
        if model.geom_type[geom] != _Type.mjGEOM_PLANE or data.geom_xmat[geom, 8] < 1 - 1e-9:
            return False
        material = materials.of_geom(geom)
        return any_look or (not model.geom_size[geom, :2].any() and material.texture is None and material.rgba == UNSET)

    return min(filter(is_floor, geoms), key=lambda geom: data.geom_xpos[geom, 2], default=None)


def shown_shapes(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    geoms: Iterable[int] | None = None,
    surfaces: Mapping[str, Surface] | None = None,
    apply: Callable[..., Shape] | None = None,
) -> Iterator[tuple[int, Shape, Array]]:
    """Yield the id, shape and pose of each visible geom. `apply` puts a body's entry of `surfaces` on its shapes."""
    materials = Materials(model)
    for geom in np.flatnonzero(np.isin(model.geom_group, SHOWN_GROUPS)).tolist() if geoms is None else geoms:
        if (material := materials.of_geom(geom)).rgba[3] <= 0:
            continue
        body, name = model.body(model.geom_bodyid[geom]), model.geom(geom).name or f"geom_{geom}"
        surface = (surfaces or {}).get(body.name)
        is_textured = material.texture is not None and material.texture.ndim == 3
        mesh = _mesh(model, geom, textured=is_textured or bool(surface and surface.texture))
        if mesh.uv is None and not (surface and surface.texture):
            mesh = dataclasses.replace(mesh, uv=materials.projected_uv(geom, mesh))
        shape = Shape(name=name, mesh=mesh, material=material, moves=bool(body.weldid[0] != 0))
        if surface and apply:
            shape = apply(shape, surface, is_round=int(model.geom_type[geom]) in _ROUND)
        yield geom, shape, geom_poses(data, np.array([geom]))[0]


def geom_poses(data: mujoco.MjData, geoms: np.ndarray) -> Array:
    poses = np.tile(np.eye(4), (len(geoms), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = data.geom_xmat[geoms].reshape(-1, 3, 3), data.geom_xpos[geoms]
    return poses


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
    return meshes.shaded(mesh_vertices(model, geom), model.mesh_face[faces], uv)
