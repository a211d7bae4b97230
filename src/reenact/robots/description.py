"""Reading a robot's description into an `MjSpec`."""

import contextlib
import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco

from reenact.errors import InputError
from reenact.robots.specs import mujoco_refuses
from reenact.robots.urdf import Shapes, Urdf, is_urdf


def read_description(path: Path, shapes: Shapes = "both") -> mujoco.MjSpec:
    """The MJCF or URDF at `path`, with every mesh and texture named and given by its absolute path."""
    if not path.is_file():
        raise InputError(f"The robot's model {path} does not exist. Correct `model` in the robot's YAML file.")
    if is_urdf(path):
        return Urdf(path).spec(shapes)
    try:
        spec = mujoco.MjSpec.from_file(str(path))
    except ValueError as error:
        raise mujoco_refuses(str(path), error) from error
    for elements, folder in ((spec.meshes, spec.meshdir), (spec.textures, spec.texturedir)):
        for element in elements:
            if element.file:
                element.name = element.name or Path(element.file).stem
                element.file = str(path.absolute().parent / folder / element.file)
    spec.meshdir = spec.texturedir = ""
    _add_missing_materials(spec, path)
    return spec


def _add_missing_materials(spec: mujoco.MjSpec, path: Path) -> None:
    """A default may name a material that does not exist, as the T1's does. MuJoCo minds only in a saved model."""
    with contextlib.suppress(ET.ParseError):  # MuJoCo's parser is the more lenient.
        for default in ET.parse(path).iterfind(".//default/geom[@material]"):
            if (name := default.attrib["material"]) and not spec.material(name):
                spec.add_material(name=name)
