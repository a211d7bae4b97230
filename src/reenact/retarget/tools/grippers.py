"""From recorded gripper widths to finger joints."""

import numpy as np

from reenact.data import Array, ToolPaths
from reenact.errors import InputError
from reenact.robots import Robot, with_followers
from reenact.settings import RetargetSettings


def move_grippers(
    tools: ToolPaths, robot: Robot, joint_pos: Array, settings: RetargetSettings
) -> tuple[dict[str, Array], str]:
    """Set the fingers in `joint_pos` (T, J). Return each side's opening (T,) from 0 to 1, and a note."""
    recorded = tools.openings.keys() - (tools.widths if robot.config.gripper_follows == "width" else ())
    arms = {side: robot.arms[side] for side in tools.poses}
    full = {side: settings.gripper_max_width_m or arm.width_m for side, arm in arms.items()}
    openings: dict[str, Array] = {}
    for side, arm in arms.items():
        opening = tools.openings[side] if side in recorded else tools.widths[side] / full[side]
        openings[side] = np.clip(opening, 0, 1)
        for joint, ends in zip(robot.index(arm.gripper, str(robot.path)), arm.gripper.values(), strict=True):
            lower, upper = robot.limits[joint]
            if not all(lower - 1e-9 <= end <= upper + 1e-9 for end in ends):
                raise InputError(
                    f"{robot.path}: the gripper moves {robot.joint_names[joint]} over {list(ends)}. "
                    f"Keep within its limits, [{lower:g}, {upper:g}]."
                )
        for name, positions in with_followers(arm.finger_positions(openings[side]), robot.couplings).items():
            joint_pos[:, robot.index([name])[0]] = positions
    note = "grippers: the recorded " + ("opening" if recorded else f"width, fully open at {max(full.values()):g} m")
    if not any(arm.gripper for arm in arms.values()):
        note += f"; {robot.name} has no gripper joints, so it is only kept in the trace"
    return openings, note
