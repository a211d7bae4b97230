"""An object's mesh, URDF or MJCF, read into triangles."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from reenact.data import Array
from reenact.errors import InputError
from reenact.robots import SUFFIXES, Urdf, is_urdf
from reenact.robots.urdf_links import UrdfJoint, UrdfLink

MAX_BYTES = 256 << 20
MJCF_SUFFIXES = (".xml", ".mjcf")
_MOVING = ("revolute", "continuous", "prismatic")


@dataclass(frozen=True)
class ObjectShapes:
    """One rigid body of an object, in its own frame."""

    surface: Any
    parts: list[Any] = field(default_factory=list)
    """A URDF's own collision shapes."""
    mass: float | None = None
    name: str = ""
    joint: UrdfJoint | None = None
    """The joint that connects this body to an earlier one."""
    radius: float | None = None
    """The radius, if the body is a sphere about its origin. A mesh would not roll like one."""
    friction: float | None = None


def read_shapes(path: Path) -> list[ObjectShapes]:
    """Return the object's root body, and then the bodies that hinges and slides connect to it."""
    try:
        if is_urdf(_checked(path, ".urdf", *MJCF_SUFFIXES)):
            return _bodies(path, Urdf(path).links(_read_mesh))
        return _of_mjcf(path) if path.suffix.lower() in MJCF_SUFFIXES else [ObjectShapes(_read_mesh(path))]
    except InputError:
        raise
    except Exception as error:  # Each format's parser has errors of its own, with no common base.
        raise InputError(f"Cannot read the object {path}: {error}. Export it again.") from error


def _of_mjcf(path: Path) -> list[ObjectShapes]:
    from reenact.scenes.object_mjcf import mjcf_links

    links, radius, friction = mjcf_links(path)
    first, *others = _bodies(path, links)
    return [replace(first, radius=radius, friction=friction), *others]


def _bodies(path: Path, links: dict[str, UrdfLink]) -> list[ObjectShapes]:
    """Merge links across fixed joints, and drop the empty links above the object that only make it movable."""
    children: dict[str, list[tuple[str, UrdfJoint]]] = {name: [] for name in links}
    for name, link in links.items():
        if link.joint and link.joint.parent in links:
            children[link.joint.parent].append((name, link.joint))

    def shaped(name: str) -> set[str]:
        """Return the links with shapes in the subtree of `name`."""
        own = {name} if links[name].visual or links[name].collision else set()
        return own.union(*(shaped(child) for child, _ in children[name]))

    wanted = {name for name, link in links.items() if link.visual or link.collision}
    if not wanted:
        raise InputError(f"{path} has no link with a shape. Give the object a <visual> or a <collision>.")
    root = next((name for name, link in links.items() if not link.joint and shaped(name) == wanted), None)
    if root is None:
        raise InputError(f"{path}: its links with shapes are not one tree. Join them by joints.")
    while lower := [child for child, _ in children[root] if shaped(child) == wanted]:
        root = lower[0]

    def body(top: str, joint: UrdfJoint | None) -> list[ObjectShapes]:
        members: list[tuple[str, Array]] = [(top, np.eye(4))]
        hanging: list[ObjectShapes] = []
        visual, collision = list[Any](), list[Any]()
        for name, top_from_link in members:  # The list grows.
            visual += [
                each.copy().apply_transform(top_from_link) for each in links[name].visual or links[name].collision
            ]
            collision += [each.copy().apply_transform(top_from_link) for each in links[name].collision]
            for child, own in children[name]:
                if own.kind == "fixed":
                    members.append((child, top_from_link @ own.parent_from_link))
                elif shaped(child):
                    if own.kind not in _MOVING:
                        raise InputError(
                            f"{path}: {own.name} is a {own.kind} joint. Make it {', '.join(_MOVING)} or fixed."
                        )
                    hanging += body(
                        child, replace(own, parent=top, parent_from_link=top_from_link @ own.parent_from_link)
                    )
        if not visual:
            raise InputError(f"{path}: the link {top} joins moving parts, but has no shape. Give it one.")
        mass = sum(links[name].mass or 0 for name, _ in members) or None
        return [ObjectShapes(trimesh.util.concatenate(visual), collision, mass, top, joint), *hanging]

    return body(root, None)


def _checked(path: Path, *more: str) -> Path:
    if not path.is_file():
        raise InputError(f"The object {path} does not exist. Check the path.")
    if path.suffix.lower() not in (*SUFFIXES, *more):
        raise InputError(f"{path} is not in a supported object format. Convert it to one of {', '.join(SUFFIXES)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for an object. Decimate it.")
    return path


def _read_mesh(path: Path) -> Any:
    mesh = trimesh.load_scene(_checked(path)).to_mesh()
    if not len(mesh.faces):
        raise InputError(f"The mesh {path} has no surface. Export it again.")
    return mesh
