"""The built-in robot for a LeRobot dataset's `robot_type`."""

import re
from collections.abc import Sequence

from reenact.config import built_in
from reenact.data import Array
from reenact.errors import InputError
from reenact.robots.layouts import robot_with_joints

# A pattern of the type, and the robots for one arm and for two. The first that fits is taken.
_TYPES = (
    (r"so_?(arm)?_?100", "so100", "so101_bimanual"),
    (r"so_?(arm)?_?101|(^|_)so_(follower|leader)", "so101", "so101_bimanual"),
    (r"^lekiwi", "so101", None),
    (r"^(bi_)?yam_follower$", "yam", "yam"),
    (r"^(bi_)?openarms?_follower$", "openarmv1", "openarmv1"),
    (r"^koch", "koch", None),
    (r"^aloha($|_stationary|_?2)", "aloha", "aloha"),
    (r"panda|franka", "panda", None),
    (r"ur5e?($|_)", "ur5e", None),
    (r"xarm_?7", "xarm7", None),
    (r"piper", "piper_single", "piper"),
)
_INWARD_ROLL_RAD = 0.2
_MOTORS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
_MOTOR = rf"(main_|arm_|left_|right_)?({'|'.join(_MOTORS)})(\.pos)?"


def is_servo_arm(names: Sequence[str]) -> bool:
    """Return whether these are the motors of LeRobot's SO-100, SO-101 or Koch arms."""
    return len(names) >= 5 and all(re.fullmatch(_MOTOR, name) for name in names)


def stated_type(robot_type: str | None) -> str | None:
    """Return the robot type, or None for the placeholders that converters write."""
    return None if (robot_type or "").strip().lower() in ("", "unknown", "none", "null") else robot_type


def robot_for(robot_type: str | None, names: Sequence[str]) -> str | None:
    """Return the built-in robot for a type and the state's column names. A dataset can never select a file."""
    # Other arms, such as the OMX, have the same motors' names.
    is_so_arm = is_servo_arm(names) and not stated_type(robot_type)
    stand_in = ("so101_bimanual" if _has_sides(names) else "so101") if is_so_arm else None
    return robot_of_type(robot_type, names) or stand_in or robot_with_joints(names)


def is_own_follower(robot_type: str | None, names: Sequence[str]) -> bool:
    """Return whether LeRobot's own driver of the YAM or the OpenArm wrote these columns."""
    is_type = re.fullmatch(r"(bi_)?(yam|openarms?)_follower", robot_type or "")
    return bool(is_type) and all(re.fullmatch(r"(left_|right_)?(joint_\d|gripper)\.pos", name) for name in names)


def side_of_one_arm(where: str, robot: str | None, shoulder_roll: Array) -> str:
    """Return the arm of the built-in pair that plays a single follower. An OpenArm's shoulders roll opposite ways."""
    if robot == "yam":
        return "right"
    sides = [side for side, sign in (("left", -1), ("right", 1)) if (sign * shoulder_roll > _INWARD_ROLL_RAD).any()]
    if len(sides) != 1:
        raise InputError(
            f"{where} records one OpenArm, and its joint_2 does not show whether that is a left or a right arm. "
            "Place its columns on openarm_left_joint1 or openarm_right_joint1, and so on, with --columns."
        )
    return sides[0]


def servo_names(robot_type: str | None, width: int) -> tuple[str, ...]:
    """Return the motor names of SO or Koch arms in LeRobot's order, for a dataset that does not name them."""
    robot = robot_of_type(robot_type, ())
    sides = ("left_", "right_") if robot == "so101_bimanual" else ("",) * (robot in ("so100", "so101", "koch"))
    names = tuple(side + motor for side in sides for motor in _MOTORS)
    return names if len(names) == width else ()


def robot_of_type(robot_type: str | None, names: Sequence[str]) -> str | None:
    kind = re.sub(r"[\W_]+", "_", (robot_type or "").lower())
    is_pair = _has_sides(names) or bool(re.search(r"^bi_|bimanual|dual", kind))
    for pattern, one, pair in _TYPES:
        if re.search(pattern, kind):
            return pair if is_pair else one
    return kind if kind in built_in("robot") else None


def _has_sides(names: Sequence[str]) -> bool:
    return all(any(name.startswith(side) for name in names) for side in ("left", "right"))
