"""A robot's arms where they are during a replay."""

from reenact.data import Array
from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.forward import Kinematics
from reenact.retarget.placement import standing_pose
from reenact.robots import Robot


def standing_arms(robot: Robot) -> tuple[dict[str, Arm], Array | None]:
    """The arms, and the pose of a floating base, which stands at the origin."""
    root_pose = standing_pose(Kinematics(robot), robot.home) if robot.floating else None
    return arms_of(robot, root_pose), root_pose
