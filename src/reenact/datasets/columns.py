"""What each column of a motion means, from its header or from the number of columns."""

import re
from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.datasets.layouts import COUNTS
from reenact.errors import InputError

_ROOT = r"(?:root|base|pelvis)"
# Matched against a name in lower case, without punctuation.
_ROLES = {
    "time": re.compile(r"(?:t|time|timestamp|seconds)(?:s|sec|seconds)?()"),
    "milliseconds": re.compile(r"(?:t|time|timestamp)ms()"),
    "frame": re.compile(r"(?:|unnamed0|id|idx|index|row|no|step|frame(?:id|idx|index|no|number)?)()"),
    "position": re.compile(rf"{_ROOT}?(?:p|t|pos|position|trans|translate|translation)?([xyz])"),
    "euler": re.compile(r"rootrotate([xyz])"),
    "quaternion": re.compile(rf"{_ROOT}?(?:q|quat|quaternion|rot|rotation|ori|orientation)([wxyz])"),
    "numbered position": re.compile(rf"{_ROOT}(?:pos|position|trans)([012])"),
    "numbered quaternion": re.compile(rf"{_ROOT}(?:q|quat|quaternion|rot)([0123])"),
}


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The column indices of each role. A role that the table lacks is empty."""

    joint_names: tuple[str, ...]
    """Empty if the table only numbers its joints."""
    joints: list[int]
    position: list[int]
    quaternion: list[int]
    quat_order: str | None = None
    """None where the table does not say."""
    euler: list[int]
    """Rotations about the fixed X, Y and Z axes, which mark the BONES-SEED layout."""
    time: int | None = None
    ticks_per_second: int = 1
    frame: int | None = None


def find_columns(
    source: str, header: tuple[str, ...] | None, values: Array, joints_beside: int, notes: list[str]
) -> Columns:
    """Find each column's role. `joints_beside` is the number of joints that a file beside the table names, or 0."""
    counts = {joints_beside} if joints_beside else COUNTS
    if header is None:
        return _by_shape(source, values, counts, notes)
    found: dict[str, dict[str, int]] = {role: {} for role in _ROLES}
    joints = []
    for place, name in enumerate(header):
        plain = re.sub(r"[\W_]", "", name.casefold())
        role, match = next(((r, m) for r, pattern in _ROLES.items() if (m := pattern.fullmatch(plain))), ("", None))
        if match is None:
            joints.append(place)
        elif role == "frame" and ((not plain and place) or not _may_count(values[:, place])):
            raise InputError(f"{source}: column {place + 1} ({name!r}) does not count frames. Name it, or remove it.")
        elif role == "frame":
            found[role][""] = place
        elif (first := found[role].setdefault(match[1], place)) != place:
            raise InputError(f"{source}: the columns {header[first]!r} and {name!r} mean the same. Keep one.")

    def take(role: str, parts: str) -> list[int]:
        if found[role] and (missing := [part for part in parts if part not in found[role]]):
            present = ", ".join(header[place] for place in found[role].values())
            raise InputError(f"{source} has the root's {present}, but no column for {missing[0]}. Check the header.")
        return [found[role][part] for part in parts if found[role]]

    names = tuple(header[place] for place in joints)
    position = take("position", "xyz") or take("numbered position", "012")
    quaternion = take("quaternion", "wxyz") or take("numbered quaternion", "0123")
    euler = take("euler", "xyz")
    if not position and _only_numbered(names) and len(names) - 7 in counts:
        position, quaternion, joints, names = joints[:3], joints[3:7], joints[7:], names[7:]
    unknown_root = not position and any(re.match(r"root|pelvis", name.casefold()) for name in names)
    if unknown_root or bool(position) != bool(quaternion or euler) or (quaternion and euler):
        raise InputError(
            f"{source}: cannot tell the root's pose from its header. "
            "Name those columns root_x, root_y, root_z, root_qw, root_qx, root_qy and root_qz."
        )
    if position and _only_numbered(names) and len(names) in counts:
        names = ()
    return Columns(
        joint_names=names,
        joints=joints,
        position=position,
        quaternion=quaternion,
        quat_order="wxyz" if found["quaternion"] else None,
        euler=euler,
        time=(found["time"] or found["milliseconds"]).get(""),
        ticks_per_second=1 if found["time"] else 1000,
        frame=found["frame"].get(""),
    )


def clock_columns(header: tuple[str, ...]) -> Columns:
    """Return columns in which only the time is assigned, if the header has one."""
    plain = [re.sub(r"[\W_]", "", name.casefold()) for name in header]
    rates = {"time": 1, "milliseconds": 1000}
    clocks = [(n, rates[role]) for role in rates for n, name in enumerate(plain) if _ROLES[role].fullmatch(name)]
    time, rate = clocks[0] if clocks else (None, 1)
    return Columns(joint_names=(), joints=[], position=[], quaternion=[], euler=[], time=time, ticks_per_second=rate)


def _by_shape(source: str, values: Array, counts: set[int], notes: list[str]) -> Columns:
    """Assign columns without a header: an optional frame number and time, the root's pose, and then the joints."""
    width = values.shape[1]
    lead = next((lead for lead in range(3) if width - lead - 7 in counts), None)
    if lead is None and counts != COUNTS:
        raise InputError(
            f"{source} has {width} columns, which are not a root pose and the {min(counts)} joints that the JSON file "
            "beside it names. Correct that file, or move it away."
        )
    if lead is None or not all((np.diff(values[:, place]) >= 0).mean() > 0.9 for place in range(lead)):
        raise InputError(
            f"{source} has {width} columns and no header. Without one it must have 36 or 30 (root position, "
            "quaternion, 29 or 23 joints of the G1 or T1) or 26 (the H1), after a frame number or a time if any. "
            "Add a line of names."
        )
    leading = {}
    for place in range(lead):
        role = "frame" if np.median(np.diff(values[:, place])) == 1 else "time"
        leading[role] = place
        notes.append(f"Column {place + 1} taken for the {'frame number' if role == 'frame' else role}.")
    return Columns(
        joint_names=(),
        joints=list(range(lead + 7, width)),
        position=list(range(lead, lead + 3)),
        quaternion=list(range(lead + 3, lead + 7)),
        euler=[],
        time=leading.get("time"),
        frame=leading.get("frame"),
    )


def _may_count(column: Array) -> bool:
    return bool((column == np.rint(column)).all())


def _only_numbered(names: tuple[str, ...]) -> bool:
    """Return whether the names only number the columns, as `qpos_0`, `qpos_1`, … do."""
    stems = {re.sub(r"\d+", "", name) for name in names}
    numbers = ["".join(re.findall(r"\d", name)).lstrip("0") or "0" for name in names]
    return len(stems) == 1 and any(numbers == [str(n + first) for n in range(len(names))] for first in (0, 1, 7))
