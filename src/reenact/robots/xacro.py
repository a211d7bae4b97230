"""Expanding xacro's macros, with no ROS."""

import contextlib
import io
from collections.abc import Mapping
from pathlib import Path

from reenact.errors import InputError
from reenact.robots.packages import package_folders


def expand_xacro(path: Path, arguments: Mapping[str, object]) -> bytes:
    """The URDF's text. A file with no macros is given as it is."""
    if b"<xacro:" not in (text := path.read_bytes()) and path.suffix.lower() != ".xacro":
        return text
    from xacrodoc import XacroDoc, packages

    packages.reset()
    packages.update_package_cache(package_folders(path.absolute().parent))
    given = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()}
    try:
        # xacrodoc looks for a relative include in the working folder.
        with contextlib.redirect_stderr(io.StringIO()), contextlib.chdir((file := path.absolute()).parent):
            document = XacroDoc.from_file(file, walk_up=False, subargs=given, resolve_packages=False)
    except Exception as error:  # xacro passes on whatever an expression or an included file raises.
        cause = " ".join(str(error).split())[:300].rstrip(".")
        remedy = "Give its arguments under `xacro_args` in a robot's YAML file, and put its packages beside it."
        raise InputError(f"{path}: xacro cannot expand it: {cause}. {remedy}") from error
    return str(document.dom.toxml()).encode()
