"""Swapping a scene's mesh files for lighter meshes."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import rotate
from reenact.render.describe.decimate import Triangles, cached, decimated
from reenact.render.describe.geoms import SHOWN_GROUPS

TOLERANCE = 0.0015  # metres


def lighten(spec: mujoco.MjSpec, whole_bodies: Collection[str] = ()) -> None:
    """Swap mesh files for their decimated vertices. Done before compiling, it saves most of that time and memory.

    A mesh that bears a texture, or that a primitive is fitted to, stays whole.
    """
    textured = {material.name for material in spec.materials if any(material.textures)}
    whole = {
        geom.meshname
        for geom in spec.geoms
        if geom.type != mujoco.mjtGeom.mjGEOM_MESH
        or (geom.material in textured and geom.group in SHOWN_GROUPS)
        or geom.parent.name in whole_bodies
    }
    for mesh in spec.meshes:
        if mesh.file and mesh.name not in whole and mesh.material not in textured:
            file, scale = Path(mesh.file), np.abs(mesh.scale)
            # The file's name is the hash of its content.
            vertices, faces = cached(f"{file.name} {scale} {TOLERANCE}".encode(), partial(_light, file, scale))
            mesh.file = mesh.content_type = ""
            mesh.uservert, mesh.userface = vertices.ravel(), faces.ravel()
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def _light(file: Path, scale: Array) -> Triangles:
    vertices, faces = _read(file)
    vertices, faces = decimated(vertices * scale, faces, TOLERANCE)
    return vertices / scale, faces


def _read(file: Path) -> Triangles:
    """Read a mesh with MuJoCo, and undo MuJoCo's transform into the mesh's inertial frame."""
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(file), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    model = spec.compile()
    # MuJoCo would keep every whole mesh in memory.
    mujoco.mj_clearCache(mujoco.mj_getCache())
    return rotate(model.mesh_quat[0], model.mesh_vert) + model.mesh_pos[0], model.mesh_face.copy()
