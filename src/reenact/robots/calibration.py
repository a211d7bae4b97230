"""Reading and writing poses in the format of HandUMI's calibration files."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import yaml

from reenact.config import read_yaml
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError

_MAX_METRES = 100.0


class _Pose(msgspec.Struct, frozen=True):
    position: tuple[float, float, float]
    quaternion: tuple[float, float, float, float]


def read_mapping(path: Path) -> dict[str, Any]:
    """Read a HandUMI YAML file. Unknown keys are allowed, because HandUMI's tools add their own."""
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values. docs/guides/handumi.md has an example.")
    return {str(key): value for key, value in content.items()}


def pose_in(content: Any, name: str, where: str) -> Array:
    """Return the pose (7,), with a wxyz quaternion, from the `position` and xyzw `quaternion` under `name`."""
    if not isinstance(content, dict) or name not in content:
        found = ", ".join(map(str, content)) if isinstance(content, dict) else "nothing"
        raise InputError(f"{where} has no `{name}` (found: {found}). Add it, with a position and a quaternion.")
    for key in content[name] if isinstance(content[name], dict) else ():
        if key not in _Pose.__struct_fields__:
            raise UnknownNameError("key", str(key), _Pose.__struct_fields__, where=f"{where}, in {name}")
    try:
        pose = msgspec.convert(content[name], _Pose, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}, in {name}: {error}. Give position [x, y, z] and quaternion [x, y, z, w].") from None
    length = math.hypot(*pose.quaternion)
    if not 1e-6 < length < math.inf:
        raise InputError(
            f"{where}: the quaternion of {name} is {'zero' if length <= 1e-6 else 'not finite'}. "
            "Write it as [x, y, z, w]; no rotation is [0, 0, 0, 1]."
        )
    if not math.hypot(*pose.position) < _MAX_METRES:
        raise InputError(f"{where}: the position of {name} is {list(pose.position)}. Give it in metres.")
    return np.concatenate([pose.position, np.roll(pose.quaternion, 1) / length])


def pose_mapping(pose: Array) -> dict[str, list[float]]:
    """Return a pose (7,) as the mapping that `pose_in` reads."""
    return {"position": pose[:3].tolist(), "quaternion": np.roll(pose[3:], -1).tolist()}


def table_yaml(robot: str, robot_from_table: dict[str, list[float]], **about: Any) -> str:
    """Return the text of a table's calibration file. `about` holds its other keys, such as `scope`."""
    content = {"schema_version": 1, "kind": "handumi_robot_table_calibration", "robot": robot, **about}
    content["calibration"] = {"robot_from_table": robot_from_table}
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
