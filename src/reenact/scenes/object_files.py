"""An object's mesh or URDF, read into triangles."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trimesh

from reenact.errors import InputError
from reenact.robots import SUFFIXES, Urdf, is_urdf

MAX_BYTES = 256 << 20


@dataclass(frozen=True)
class ObjectShapes:
    surface: Any
    parts: list[Any] = field(default_factory=list)
    """A URDF's own collision shapes."""
    mass: float | None = None


def read_shapes(path: Path) -> ObjectShapes:
    try:
        if not is_urdf(_checked(path, ".urdf")):
            return ObjectShapes(_read_mesh(path))
        visual, collision, mass = Urdf(path).rigid_link(_read_mesh)
        return ObjectShapes(trimesh.util.concatenate(visual or collision), collision, mass)
    except InputError:
        raise
    except Exception as error:  # Each format's parser has errors of its own, with no common base.
        raise InputError(f"Cannot read the object {path}: {error}. Export it again.") from error


def _checked(path: Path, *more: str) -> Path:
    if not path.is_file():
        raise InputError(f"The object {path} does not exist. Check the path.")
    if path.suffix.lower() not in (*SUFFIXES, *more):
        raise InputError(f"{path} is not a kind of object that is read. Convert it to one of {', '.join(SUFFIXES)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for an object. Decimate it.")
    return path


def _read_mesh(path: Path) -> Any:
    mesh = trimesh.load_scene(_checked(path)).to_mesh()
    if not len(mesh.faces):
        raise InputError(f"The mesh {path} has no surface. Export it again.")
    return mesh
