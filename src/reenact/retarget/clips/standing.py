"""Moving a clip into the envelope of a standing robot's right hand."""

from typing import Any

import numpy as np

from reenact.data import CONTROL_HZ, Array, IkResult
from reenact.geometry.poses import compose, invert, pose_errors
from reenact.geometry.rotations import about_z, rotate
from reenact.kinematics.inverse import PointSolver
from reenact.retarget.clips.motion import ClipMotion
from reenact.robots import Robot
from reenact.robots.g1 import WRIST_POINT
from reenact.settings import RetargetSettings

_WRIST_FROM_POINT = np.array([*WRIST_POINT, 1, 0, 0, 0])
# Where the grasp is put, as shares of the envelope: far, inward and low, which leaves room for the approach.
_GRASP_AT = np.array([0.7, 0.65, 0.27])
_ARRIVED = 0.005


def into_envelope(
    motion: ClipMotion, world_from_pelvis: Array, envelope: Array, notes: list[str], report: dict[str, Any]
) -> tuple[ClipMotion, float]:
    """Turned so that the hand points forward where it reaches the object, and shifted. Also the height added."""
    points = compose(motion.wrist, _WRIST_FROM_POINT)
    if motion.object is None:
        frame, share = int(np.linalg.norm(points[:, :3] - points[:, :3].mean(axis=0), axis=1).argmin()), np.full(3, 0.5)
    else:
        distance = np.linalg.norm(points[:, :3] - motion.object[0, :3], axis=1)
        frame, share = int((distance < distance.min() + _ARRIVED).argmax()), _GRASP_AT
    # Fingers that point down have no heading, but the back of the hand then has.
    fingers, palm = rotate(points[frame, 3:], np.eye(3)[:2])
    forward = fingers if np.hypot(*fingers[:2]) > 0.3 else -palm
    yaw = -float(np.arctan2(forward[1], forward[0]))
    goal = world_from_pelvis[:3] + envelope[0] + share * (envelope[1] - envelope[0])
    shift = goal - rotate(about_z(yaw), points[frame, :3])
    report["scene_move"] = {"yaw_deg": float(np.degrees(yaw)), "translation_m": shift.tolist()}
    notes.append(
        f"Moved the scene into the right hand's envelope: turned {np.degrees(yaw):.0f}° about Z, then shifted by "
        f"({shift[0]:.3f}, {shift[1]:.3f}, {shift[2]:.3f}) m."
    )
    return motion.moved(np.r_[shift, about_z(yaw)]), float(shift[2])


def reach_along(
    robot: Robot,
    joint_pos: Array,
    wrist: Array,
    pelvis: Array,
    envelope: Array,
    settings: RetargetSettings,
    notes: list[str],
    report: dict[str, Any],
) -> tuple[tuple[str, ...], IkResult]:
    """Fill in the right arm's columns of `joint_pos`; give their names, and how well they follow.

    Errors are against the clip's own targets, before they are held within the envelope.
    """
    wanted = compose(invert(pelvis), compose(wrist, _WRIST_FROM_POINT))
    solver = PointSolver(robot, "right", WRIST_POINT)
    held = np.hstack([np.clip(wanted[:, :3], *envelope), wanted[:, 3:]])
    outside = np.linalg.norm(held[:, :3] - wanted[:, :3], axis=1)
    report["scene_move"] |= {"clamped_share": float((outside > 0).mean()), "clamped_max_m": float(outside.max())}
    if outside.any():
        notes.append(
            f"{(outside > 0).mean():.0%} of the hand's path still lies outside the envelope, by up to "
            f"{100 * outside.max():.1f} cm, and is held at its edge."
        )
    joint_pos[:, solver.joints] = path = solver.solver.trajectory(held)
    time = np.arange(len(path)) / CONTROL_HZ
    errors = pose_errors(wanted[:, None], solver.arm.tool_pose(path)[:, None])
    # A column for each arm. The left one is asked to stay at home, and its joints do.
    position, rotation = (np.pad(error, ((0, 0), (1, 0))) for error in errors)
    thresholds = settings.max_ik_position_error_m, settings.max_ik_rotation_error_deg
    return tuple(robot.joint_names[joint] for joint in solver.joints), IkResult(time, position, rotation, *thresholds)
