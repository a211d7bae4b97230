"""Reading a URDF. MuJoCo parses it, once its meshes are found and readable."""

import copy
import xml.etree.ElementTree as ET
from itertools import combinations
from pathlib import Path
from typing import Literal

import mujoco

from reenact.errors import InputError
from reenact.robots.meshes import Part, collision_part, display_parts
from reenact.robots.specs import mujoco_refuses

type Shapes = Literal["both", "visual", "collision"]

_HIDDEN_GROUP = 3
# Links stay as they are named, and one with no inertia, or an impossible one, still compiles.
_COMPILER = {
    "discardvisual": "false",
    "fusestatic": "false",
    "balanceinertia": "true",
    "boundmass": "0.001",
    "boundinertia": "1e-8",
}


def is_urdf(path: Path) -> bool:
    return path.suffix.lower() == ".urdf"


def read_urdf(path: Path, shapes: Shapes = "both") -> mujoco.MjSpec:
    """Its root is fixed, unless it has a floating joint. Mimic joints become joints of their own."""
    try:
        robot = ET.parse(path).getroot()
    except (ET.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}. Correct it, or export it again.") from error
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(f"{path} still has xacro macros. Expand them first: xacro FILE > robot.urdf")
    for extension in robot.findall("mujoco"):
        robot.remove(extension)
    ET.SubElement(ET.SubElement(robot, "mujoco"), "compiler", _COMPILER)
    for joint in robot.findall("joint"):
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)
    files: dict[Path, str] = {}
    for link in robot.findall("link"):
        _rewrite_shapes(link, shapes, path, files)
    try:
        spec = mujoco.MjSpec.from_string(ET.tostring(robot, encoding="unicode"))
    except ValueError as error:
        raise mujoco_refuses(str(path), error) from error
    paths = {name: file for file, name in files.items()}
    for mesh in spec.meshes:
        mesh.file = str(paths[mesh.file])
    for geom in spec.geoms:
        if geom.contype:
            geom.group = _HIDDEN_GROUP
    return spec


def exclude_neighbours(spec: mujoco.MjSpec) -> None:
    """Let links at most two joints apart overlap: their convex hulls do, and a URDF cannot say so."""
    joints_above: dict[str, frozenset[str]] = {"world": frozenset()}
    pending = list(spec.worldbody.bodies)
    while pending:
        body = pending.pop()
        joints_above[body.name] = joints_above[body.parent.name] | ({body.name} if body.joints else set())
        pending += body.bodies
    solid = dict.fromkeys(geom.parent.name for geom in spec.geoms if geom.contype and geom.parent.name != "world")
    for a, b in combinations(solid, 2):
        if 0 < len(joints_above[a] ^ joints_above[b]) <= 2:
            spec.add_exclude(bodyname1=a, bodyname2=b)


def _rewrite_shapes(link: ET.Element, shapes: Shapes, urdf: Path, files: dict[Path, str]) -> None:
    """`files` collects a name for each mesh, since MuJoCo would take two files of one stem for the same."""
    given = {kind: link.findall(kind) for kind in ("visual", "collision")}
    for element in (*given["visual"], *given["collision"]):
        link.remove(element)
    for kind in given:
        for source in given[kind if shapes == "both" else shapes]:
            for part in _parts(source, kind, urdf):
                element = copy.deepcopy(source)
                element.tag, element.attrib = kind, {}
                link.append(element)
                if part and (mesh := element.find("geometry/mesh")) is not None:
                    stem = Path(mesh.attrib["filename"]).stem
                    mesh.set("filename", files.setdefault(part.path, f"{stem}_{len(files)}_{part.path.suffix}"))
                if part and part.rgba and element.find("material") is None:
                    rgba = " ".join(map(str, part.rgba))
                    ET.SubElement(ET.SubElement(element, "material", name=rgba), "color", rgba=rgba)


def _parts(shape: ET.Element, kind: str, urdf: Path) -> list[Part] | list[None]:
    if (mesh := shape.find("geometry/mesh")) is None:
        return [None]
    path = find_mesh(mesh.get("filename", ""), urdf)
    return display_parts(path) if kind == "visual" else [collision_part(path)]


def find_mesh(name: str, urdf: Path) -> Path:
    folder = urdf.absolute().parent
    if name.startswith("package://"):
        inside = name.removeprefix("package://")
        # A package's folder is often renamed when it is copied, so its name may be left out.
        places = [above / rest for above in (folder, *folder.parents) for rest in (inside, inside.partition("/")[2])]
    else:
        places = [folder / name.removeprefix("file://")]
    for place in places:
        if place.is_file():
            return place
    raise InputError(
        f"{urdf}: the mesh {name!r} is not there. Put it, or its package, beside the URDF; or set `shapes` in the "
        "robot's YAML file to `visual` or `collision`, whichever you have."
    )
