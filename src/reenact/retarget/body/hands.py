"""A person's fingers on a robot's hands."""

from reenact.data import Array, Skeleton
from reenact.geometry.poses import invert
from reenact.geometry.rotations import rotate
from reenact.kinematics.fingertips import FingertipSolver, palm_poses
from reenact.kinematics.hand_tree import hand_tree
from reenact.robots import HandedRobot, Robot


def finger_joints(skeleton: Skeleton, robot: Robot) -> tuple[dict[str, Array], list[str]]:
    """Return the positions (T,) of the finger joints by name, and notes."""
    if not skeleton.hands:
        return {}, []
    if not isinstance(robot, HandedRobot):
        return {}, [f"The motion has fingers, and {robot.name} has none (--hands to give it some)."]
    joints: dict[str, Array] = {}
    for side in (side for side in skeleton.hands if side in robot.by_side):
        hand, to_palm = hand_tree(robot, side), invert(palm_poses(skeleton.hands[side]))[:, None]
        solved = FingertipSolver(hand).solve(to_palm[..., :3] + rotate(to_palm[..., 3:], skeleton.hands[side]))
        joints |= dict(zip(hand.robot.joint_names, solved.joint_pos.T, strict=True))
    return joints, ["The hands' fingertips follow the person's."]
