"""Features that split the state and the action into parts, such as `state.joints` and `action.joints`."""

import math
import re
from collections.abc import Collection, Sequence

from reenact.datasets.lerobot.metadata import Info
from reenact.datasets.roles import is_gripper, is_pose_feature, is_rate
from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.robots.map_template import joints_template, tool_template

_STATE, _ACTION = re.compile(r"(?:obs\w*(?:\.states?)?|states?)[._](.+)"), re.compile(r"actions?[._](.+)")
_MOST_JOINTS, _MOST_LISTED = 100, 20


def action_twins(keys: Collection[str]) -> dict[str, str]:
    """Return the action feature of the same name for each part of the state."""
    actions = {match[1]: key for key in keys if (match := _ACTION.fullmatch(key))}
    return {key: actions[match[1]] for key in keys if (match := _STATE.fullmatch(key)) and match[1] in actions}


def is_action(key: str) -> bool:
    """Return whether a feature is a part of the action."""
    return bool(_ACTION.fullmatch(key))


def no_such_feature(where: str, info: Info, wanted: str, robot: str | None) -> InputError:
    """Return the error for a missing feature, with a column map to start from if the features' names suggest one."""
    pattern = _ACTION if wanted == "action" else _STATE
    numeric = {key: each for key, each in info.features.items() if each.dtype not in ("video", "image", "string")}
    widths = {key: math.prod(each.shape) for key, each in numeric.items() if pattern.match(key) and not is_rate(key)}
    gripper = next((key for key, width in widths.items() if is_gripper(key) and width == 1), None)
    remedy = "Place its columns with --columns." + " Or follow the state, where that is possible." * (
        wanted == "action"
    )
    if key := next((key for key, width in widths.items() if "joint" in key and 1 < width < _MOST_JOINTS), None):
        remedy = _joints_map(key, widths[key], numeric[key].flat_names() or (), gripper, robot)
    elif key := next((key for key, width in widths.items() if is_pose_feature(key) and width in (6, 7)), None):
        remedy = tool_template(key, 0, [""] * (widths[key] - 3), gripper)
    listed = list(widths or info.features)[:_MOST_LISTED]
    more = f" and {others} more" if (others := len(info.features) - len(listed)) else ""
    return InputError(f"{where} has no feature {wanted!r}, only: {', '.join(listed)}{more}. {remedy}")


def _joints_map(feature: str, width: int, names: Sequence[str], gripper: str | None, robot: str | None) -> str:
    sources = [f"{feature}[{place}]" for place in range(width)]
    named = dict(zip(names if len(set(names)) == width else sources, sources, strict=True))
    if gripper and not any(map(is_gripper, named)):
        named[gripper] = gripper
    return joints_template(load_robot(robot) if robot else None, named)
