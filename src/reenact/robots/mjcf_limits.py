"""Size limits for a robot's MJCF. They are checked on the text, as MuJoCo takes minutes to read a huge model."""

import contextlib
import os
import re
import xml.etree.ElementTree as ET
from pathlib import Path

from reenact.errors import InputError
from reenact.robots.urdf_xml import MAX_LINKS, read_model_bytes

MAX_ELEMENTS = 100_000
# MuJoCo reads comments that XML forbids.
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


def check_mjcf_size(path: Path) -> None:
    """Refuse a model that is too large, counting includes, attached models and `replicate`. Ignore parse errors."""
    waiting, files, bodies, elements = [(_root(path), path.parent, 1)], {path}, 0, 0
    while waiting:
        element, folder, copies = waiting.pop()
        bodies, elements = bodies + copies * (element.tag == "body"), elements + copies
        if bodies > MAX_LINKS or elements > MAX_ELEMENTS:
            raise InputError(
                f"{path} has more than {MAX_LINKS:,} bodies or {MAX_ELEMENTS:,} elements, the limit. "
                "Give one robot's MJCF."
            )
        if element.tag == "replicate":
            with contextlib.suppress(ValueError):
                copies *= max(int(element.get("count", "")), 1)
        if element.tag in ("include", "model") and (name := element.get("file")):
            is_beside = os.path.isfile(path.parent / name)  # noqa: PTH113 - Path raises for a name that is too long.
            file = (path.parent if is_beside else folder) / name
            if file not in files:
                files.add(file)
                waiting.append((_root(file), file.parent, copies))
        waiting += [(child, folder, copies) for child in element]


def _root(path: Path) -> ET.Element:
    with contextlib.suppress(ET.ParseError, OSError, LookupError, ValueError):
        return ET.fromstring(_COMMENT.sub(b"", read_model_bytes(path)).lstrip())
    return ET.Element("mujoco")
