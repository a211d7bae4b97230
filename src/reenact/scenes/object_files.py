"""An object's mesh or URDF, read into triangles."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from reenact.errors import InputError
from reenact.robots.meshes import SUFFIXES
from reenact.robots.urdf import find_mesh

MAX_BYTES = 256 << 20


@dataclass(frozen=True)
class ObjectShapes:
    surface: Any
    parts: list[Any] = field(default_factory=list)
    """A URDF's own collision shapes."""
    mass: float | None = None


def read_shapes(path: Path) -> ObjectShapes:
    try:
        return _read_urdf(path) if _checked(path, ".urdf").suffix.lower() == ".urdf" else ObjectShapes(_read_mesh(path))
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


def _read_urdf(path: Path) -> ObjectShapes:
    links = [link for link in ET.parse(path).findall("link") if link.find("*/geometry") is not None]
    if len(links) != 1:
        raise InputError(f"{path} has {len(links)} links with a shape, and an object is one rigid link. Merge them.")
    visual, collision = ([_shape(each, path) for each in links[0].findall(kind)] for kind in ("visual", "collision"))
    mass = links[0].find("inertial/mass")
    surface = trimesh.util.concatenate(visual or collision)
    return ObjectShapes(surface, collision, None if mass is None else float(mass.attrib["value"]))


def _shape(element: ET.Element, urdf: Path) -> Any:
    def numbers(node: ET.Element | None, key: str, default: str = "") -> Any:
        return np.array((default if node is None else node.get(key, default)).split(), float)

    (geometry,), origin = element.findall("geometry/*"), element.find("origin")
    match geometry.tag:
        case "mesh":
            mesh = _read_mesh(find_mesh(geometry.attrib["filename"], urdf))
            mesh.apply_scale(numbers(geometry, "scale", "1 1 1"))
        case "box":
            mesh = trimesh.creation.box(numbers(geometry, "size"))
        case "cylinder":
            mesh = trimesh.creation.cylinder(float(geometry.attrib["radius"]), float(geometry.attrib["length"]))
        case "sphere":
            mesh = trimesh.creation.icosphere(radius=float(geometry.attrib["radius"]))
        case _:
            raise InputError(f"{urdf}: <{geometry.tag}> is no shape of URDF. Use a mesh, box, cylinder or sphere.")
    angles, shift = numbers(origin, "rpy", "0 0 0"), numbers(origin, "xyz", "0 0 0")
    return mesh.apply_transform(trimesh.transformations.compose_matrix(angles=angles, translate=shift))
