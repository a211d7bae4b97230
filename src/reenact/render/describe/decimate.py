"""Cutting display meshes down to the triangles that show, once for each file."""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.files import staged
from reenact.paths import cache_dir

type Triangles = tuple[Array, NDArray[np.int32]]

_METHOD = 1  # part of the cache's key: raise it when the result changes
_TRIANGLES_PER_ROOT_AREA = 4500  # per metre
_FEWEST = 400


def lighten(spec: mujoco.MjSpec, groups: Sequence[int]) -> None:
    """Swap mesh files for their decimated vertices. Done before compiling, it saves most of that time and memory.

    A mesh that bears a texture, or that a primitive is fitted to, stays whole.
    """
    textured = {material.name for material in spec.materials if any(material.textures)}
    whole = {
        geom.meshname
        for geom in spec.geoms
        if geom.type != mujoco.mjtGeom.mjGEOM_MESH or (geom.material in textured and geom.group in groups)
    }
    for mesh in spec.meshes:
        if mesh.file and mesh.name not in whole and mesh.material not in textured:
            vertices, faces = _cached(Path(mesh.file), np.abs(mesh.scale))
            mesh.file = mesh.content_type = ""
            # MuJoCo turns the faces of a mirrored file inside out by itself, but not those given as numbers.
            mesh.uservert, mesh.userface = (
                vertices.ravel(),
                (faces[:, ::-1] if mesh.scale.prod() < 0 else faces).ravel(),
            )
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def _cached(file: Path, scale: Array) -> Triangles:
    """`file` is named by the hash of its content."""
    key = hashlib.sha256(f"{file.name} {scale.tolist()} {_METHOD}".encode()).hexdigest()
    path = cache_dir() / "meshes" / f"{key}.npz"
    with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile), np.load(path) as saved:
        return saved["vertices"], saved["faces"]
    vertices, faces = _read(file)
    vertices, faces = decimated(vertices * scale, faces)
    vertices = vertices / scale
    # A cache that cannot be written costs only time.
    with suppress(OSError), staged(path) as draft:
        np.savez(draft, vertices=vertices, faces=faces)
    return vertices, faces


def _read(file: Path) -> Triangles:
    """With MuJoCo's own reader, undoing its move of the mesh into its inertial frame."""
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(file), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    model, rotation = spec.compile(), np.empty(9)
    mujoco.mju_quat2Mat(rotation, model.mesh_quat[0])
    return model.mesh_vert @ rotation.reshape(3, 3).T + model.mesh_pos[0], model.mesh_face.copy()


def decimated(vertices: Array, faces: NDArray[np.int32]) -> Triangles:
    """Vertices are in metres."""
    import fast_simplification

    corners = vertices[faces]
    area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum() / 2
    target = max(_FEWEST, int(_TRIANGLES_PER_ROOT_AREA * np.sqrt(area)))
    if len(faces) <= target:
        return vertices, faces
    vertices, faces = fast_simplification.simplify(vertices, faces, target_count=target)
    return vertices, faces.astype(np.int32)
