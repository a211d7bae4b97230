"""Finding a robot by its name or file, and reading the robots that its file extends."""

from pathlib import Path
from typing import Any

import msgspec

from reenact.assets.menagerie import MENAGERIE, is_menagerie_name
from reenact.config import built_in, convert_config, find_config, read_yaml
from reenact.errors import InputError
from reenact.robots.config import RobotConfig
from reenact.robots.description import MODEL_SUFFIXES, locate_model
from reenact.robots.robot import Robot

_YAML = (".yaml", ".yml")


def read_robot(name: str, extended_by: tuple[Path, ...] = ()) -> Robot:
    if is_menagerie_name(name, built_in("robot")):
        name = MENAGERIE + name
    if name.startswith(MENAGERIE) or name.lower().endswith(MODEL_SUFFIXES):
        path = locate_model(name, Path())
        return Robot(path, RobotConfig(model=path.name, free_base="auto"), name)
    path = find_config("robot", name, "a URDF, xacro, MJCF or YAML file, or menagerie:NAME")
    if path.resolve() in extended_by:
        raise InputError(f"{path} extends itself. Name another robot in `extends`.")
    keys = read_yaml(path)
    if isinstance(keys, dict) and isinstance(name := keys.get("extends", 0), str):
        name = _from(path.parent, name) if is_robot_file(name) else name
        inherited = _inherited(parent := read_robot(name, (*extended_by, path.resolve())))
        for key, own in inherited.items():
            if key != "servos" and isinstance(own, dict) and isinstance(keys.get(key), dict):
                keys[key] = own | keys[key]
        keys = inherited | keys | {"extends": parent.config.extends or parent.source}
    return Robot(path, convert_config(keys, RobotConfig, str(path)))


def is_robot_file(name: str) -> bool:
    """Return whether a value of --robot is a path."""
    return name.lower().endswith(MODEL_SUFFIXES + _YAML) and not name.startswith(MENAGERIE)


def _inherited(robot: Robot) -> dict[str, Any]:
    """Return the keys of a robot's file, with absolute paths."""
    keys: dict[str, Any] = msgspec.to_builtins(robot.config)
    folder = robot.path.parent
    keys["model"] = _from(folder, keys["model"])
    keys["table"] = keys["table"] and _from(folder, keys["table"])
    if keys["gripper"]:
        keys["gripper"]["model"] = _from(folder, keys["gripper"]["model"])
    for key in ("policies", "controller_tcp"):
        keys[key] = {name: _from(folder, file) for name, file in keys[key].items()}
    if (keys["scene"] or "").lower().endswith(_YAML):
        keys["scene"] = _from(folder, keys["scene"])
    return keys


def _from(folder: Path, file: str) -> str:
    return file if file.startswith((MENAGERIE, "asset:")) else str((folder / Path(file).expanduser()).absolute())
