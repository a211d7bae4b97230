"""Making a scene from a third-party MJCF.

This works on the XML itself: MuJoCo 3 cannot parse some old files at all, and writing a spec rounds it to six digits,
which is more than the vertex check allows.
"""

import re
import xml.etree.ElementTree as ET
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import mujoco

from reenact.assets.blobs import intern
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.robots import parsing, read_mjcf
from reenact.robots.finder import AssetFinder
from reenact.scenes import Scene
from reenact.scenes.freeze import freeze

MOCAP_JOINT = "mocap/{}"
_DYNAMICS = ("option", "size", "actuator", "sensor", "contact", "equality", "tendon", "keyframe", "custom")
_SHAPES_THE_PICTURE = ("compiler", "body", "frame", "joint", "geom", "mesh", "camera")
_PLAIN_FILES = {("file", "mesh"), ("file", "texture")}
_MOST_INCLUDES, _MOST_REPAIRS = 1000, 1000


@dataclass
class ForeignModel:
    scene: Scene
    notes: list[str]
    inputs: dict[str, str] = field(default_factory=dict)
    mocap: list[str] = field(default_factory=list)
    """Mocap bodies, in MuJoCo's order. A state is only a qpos, so each has been given a free joint, MOCAP_JOINT."""


def read_model(path: Path, assets: str | None, *, hide_collision: bool = False) -> ForeignModel:
    if not path.is_file():
        raise InputError(f"The model {path} does not exist. Name the recording's MJCF with --model.")
    model = adopt(path.read_bytes(), path, assets, hide_collision=hide_collision)
    model.inputs[path.name] = sha256_of(path)
    return model


def adopt(text: bytes | str, where: Path, assets: str | None, *, hide_collision: bool = False) -> ForeignModel:
    """Convert MJCF text to a scene. Geom group 0 is hidden with `hide_collision`, or if robosuite's meshes are used."""
    root, notes = _parse(text, where), list[str]()
    inputs = _expand_includes(root, where)
    hide_collision |= any("robosuite" in element.get("file", "") for element in root.iter("mesh"))
    if any(key.startswith("file") and (key, e.tag) not in _PLAIN_FILES for e in root.iter() for key in e.attrib):
        scene = freeze(read_mjcf(where), None, {}, str(where))
        return ForeignModel(
            scene, [f"{where.name} was rewritten by MuJoCo, which keeps six digits of each number."], inputs
        )
    for section in [child for child in root if child.tag in _DYNAMICS]:
        root.remove(section)
    files = _intern_files(root, where, AssetFinder(where.parent, assets), notes)
    mocap = _free_mocap_bodies(root)
    if hide_collision:
        _hide_group_zero(root)
        notes.append("Geom group 0 is robosuite's collision geometry, and is hidden.")
    # Nothing is simulated, so a body may have lost its mass, and a mesh need not have a volume.
    ET.SubElement(root, "compiler", boundmass="1e-6", boundinertia="1e-9", balanceinertia="true")
    if not any("mesh" in geom.attrib and geom.get("type", "mesh") != "mesh" for geom in root.iter("geom")):
        for mesh in root.findall("asset/mesh"):
            mesh.set("inertia", "shell")
    with parsing(str(where)):
        mjcf, spec = _repaired(root, where, notes)
    cameras = tuple(camera.name for camera in spec.cameras if re.fullmatch(r"\w[\w. -]*", camera.name))
    scene = Scene(mjcf=mjcf, base=_base(spec), files=tuple(sorted(files)), cameras=cameras)
    try:
        scene.physics_model()
    except InputError as error:
        raise InputError(f"{where}: {str(error).removeprefix('The scene: ')}") from error
    return ForeignModel(scene, notes, inputs, mocap)


