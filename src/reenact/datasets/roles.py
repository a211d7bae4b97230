"""Inferring what a feature or a column holds from its name."""

import re
from collections.abc import Sequence

from reenact.errors import InputError
from reenact.robots.map_template import tool_template

_RATES = {"vel", "velocity", "velocities", "qvel", "dq", "speed", "delta", "torque", "torques", "effort", "efforts"}
_POSE = re.compile(r"cartesian|eef|(^|[._/])(ee|tcp|pose|end_effector)($|[._/])", re.IGNORECASE)


def is_rate(name: str) -> bool:
    """Return whether the name denotes a velocity, a change or an effort, and not a position."""
    return bool(_RATES & set(re.findall(r"[a-z]+", name.lower())))


def is_gripper(name: str) -> bool:
    return "gripper" in name.lower()


def is_pose_feature(name: str) -> bool:
    return bool(_POSE.search(name))


def position_columns(where: str, feature: str, names: Sequence[str], notes: list[str]) -> list[int]:
    """Return the indices of the joint position columns. A feature of velocities or of a tool's pose is refused."""
    rates, grippers = [name for name in names if is_rate(name)], [name for name in names if is_gripper(name)]
    if rates and len({*rates, *grippers}) == len(set(names)):
        raise InputError(
            f"{where}: {feature} holds velocities or changes ({', '.join(rates[:3])}, …), which are not positions. "
            "Follow the recorded state with --source state."
        )
    endings = [re.split(r"[\W_]+", name.lower().removesuffix(".pos"))[-1] for name in names]
    start = next((place for place in range(len(names)) if endings[place : place + 3] == ["x", "y", "z"]), None)
    if start is not None and len(names) - len(grippers) <= 14 and not any("joint" in name.lower() for name in names):
        grip = f"{feature}[{names.index(grippers[0])}]" if grippers else None
        raise InputError(
            f"{where}: {feature} holds a tool's pose ({', '.join(names[start : start + 7])}), not joint positions. "
            + tool_template(feature, start, endings[start + 3 : len(names) - len(grippers)], grip)
        )
    if rates:
        notes.append(f"These columns are not positions, and are not played: {', '.join(rates)}.")
    return [place for place, name in enumerate(names) if name not in rates]
