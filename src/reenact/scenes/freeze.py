"""Turning a spec into a `Scene`: MJCF text that names its files by hash."""

import struct
from collections.abc import Mapping
from pathlib import Path

import mujoco

from reenact.assets.blobs import blob_dir, intern, withheld_by
from reenact.errors import InputError
from reenact.robots import CameraConfig, decoration, mujoco_errors
from reenact.scenes.scene import Scene

_CONTENT_TYPES = {".stl": "model/stl", ".obj": "model/obj", ".png": "image/png"}
_CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
_FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
_TETRAHEDRON = {
    ".stl": struct.pack("<80xI", 4)
    + b"".join(struct.pack("<12x9f2x", *(x for corner in face for x in _CORNERS[corner])) for face in _FACES),
    ".obj": "".join(
        [*(f"v {x} {y} {z}\n" for x, y, z in _CORNERS), *(f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in _FACES)]
    ).encode(),
}


def freeze(spec: mujoco.MjSpec, base: str | None, follow: Mapping[str, CameraConfig], where: str) -> Scene:
    """Return the scene of a spec whose files have absolute paths. This modifies `spec`."""
    withheld, files = {}, set()
    for element in (*spec.meshes, *spec.textures):
        if element.file:
            path = Path(element.file)
            if not path.is_file():
                raise InputError(
                    f"{path} does not exist. Put it there, or correct its path in the robot's model or in {where}."
                )
            element.file = intern(path)
            # MuJoCo sets content_type only for a file that is not in its cache, which would make the text vary.
            element.content_type = element.content_type or _CONTENT_TYPES.get(path.suffix.lower(), "")
            files.add(element.file)
            if asset := withheld_by(path):
                withheld[element.file] = asset

    # MuJoCo compiles a spec to write it, and display meshes are nearly all of that time. The text holds nothing of
    # their shape, so a tetrahedron stands in for each.
    unused = {mesh.name for mesh in decoration(spec)[1]}
    real = {element.file for element in (*spec.textures, *(m for m in spec.meshes if m.name not in unused))}
    spec.assets = {
        name: (name not in real and _TETRAHEDRON.get(Path(name).suffix)) or (blob_dir() / name).read_bytes()
        for name in files
    }
    with mujoco_errors(where):
        mjcf = spec.to_xml()
    cameras = (*follow, *(camera.name for camera in spec.cameras if camera.name))
    return Scene(
        mjcf=mjcf, base=base, files=tuple(sorted(files)), withheld=withheld, cameras=cameras, follow=dict(follow)
    )
