"""Templates of `--columns` files. Uncertain entries are left blank, so that the user has to check them."""

import json
import re
from collections.abc import Mapping, Sequence

from reenact.data.joint_names import is_finger
from reenact.robots.robot import Robot, arm_joints

_INTRO = "Fill in or delete the blank lines of this map, save it as a YAML file, and pass that as --columns:\n"
_COMPLETE = "Check this map, save it as a YAML file, and pass that as --columns:\n"
_NUMBERED = re.compile(r"(.*(?:joint|axis|motor|servo|arm|(?<![a-z])[jqa])[\W_]*)(\d+)(\D*)", re.IGNORECASE)
_DIRECTION = "1 if a greater value is more open, else -1"
_ROTATIONS = {"euler": 3, "rotvec": 3, "quat_xyzw": 4, "quat_wxyz": 4}


def joints_template(robot: Robot | None, sources: Mapping[str, str], *, in_degrees: bool = False) -> str:
    """Return a template for joints. `sources` maps each column's name to its reference in a column map.

    An unnamed column uses that reference as its name.
    """
    if robot is None or robot.floating or not robot.arms:
        joints = robot.joint_names if robot else [f"JOINT_{number + 1}" for number in range(len(sources))]
        return _text(["joints:", *_blank_joints(joints, sources)])
    sided = {side: {name: each for name, each in sources.items() if side in name.lower()} for side in robot.arms}
    is_told_apart, lines, waiting = len(robot.arms) == 1 or all(sided.values()), ["joints:"], list(sources.values())
    for side, arm in robot.arms.items():
        own, joints = sided[side] if len(robot.arms) > 1 else sources, arm_joints(robot, side)
        grippers = [source for name, source in own.items() if "gripper" in name.lower()] if is_told_apart else []
        paired = _by_number(joints, own) if is_told_apart else {}
        likely = [source for name, source in own.items() if "joint" in name.lower()] or list(own.values())
        others = iter([each for each in (likely if is_told_apart else waiting) if each not in grippers])
        for joint in joints:
            if joint not in paired:
                lines.append(_blank(2, joint, _perhaps(next(others, None))))
            elif in_degrees and not robot.slides[robot.index([joint])[0]]:
                lines.append(f"  {_plain(joint)}: {{from: {json.dumps(paired[joint])}, unit: deg}}")
            else:
                lines.append(f"  {_plain(joint)}: {_plain(paired[joint])}")
        name = "gripper" if len(robot.arms) == 1 else f"{side}_gripper"
        if arm.gripper and len(grippers) == 1:
            lines += _opening(2, name, grippers[0])
        elif arm.gripper and (spare := grippers or [each for each in others if each not in paired.values()]):
            lines.append(_blank(2, name, _perhaps(spare[0])))
        waiting = waiting[len(joints) + bool(arm.gripper) :]
    return _text(lines)


def limbs_template(pairs: Mapping[str, str]) -> str:
    """Return a template that suggests a joint for each column by its position in a limb, which may be wrong."""
    return _text(["joints:", *(_blank(2, joint, _perhaps(source)) for joint, source in pairs.items())])


def tool_template(feature: str, start: int, after: Sequence[str], gripper: str | None) -> str:
    """Return a template for a tool whose position begins at column `start`.

    `after` holds the last word of the name of each column after the position.
    """
    letters, turn = "".join(word[-1:] for word in after[:4]), start + 3
    if letters in ("wxyz", "xyzw"):
        kinds = [f"quat_{letters}"]
    elif list(after[:3]) == ["roll", "pitch", "yaw"]:
        kinds = ["euler"]
    elif after and re.fullmatch(r"wx|(angle|rotvec)\d?", after[0]):
        kinds = ["rotvec"]
    else:
        kinds = [kind for kind, width in _ROTATIONS.items() if width <= len(after)]
    sources = {kind: f"{feature}[{turn}:{turn + _ROTATIONS[kind]}]" for kind in kinds}
    lines = [_blank(0, "frame", "base if the poses are in the robot's own frame, or table"), "tools:", "  arm:"]
    lines.append(f"    position: {_plain(f'{feature}[{start}:{turn}]')}")
    for kind, source in sources.items():
        lines.append(f"    {kind}: {_plain(source)}" if len(kinds) == 1 else _blank(4, kind, f"keep one: {source}"))
    lines.append(_blank(4, "link", "the recording robot's link that has this pose; delete it if that is the tool"))
    lines.append(_blank(4, "link_offset", "[x, y, z] of the point in that link's frame"))
    return _text([*lines, *(_opening(4, "opening", gripper) if gripper else ())])


def _by_number(joints: Sequence[str], sources: Mapping[str, str]) -> dict[str, str]:
    """Pair joints with columns whose names differ only in a number, if exactly one such series has the right length."""
    families: dict[str, dict[int, str]] = {}
    for name, source in sources.items():
        is_named = name != source or "[" not in name
        if is_named and (found := _NUMBERED.fullmatch(name)) and not is_finger(name):
            families.setdefault(f"{found[1]}#{found[3]}", {})[int(found[2])] = source
    fitting = [each for each in families.values() if len(each) == max(each) - min(each) + 1 == len(joints)]
    if len(fitting) != 1:
        return {}
    return dict(zip(joints, (source for _, source in sorted(fitting[0].items())), strict=True))


def _blank_joints(joints: Sequence[str], sources: Mapping[str, str]) -> list[str]:
    listed = ", ".join(source if name == source else f"{source} is {name}" for name, source in sources.items())
    return [f"  # {json.dumps(listed)[1:-1]}", *(_blank(2, joint, "") for joint in joints)]


def _opening(indent: int, key: str, source: str) -> list[str]:
    lines = [f"{' ' * indent}{_plain(key)}:", f"{' ' * (indent + 2)}from: {_plain(source)}"]
    return [
        *lines,
        _blank(indent + 2, "sign", _DIRECTION),
        _blank(indent + 2, "offset", "0, or with sign -1 its value when closed"),
    ]


def _perhaps(source: str | None) -> str:
    return f"perhaps {_plain(source)}" if source else "no column is left for it"


def _blank(indent: int, key: str, hint: str) -> str:
    return f"{' ' * indent}{_plain(key)}:{f'  # {hint}' if hint else '  #'}"


def _text(lines: list[str]) -> str:
    return "\n".join([_INTRO if any(":  #" in line for line in lines) else _COMPLETE, *lines])


def _plain(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z][\w./]*(\[[\d:]+\])?", text) else json.dumps(text)
