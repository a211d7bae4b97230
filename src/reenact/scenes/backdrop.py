"""A room from an MJCF, glTF or USD file, as MJCF that names its files by hash."""

import math
import tempfile
from pathlib import Path

import mujoco

from reenact.errors import InputError, require
from reenact.geometry.rotations import about_axis
from reenact.robots import read_mjcf
from reenact.robots.meshes import Part, add_display_part, display_parts, write_parts
from reenact.scenes.freeze import freeze
from reenact.scenes.look import ROOMS
from reenact.scenes.scene import Scene

MJCF, GLTF, USD = (".xml", ".mjcf"), (".glb", ".gltf"), (".usd", ".usda", ".usdc", ".usdz")
MAX_BYTES = 512 << 20
Z_UP_FROM_GLTF = about_axis(0, math.pi / 2)


def read_backdrop(path: Path, where: str) -> Scene:
    suffix = path.suffix.lower()
    if suffix not in (*MJCF, *GLTF, *USD):
        raise InputError(f"{where}: the backdrop {path.name!r} is not {', '.join(ROOMS)}, or an MJCF, GLB or USD file.")
    if not path.is_file():
        raise InputError(f"{where}: the backdrop {path} does not exist. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a backdrop. Decimate it.")
    if suffix in MJCF:
        return freeze(read_mjcf(path), None, {}, str(path))
    if suffix in GLTF:
        return _of_parts(display_parts(path), path, quat=Z_UP_FROM_GLTF)
    require("A backdrop in USD", "usd", "pxr")
    from reenact.scenes.usd_meshes import read_usd

    with tempfile.TemporaryDirectory() as folder:
        return _of_parts(write_parts(read_usd(path), Path(folder), path), path)


def _of_parts(parts: list[Part], path: Path, **pose: object) -> Scene:
    spec = mujoco.MjSpec()
    body = spec.worldbody.add_body(name="backdrop", **pose)
    for number, part in enumerate(parts):
        add_display_part(spec, body, part, f"part_{number}")
    return freeze(spec, None, {}, str(path))
