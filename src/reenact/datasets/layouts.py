"""Inferring joint names for a file that has only the number of joints.

Several orders have the same number of joints. In a wrong one, joints leave their ranges, or the planted foot slips.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.rotations import rotate, unit
from reenact.robots import Robot, load_robot
from reenact.robots.layouts import LAYOUTS

COUNTS = {len(layout.joints) for layout in LAYOUTS.values()}
# Radians, summed over the joints. Retargeted motion slightly exceeds its limits.
_EXCESS_MARGIN, _MOST_EXCESS = 0.1, 0.6
_SLIP_RATIO, _SLIP_MARGIN_M_S = 2.0, 0.03
_MOST_FRAMES = 400


class Motion(NamedTuple):
    time: Array
    joint_pos: Array
    root_pose: Array
    """(T, 7). The quaternion may be in either order."""


def named_layout(source: str, name: str, count: int, notes: list[str]) -> str:
    layout = LAYOUTS[name]
    if len(layout.joints) != count:
        fitting = ", ".join(_candidates(count)) or "none"
        raise InputError(
            f"{source} has {count} joints, and --joint-layout {name} has {len(layout.joints)}. These fit: {fitting}."
        )
    notes.append(f"The joints are {layout.meaning}, as --joint-layout says.")
    return name


def infer_layout(source: str, motion: Motion, notes: list[str], ruled_out: Sequence[str] = ()) -> str:
    """Return the only layout with this number of joints that the motion fits.

    Only the G1's 29 joints have an order that all tools write, which is therefore assumed unless it is disproved.
    """
    count = motion.joint_pos.shape[1]
    if not (names := [name for name in _candidates(count) if name not in ruled_out]):
        raise InputError(
            f"{source} has {count} joints without names, and only the G1's 29 or 23, the T1's 29 or 23 and the H1's 19 "
            "are known by their number. Save `joint_names` in it, or in a meta.json beside it."
        )
    usual = names[0]
    usable = np.flatnonzero((np.abs(np.hstack(motion[1:])) < 1e6).all(axis=1))
    if len(names) == 1 or len(usable) < 2:
        notes.append(f"The file names no joints; taken as {LAYOUTS[usual].meaning} (--joint-layout to change).")
        return usual
    motion = Motion(*(series[usable] for series in motion))
    excess = {name: _excess(name, motion.joint_pos) for name in names}
    least = min(excess.values())
    # If nothing fits, the unit is wrong, which the retargeter reports.
    fitting = [name for name in names if excess[name] < least + _EXCESS_MARGIN] if least < _MOST_EXCESS else [usual]
    reason = "the joints' ranges show" if least < _MOST_EXCESS else "is usual"
    if len(fitting) > 1:
        slip = {name: _slip(name, motion) for name in fitting}
        fitting = [name for name in fitting if slip[name] < _SLIP_RATIO * min(slip.values()) + _SLIP_MARGIN_M_S]
        reason = "the joints' ranges and the planted feet show"
    chosen, *others = fitting
    taken = f"names no joints; taken as {LAYOUTS[chosen].meaning}"
    if others and chosen != "g1":
        choices = "; ".join(f"{name} for {LAYOUTS[name].meaning}" for name in fitting)
        raise InputError(
            f"{source} names no joints, and its motion fits several orders. Pass --joint-layout: {choices}."
        )
    notes.append(f"The file {taken}, as {'is usual' if others else reason} (--joint-layout to change).")
    return chosen


def layouts_with_other_axes(joint_pos: Array, turns: Array) -> list[str]:
    """Return the layouts whose joint axes contradict the rotation vectors (T, J, 3) that the file also stores."""
    moves = np.abs(joint_pos).max(axis=0) > 0
    if turns.shape != (*joint_pos.shape, 3) or not np.allclose(np.abs(turns).sum(axis=2), np.abs(joint_pos), atol=1e-4):
        return []
    shown, others = np.abs(turns).max(axis=0).argmax(axis=1), []
    for name in _candidates(joint_pos.shape[1]):
        model = _robot(LAYOUTS[name].robot).model
        axes = np.array([np.abs(model.joint(joint).axis).argmax() for joint in LAYOUTS[name].joints])
        others += [name] * bool((axes != shown)[moves].any())
    return others


def _candidates(count: int) -> list[str]:
    return [name for name, layout in LAYOUTS.items() if len(layout.joints) == count]


@cache
def _robot(name: str) -> Robot:
    return load_robot(name)


def _excess(name: str, joint_pos: Array) -> float:
    robot = _robot(LAYOUTS[name].robot)
    lower, upper = robot.limits[robot.index(LAYOUTS[name].joints)].T
    least, most = np.quantile(joint_pos, (0.01, 0.99), axis=0)
    return float(np.maximum(0, np.maximum(lower - least, most - upper)).sum())


def _slip(name: str, motion: Motion) -> float:
    """Return the mean speed of the slower foot, for the quaternion order that minimises it."""
    from reenact.kinematics.extremities import feet_of
    from reenact.kinematics.forward import Kinematics

    robot = _robot(LAYOUTS[name].robot)
    starts = np.unique(np.linspace(0, len(motion.time) - 2, _MOST_FRAMES).astype(int))
    time, values, root = (series[np.r_[starts, starts + 1]] for series in motion)
    joint_pos = np.zeros((len(time), len(robot.joint_names)))
    joint_pos[:, robot.index(LAYOUTS[name].joints)] = values
    feet, speeds = Kinematics(robot).poses(feet_of(robot), joint_pos)[..., :3], []
    for turn in (root[:, 3:], root[:, [6, 3, 4, 5]]):
        before, after = np.split(root[:, None, :3] + rotate(unit(turn)[:, None], feet), 2)
        steps = np.linalg.norm(after - before, axis=2).min(axis=1)
        speeds.append(float(steps.sum() / (time[len(starts) :] - time[: len(starts)]).sum()))
    return min(speeds)
