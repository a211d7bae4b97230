"""Expanding xacro's macros, with no ROS."""

import contextlib
import io
import json
import re
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path

from reenact.errors import InputError
from reenact.robots.packages import package_folders
from reenact.robots.urdf_xml import read_model_bytes

_LISTED_ARGUMENTS, _LISTED_CALLS = 12, 3


def is_xacro(path: Path) -> bool:
    return path.suffix.lower() == ".xacro" or b"<xacro:" in read_model_bytes(path)


def expand_xacro(path: Path, arguments: Mapping[str, object]) -> bytes:
    """Return the URDF's text. A file without macros is returned unchanged."""
    text = read_model_bytes(path)
    if not is_xacro(path):
        return text
    import xacro
    from xacrodoc import XacroDoc, packages

    packages.reset()
    packages.update_package_cache(package_folders(path.absolute().parent))
    given = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()}
    # Otherwise xacro resolves a relative include in the working folder, or beside the last file that failed.
    xacro.init_stacks(file := str(path.absolute()))
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            document = XacroDoc.from_file(file, walk_up=False, subargs=given, resolve_packages=False)
    except Exception as error:  # xacro passes on whatever an expression or an included file raises.
        # A fault may be in a macro or in its call, so the callers are named too.
        calls = [f"the macro {each.body.getAttribute('name')} of {each.history[-1][-1]}" for each in xacro.macrostack]
        places = [*calls[::-1][:_LISTED_CALLS], *{xacro.filestack[-1]} - {file}]
        where = f" (while expanding {', and '.join(places)})" if places else ""
        raise _cannot_expand(path, text, " ".join(str(error).split()), where, given) from error
    return str(document.dom.toxml()).encode()


def _cannot_expand(path: Path, text: bytes, cause: str, where: str, given: Mapping[str, str]) -> InputError:
    if package := re.search(r"Package not found: (\S+)", cause):
        return InputError(
            f"{path} needs the ROS package {package[1]}, which is not here. "
            "Put it beside the file's own package, or source a workspace that has it."
        )
    defaults = _declared_arguments(text) | dict.fromkeys(
        re.findall(r"Undefined substitution argument (\w+)", cause), ""
    )
    remedy = "Correct it, or give its arguments under `xacro_args` in a robot's YAML file."
    if defaults:
        # The likely causes come first: a file may declare forty arguments.
        names = sorted(defaults, key=lambda name: not (defaults[name] == "" or defaults[name] in cause))
        lines = [f"  {name}: {json.dumps(given.get(name, defaults[name]))}" for name in names[:_LISTED_ARGUMENTS]]
        start = "Set the arguments that it needs in a robot's YAML file, and pass that as --robot:\n"
        remedy = "\n".join([start, f"model: {json.dumps(str(path.absolute()))}", "xacro_args:", *lines])
    return InputError(f"{path}: xacro cannot expand it: {cause[:300].rstrip('.')}{where}. {remedy}")


def _declared_arguments(text: bytes) -> dict[str, str]:
    """Return the file's arguments with their defaults, except those whose default is an expression."""
    with contextlib.suppress(ET.ParseError, LookupError, ValueError):
        declared = {each.attrib["name"]: each.get("default", "") for each in ET.fromstring(text).iterfind(".//{*}arg")}
        return {name: default for name, default in declared.items() if "$" not in default}
    return {}
