"""Placing a floating base: from another link's pose, and with its feet on the floor."""

from collections.abc import Collection

import numpy as np

from reenact.data import CONTROL_HZ, GRAVITY, Array
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

# Longer than any jump.
LANDING_SECONDS = 2
# Feet in retargeted motion sink by up to 4 cm, which must not be taken for a landing.
AIRBORNE_HEIGHT = 0.06


def base_poses(kinematics: Kinematics, link: str, world_from_link: Array, joint_pos: Array) -> Array:
    """Return world_from_base (T, 7), given the world poses (T, 7) of `link`."""
    base_from_link = kinematics.poses([link], joint_pos)[:, 0]
    return compose(world_from_link, invert(base_from_link))


def floor_shift(kinematics: Kinematics, joint_pos: Array, root_pose: Array) -> tuple[float, str]:
    """Return the height offset that puts the start, or the landing of an airborne start, on the floor, and a note."""
    start = slice(0, LANDING_SECONDS * CONTROL_HZ, 2)
    heights = [kinematics.lowest_point(*frame) for frame in zip(joint_pos[start], root_pose[start], strict=True)]
    clearance = heights[0] - min(heights)
    # A body falls the middle half of the way in 0.37 of its time of fall. One that takes far longer is sinking.
    halfway = [int(np.argmax(np.array(heights) <= heights[0] - share * clearance)) for share in (0.25, 0.75)]
    falls = (halfway[1] - halfway[0]) * start.step / CONTROL_HZ < 0.05 + np.sqrt(2 * clearance / GRAVITY)
    airborne = clearance > AIRBORNE_HEIGHT and falls
    shift = -(min(heights) if airborne else heights[0])
    moved = f"{'Raised' if shift > 0 else 'Lowered'} the motion by {abs(shift) * 1000:.1f} mm"
    if airborne:
        return shift, f"{moved}, so that it lands on the floor: it starts {clearance:.2f} m in the air."
    return shift, f"{moved}, so that it starts on the floor."


def standing_arms(robot: Robot, names: Collection[str]) -> tuple[dict[str, Arm], Array | None]:
    """Return the named arms, and the pose of a floating base that stands at the origin (None for a fixed base)."""
    root_pose = standing_pose(Kinematics(robot), robot.home) if robot.floating else None
    arms = {name: arm for name, arm in arms_of(robot, root_pose).items() if name in names}
    if tied := sorted({robot.joint_names[j] for arm in arms.values() for j in arm.joints} & set(robot.couplings)):
        raise InputError(f"{tied[0]} of {robot.name} follows another joint, and IK moves only independent ones.")
    return arms, root_pose
