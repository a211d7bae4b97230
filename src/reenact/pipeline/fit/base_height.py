"""Estimating a real arm's height above its table from its measured poses."""

from collections.abc import Sequence

import mujoco

from reenact.data import Reference
from reenact.pipeline.fit.arm_model import measured_poses
from reenact.progress import say
from reenact.robots import FLOOR, Robot

MOST_HEIGHT_M = 0.08
"""A mounting plate, sag and a rough calibration explain at most this depth. Deeper poses have another cause."""


def needed_height(robot: Robot, references: Sequence[Reference]) -> float:
    """Return the least rise of a fixed base, in metres, that keeps the measured poses above the floor."""
    if robot.floating:
        return 0.0
    model, data, depth = robot.model, mujoco.MjData(robot.model), 0.0
    for reference in references:
        for pose in measured_poses(robot, reference)[::2]:
            data.qpos[robot.layout.qpos_index] = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            on_floor = (data.contact.geom == model.geom(FLOOR).id).any(axis=1)
            depth = max(depth, -data.contact.dist[on_floor].min(initial=0))
    if depth > MOST_HEIGHT_M:
        say(
            f"Warning: the recorded poses reach {depth:.2f} m below the arm's base, which is not raised. "
            "If the real arm was not mounted that high, check the dataset's units and calibration."
        )
        return 0.0
    return round(float(depth), 3)
