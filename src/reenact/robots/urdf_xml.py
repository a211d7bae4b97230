"""A URDF's XML, parsed as leniently as ROS does, within limits."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path
from xml.parsers import expat

from reenact.errors import InputError

MAX_BYTES, MAX_LINKS, MAX_CHAIN, MAX_NESTING = 64 << 20, 2_000, 200, 100
_BEFORE_DECLARATION = re.compile(rb"\A(?>\s+|<!--.*?-->)++(?=<\?xml)", re.DOTALL)
_NAN = re.compile(r"\bnan\b", re.IGNORECASE)
_HOLD_NUMBERS = {
    *("origin", "mass", "inertia", "box", "cylinder", "capsule", "sphere", "mesh", "color"),
    *("axis", "limit", "safety_controller", "dynamics", "mimic"),
}


def read_model_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a model. Check the path.")
    return content


def parse_urdf(path: Path, text: str | bytes) -> ET.Element:
    """Parse without resolving namespaces, because Gazebo's blocks use prefixes that they never declare."""
    builder, parser = ET.TreeBuilder(), expat.ParserCreate("utf-8" if isinstance(text, str) else None)
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(_BEFORE_DECLARATION.sub(b"", text.encode() if isinstance(text, str) else text), True)
    except expat.ExpatError as error:
        raise ValueError(error) from error
    _check_size(path, robot := builder.close())
    _refuse_nan(path, robot)
    return robot


def _refuse_nan(path: Path, robot: ET.Element) -> None:
    """A limit of NaN would pass every motion."""
    for part in (*robot.findall("link"), *robot.findall("joint"), *robot.findall("material")):
        for element in (each for each in part.iter() if each.tag in _HOLD_NUMBERS):
            for key, value in element.items():
                if key not in ("joint", "filename") and _NAN.search(value):
                    where = f"<{element.tag} {key}> of the {part.tag} {part.get('name')}"
                    raise InputError(f"{path}: {where} is NaN. Give it a value.")


def _check_size(path: Path, robot: ET.Element) -> None:
    if len(robot.findall("link")) > MAX_LINKS or len(robot.findall("joint")) > MAX_LINKS:
        raise InputError(f"{path} has more than {MAX_LINKS:,} links or joints, the limit. Give one robot's URDF.")
    if robot.find("/".join("*" * MAX_NESTING)) is not None:
        raise InputError(f"{path} is nested more than {MAX_NESTING} elements deep, the limit. Export it again.")
    parents = {
        child.get("link"): parent.get("link")
        for joint in robot.findall("joint")
        for child, parent in zip(joint.findall("child"), joint.findall("parent"), strict=False)
    }
    links = set(parents)
    for _ in range(MAX_CHAIN):
        links = {parents[link] for link in links} & parents.keys()
    if links:
        raise InputError(
            f"{path}: its joints form a loop, or a chain of more than {MAX_CHAIN}, the limit. A URDF is a tree: "
            f"check the joints above the link {min(map(str, links))}."
        )
