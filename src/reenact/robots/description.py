"""Finding a robot's model, and reading it into an `MjSpec`."""

import contextlib
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import mujoco

from reenact.assets import resolve
from reenact.assets.menagerie import MENAGERIE, menagerie_model
from reenact.errors import InputError
from reenact.robots.couplings import add_couplings
from reenact.robots.mjcf_limits import check_mjcf_size
from reenact.robots.scene_file import copy_pairs, scene_beside
from reenact.robots.specs import HIDDEN_GROUP, parsing
from reenact.robots.urdf import Shapes, Urdf, exclude_neighbours, is_urdf
from reenact.robots.urdf_limits import Rating
from reenact.robots.xacro import expand_xacro

MODEL_SUFFIXES = (".urdf", ".xacro", ".xml", ".mjcf")
_QPOS_SIZES = {mujoco.mjtJoint.mjJNT_FREE: 7, mujoco.mjtJoint.mjJNT_BALL: 4}


class Description(NamedTuple):
    spec: mujoco.MjSpec
    home: dict[str, float]
    """The joints' positions in the keyframe `home`, or else in the first one."""
    notes: list[str]
    ratings: dict[str, Rating]
    """The controller limits of each joint of a URDF."""
    timestep: float | None = None
    """The model's time step in seconds; None for a URDF."""
    lift: float = 0.0
    """The metres by which the root link was raised."""


def locate_model(reference: str, beside: Path) -> Path:
    """Return the file of a model given as a path relative to `beside`, `asset:NAME/path` or `menagerie:NAME`."""
    return menagerie_model(reference) if reference.startswith(MENAGERIE) else resolve(reference, beside)


def is_mjcf(model: Path) -> bool:
    return not is_urdf(model) and model.suffix.lower() != ".xacro"


def read_model(path: Path, shapes: Shapes = "both", xacro_args: Mapping[str, object] | None = None) -> Description:
    """Read an MJCF, URDF or xacro file. Every mesh and texture gets a name and an absolute path."""
    if not path.is_file():
        raise InputError(f"The robot's model {path} does not exist. Check --robot, or `model` in its YAML file.")
    if is_mjcf(path):
        return _describe_mjcf(path)
    urdf = Urdf(path, expand_xacro(path, xacro_args or {}))
    spec = urdf.spec(shapes)
    exclude_neighbours(spec)
    add_couplings(spec, urdf.mimics)
    return Description(spec, {}, urdf.notes + _notes_on_masses(spec), urdf.ratings)


def _describe_mjcf(path: Path) -> Description:
    check_mjcf_size(path)
    spec, notes = read_mjcf(path), []
    if not spec.option.timestep >= 0:
        raise InputError(f"{path}: its timestep is {spec.option.timestep:g}. Give it in seconds.")
    for joint in spec.joints:  # Arms are identified by their links' names, which are optional in MJCF.
        if joint.name and not joint.parent.name and not spec.body(name := f"{joint.name}_link"):
            joint.parent.name = name
    _hide_collision_geoms(spec)
    home = _take_home(spec)
    if spec.joints and spec.joints[0].type == mujoco.mjtJoint.mjJNT_FREE and (file := scene_beside(path)):
        check_mjcf_size(file)
        scene = read_mjcf(file)
        home = home or {name: value for name, value in _take_home(scene).items() if spec.joint(name)}
        if count := copy_pairs(scene, spec):
            notes.append(f"{count} contact pairs are taken from {file.name}, beside the robot's model.")
    return Description(spec, home, notes, {}, spec.option.timestep)


def _hide_collision_geoms(spec: mujoco.MjSpec) -> None:
    """Hide a link's collision geoms if the link has visual-only meshes in another geom group."""
    low, high = spec.compiler.inertiagrouprange
    for body in spec.bodies[1:]:
        shown = [geom for geom in body.geoms if geom.group < HIDDEN_GROUP and geom.rgba[3] > 0]
        solid = [geom for geom in shown if geom.contype or geom.conaffinity]
        visual_groups = {geom.group for geom in shown if geom.meshname and not (geom.contype or geom.conaffinity)}
        for geom in solid:
            # A geom's group also decides whether it counts towards the link's inertia.
            keeps_inertia = (low <= geom.group <= high) == (low <= HIDDEN_GROUP <= high)
            if visual_groups and geom.group not in visual_groups and keeps_inertia:
                geom.group = HIDDEN_GROUP


def _notes_on_masses(spec: mujoco.MjSpec) -> list[str]:
    def moves(body: mujoco.MjsBody) -> bool:
        return body.name != "world" and bool(body.joints or moves(body.parent))

    solid = [body for body in spec.bodies if any(geom.contype for geom in body.geoms)]
    if not (links := [body.name for body in solid if not body.explicitinertial and moves(body)]):
        return []
    listed = ", ".join(links[:3]) + f" and {len(links) - 3} more" * (len(links) > 3)
    return [f"The URDF gives no mass for {listed}. In physics, their shapes weigh as much as water."]


def _take_home(spec: mujoco.MjSpec) -> dict[str, float]:
    """Return the home pose from the keyframes, and delete them, as they would not fit a scene with more bodies."""
    key, home, place = spec.key("home") or next(iter(spec.keys), None), {}, 0
    qpos = list(key.qpos) if key else []
    for joint in spec.joints:
        if joint.type not in _QPOS_SIZES and place < len(qpos):
            home[joint.name] = qpos[place]
        place += _QPOS_SIZES.get(joint.type, 1)
    for key in spec.keys:
        spec.delete(key)
    return home


def read_mjcf(path: Path) -> mujoco.MjSpec:
    with parsing(str(path)):
        spec = mujoco.MjSpec.from_file(str(path.absolute()))
    for elements, folder in ((spec.meshes, spec.meshdir), (spec.textures, spec.texturedir)):
        for element in elements:
            if element.file:
                element.name = element.name or Path(element.file).stem
                element.file = str(path.absolute().parent / folder / element.file)
    spec.meshdir = spec.texturedir = ""
    _add_missing_materials(spec, path)
    return spec


def _add_missing_materials(spec: mujoco.MjSpec, path: Path) -> None:
    """Add the materials that a default names but that do not exist, as in the T1. MuJoCo rejects them once saved."""
    with contextlib.suppress(ET.ParseError):  # MuJoCo's parser is more lenient than Python's.
        for default in ET.parse(path).iterfind(".//default/geom[@material]"):
            if (name := default.attrib["material"]) and not spec.material(name):
                spec.add_material(name=name)
