"""The links of an object's URDF, with their shapes, masses and joints."""

import xml.etree.ElementTree as ET
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reenact.data import Array


@dataclass(frozen=True)
class UrdfJoint:
    name: str
    kind: str
    """The URDF joint type, or `mimic` for a joint that follows another."""
    parent: str
    parent_from_link: Array
    """(4, 4) with the joint at 0."""
    axis: Array
    range: tuple[float, float] | None
    damping: float
    friction: float


@dataclass(frozen=True)
class UrdfLink:
    visual: list[Any]
    collision: list[Any]
    """`visual` and `collision` are trimesh meshes in the link's frame, with their textures."""
    mass: float | None
    joint: UrdfJoint | None


def read_links(robot: ET.Element, mesh_of: Callable[[ET.Element], Any]) -> dict[str, UrdfLink]:
    """Return the links by name, after `state_ranges(robot)`. `mesh_of` reads a <visual> or a <collision>."""
    joints = {_text(joint, "child", "link"): _joint(joint) for joint in robot.findall("joint")}
    links = {}
    for link in robot.findall("link"):
        visual, collision = ([mesh_of(each) for each in link.findall(tag)] for tag in ("visual", "collision"))
        name, mass = link.get("name", ""), _text(link, "inertial/mass", "value")
        links[name] = UrdfLink(visual, collision, float(mass) if mass else None, joints.get(name))
    return links


def origin_of(element: ET.Element) -> Array:
    """Return the <origin> of a shape or a joint as a transform (4, 4)."""
    from trimesh.transformations import compose_matrix

    angles, shift = (np.array(_text(element, "origin", key, "0 0 0").split(), float) for key in ("rpy", "xyz"))
    return np.asarray(compose_matrix(angles=angles, translate=shift))


def _joint(joint: ET.Element) -> UrdfJoint:
    kind, lower, upper = joint.get("type", ""), _text(joint, "limit", "lower"), _text(joint, "limit", "upper")
    return UrdfJoint(
        name=joint.get("name", ""),
        kind="mimic" if kind != "fixed" and joint.find("mimic") is not None else kind,
        parent=_text(joint, "parent", "link"),
        parent_from_link=origin_of(joint),
        axis=np.array(_text(joint, "axis", "xyz", "1 0 0").split(), float),
        range=(float(lower), float(upper)) if lower else None,
        damping=float(_text(joint, "dynamics", "damping", "0")),
        friction=float(_text(joint, "dynamics", "friction", "0")),
    )


def _text(parent: ET.Element, path: str, key: str, default: str = "") -> str:
    return next((element.get(key) for element in parent.findall(path)), None) or default
