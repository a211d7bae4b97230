"""The limits of a robot's MJCF. They are checked on its text, as MuJoCo takes minutes to read a file far past them."""

import contextlib
import xml.etree.ElementTree as ET
from pathlib import Path

from reenact.errors import InputError
from reenact.robots.urdf_xml import MAX_LINKS, read_model_bytes

MAX_ELEMENTS = 100_000


def check_mjcf_size(path: Path) -> None:
    """Included files and `replicate` count. What cannot be parsed is left for MuJoCo, to read or to name the fault."""
    waiting, files, bodies, elements = [(_root(path), 1)], {path}, 0, 0
    while waiting:
        element, copies = waiting.pop()
        bodies, elements = bodies + copies * (element.tag == "body"), elements + copies
        if bodies > MAX_LINKS or elements > MAX_ELEMENTS:
            raise InputError(
                f"{path} has more than {MAX_LINKS:,} bodies or {MAX_ELEMENTS:,} elements, the limit. "
                "Give one robot's MJCF."
            )
        if element.tag == "replicate":
            with contextlib.suppress(ValueError):
                copies *= max(int(element.get("count", "")), 1)
        if element.tag == "include" and (file := path.parent / element.get("file", "")) not in files:
            files.add(file)
            waiting.append((_root(file), copies))
        waiting += [(child, copies) for child in element]


def _root(path: Path) -> ET.Element:
    with contextlib.suppress(ET.ParseError, OSError, LookupError, ValueError):
        return ET.fromstring(read_model_bytes(path))
    return ET.Element("mujoco")
