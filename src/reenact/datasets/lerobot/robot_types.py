"""The built-in robot for a LeRobot dataset's `robot_type`."""

import re
from collections.abc import Sequence

from reenact.config import built_in

# A pattern of the type, and the robots for one arm and for two. The first that fits is taken.
_TYPES = (
    (r"so_?(arm)?_?100", "so100", "so101_bimanual"),
    (r"so_?(arm)?_?101|(^|_)so_(follower|leader)", "so101", "so101_bimanual"),
    (r"^koch", "koch", None),
    (r"^aloha($|_stationary|_?2)", "aloha", "aloha"),
    (r"panda|^franka$", "panda", None),
    (r"ur5e?($|_)", "ur5e", None),
    (r"xarm_?7", "xarm7", None),
    (r"piper", "piper_single", "piper"),
)
_MOTORS = r"(main_|left_|right_)?(shoulder_pan|shoulder_lift|elbow_flex|wrist_flex|wrist_roll|gripper)(\.pos)?"


def is_servo_arm(names: Sequence[str]) -> bool:
    """Whether these are the motors of LeRobot's SO-100, SO-101 or Koch arms."""
    return len(names) >= 5 and all(re.fullmatch(_MOTORS, name) for name in names)


def robot_for(robot_type: str | None, names: Sequence[str]) -> str | None:
    """`names` are those of the state's columns. A dataset never chooses a file."""
    kind = re.sub(r"[\W_]+", "_", (robot_type or "").lower())
    is_pair = all(any(name.startswith(side) for name in names) for side in ("left", "right"))
    for pattern, one, pair in _TYPES:
        if re.search(pattern, kind):
            return pair if is_pair else one
    if kind in built_in("robot"):
        return kind
    return ("so101_bimanual" if is_pair else "so101") if is_servo_arm(names) else None