def _parse(text: bytes | str, where: Path) -> ET.Element:
    try:
        root = ET.fromstring(text)
    except (ET.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{where}: the model is not valid XML ({error}). Name a whole MJCF with --model.") from error
    if root.tag not in ("mujoco", "mujocoinclude"):
        raise InputError(f"{where}: the model starts with <{root.tag}>, so it is not MJCF. Name one with --model.")
    return root


def _expand_includes(root: ET.Element, where: Path) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for _ in range(_MOST_INCLUDES):
        if (parent := root.find(".//include/..")) is None:
            return inputs
        place = [child.tag for child in parent].index("include")
        name = parent[place].get("file", "")
        if name in inputs or not (file := where.parent / name).is_file():
            raise InputError(f"{where} includes {name!r}, which is missing or included twice. Put it beside the model.")
        parent[place : place + 1], inputs[name] = list(_parse(file.read_bytes(), file)), sha256_of(file)
    raise InputError(f"{where} includes more than {_MOST_INCLUDES} files. Save it as one with MuJoCo.")


def _intern_files(root: ET.Element, where: Path, finder: AssetFinder, notes: list[str]) -> set[str]:
    compiler = {key: value for element in root.iter("compiler") for key, value in element.attrib.items()}
    for element in root.iter("compiler"):
        for key in ("meshdir", "texturedir", "assetdir", "strippath"):
            element.attrib.pop(key, None)
    files = set()
    for section in root.findall("asset"):
        for element in [child for child in section if "file" in child.attrib]:
            name = element.attrib["file"]
            element.attrib.setdefault("name", PurePosixPath(name).stem)
            if found := finder.find(name, compiler.get(f"{element.tag}dir", compiler.get("assetdir", ""))):
                element.set("file", intern(found))
                files.add(element.attrib["file"])
            else:
                section.remove(element)
                _forget(root, element.tag, element.attrib["name"])
    notes += finder.notes(where)
    return files


def _forget(root: ET.Element, kind: str, name: str) -> None:
    for parent in root.iter():
        for child in [child for child in parent if child.get(kind) == name]:
            if child.tag == "material":
                del child.attrib[kind]
            else:
                parent.remove(child)


def _free_mocap_bodies(root: ET.Element) -> list[str]:
    names: list[str] = []
    for body in root.iter("body"):
        if body.attrib.pop("mocap", "false") == "true":
            names.append(body.attrib.setdefault("name", f"mocap_{len(names)}"))
            ET.SubElement(body, "freejoint", name=MOCAP_JOINT.format(names[-1]))
    return names


def _hide_group_zero(root: ET.Element) -> None:
    """Hide geom group 0, except for planes: older arenas have their only floor in that group."""
    for geom in root.findall("worldbody//geom"):
        if geom.get("group", "0") == "0" and geom.get("type") != "plane":
            geom.set("group", "3")


def _repaired(root: ET.Element, where: Path, notes: list[str]) -> tuple[str, mujoco.MjSpec]:
    """Drop each attribute that MuJoCo rejects, unless it may affect a pose or a shape."""
    ET.indent(root)
    dropped = Counter[str]()
    for _ in range(_MOST_REPAIRS):
        text = ET.tostring(root, encoding="unicode")
        try:
            spec = mujoco.MjSpec.from_string(text)
        except ValueError as error:
            found = re.search(r"attribute:? '(\w+)'.*Element '(\w+)', line (\d+)", str(error), re.DOTALL)
            lines = [n for n, line in enumerate(text.split("\n"), 1) if re.match(r"\s*<\w", line)]
            element = dict(zip(lines, root.iter(), strict=False)).get(int(found[3])) if found else None
            is_obsolete = "unrecognized attribute" in str(error)
            if not found or element is None or element.tag != found[2] or found[1] not in element.attrib:
                raise
            if element.tag in _SHAPES_THE_PICTURE and not is_obsolete:
                raise
            value = element.get(found[1])
            for twin in (each for each in root.iter(element.tag) if each.get(found[1]) == value):
                dropped[f'the attribute {found[1]}="{twin.attrib.pop(found[1])}" of <{twin.tag}>'] += 1
        else:
            for what, count in dropped.items():
                notes.append(
                    f"Warning: MuJoCo {mujoco.__version__} rejects {what}, so it was dropped ({count} in all)."
                )
            return text, spec
    raise InputError(f"{where}: MuJoCo rejects more than {_MOST_REPAIRS} attributes. Is this MJCF?")


def _base(spec: mujoco.MjSpec) -> str | None:
    """Return the root of the tree with the most joints."""
    sizes = {body.name: len(body.find_all(mujoco.mjtObj.mjOBJ_JOINT)) for body in spec.worldbody.bodies if body.name}
    return max(sizes, key=lambda name: sizes[name], default=None)
