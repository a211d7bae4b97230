"""Retargeting by joint name."""

from dataclasses import replace

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, Reference
from reenact.kinematics.forward import Kinematics
from reenact.retarget.base import base_poses, floor_shift, standing_pose
from reenact.retarget.fingers import with_finger_joints
from reenact.retarget.names import check_ranges, match_joints
from reenact.retarget.resample import Resampler, carried_over, played_frames, pose_velocity, velocity
from reenact.robots import Robot
from reenact.settings import RetargetSettings


def retarget_joints(episode: Episode, robot: Robot, settings: RetargetSettings) -> Reference:
    """The episode on this robot's joints at the control rate, starting on the floor."""
    episode = with_finger_joints(episode, robot)
    columns, notes = match_joints(episode, robot)
    notes += check_ranges(episode, robot, columns)
    resampler = Resampler(episode.time)
    if not resampler.unchanged:
        notes.append(f"Resampled from {(episode.frames - 1) / episode.time[-1]:.4g} to {CONTROL_HZ} frames a second.")

    joint_pos = np.tile(robot.home, (resampler.frames, 1))
    joint_vel = np.zeros_like(joint_pos)
    for joint, column in zip(robot.index(columns), columns.values(), strict=True):
        joint_pos[:, joint] = resampler.linear(episode.joint_pos[:, column])
        if episode.joint_vel is None:
            joint_vel[:, joint] = velocity(joint_pos[:, joint])
        else:
            joint_vel[:, joint] = resampler.linear(episode.joint_vel[:, column])

    root_pose, shift, root_notes = _place_base(episode, robot, resampler, joint_pos)
    # Cropped last, so that the final frame's velocity is that of the whole episode.
    kept, tokens = played_frames(episode), episode.tokens
    return Reference(
        **carried_over(episode),
        joint_names=robot.joint_names,
        joint_pos=joint_pos[kept],
        joint_vel=joint_vel[kept],
        driven=tuple(columns),
        root_pose=None if root_pose is None else root_pose[kept],
        root_vel=None if root_pose is None else pose_velocity(root_pose)[kept],
        whole_body=robot.floating and episode.root_pose is not None,
        objects={name: _raised(resampler.poses(path), shift)[kept] for name, path in episode.objects.items()},
        # Tokens are quantised, so a blend of two is no token.
        tokens=tokens and replace(tokens, values=resampler.held(tokens.values)[kept]),
        tracks={name: resampler.linear(track)[kept] for name, track in episode.tracks.items()},
        scene=episode.scene,
        notes=(*episode.notes, *notes, *root_notes),
    )


def _place_base(
    episode: Episode, robot: Robot, resampler: Resampler, joint_pos: Array
) -> tuple[Array | None, float, list[str]]:
    """The base's poses, the height by which the episode's world was raised, and notes."""
    if not robot.floating:
        note = f"{robot.name} is bolted down, so the motion of the dataset's root is not played."
        return None, 0.0, [] if episode.root_pose is None else [note]
    kinematics = Kinematics(robot)
    if episode.root_pose is None:
        standing = np.tile(standing_pose(kinematics, joint_pos[0]), (len(joint_pos), 1))
        return standing, 0.0, ["The dataset has no root pose, so the robot stands at the origin."]
    root_pose = resampler.poses(episode.root_pose)
    if episode.root_body not in (None, robot.base):
        root_pose = base_poses(kinematics, str(episode.root_body), root_pose, joint_pos)
    shift, note = floor_shift(kinematics, joint_pos, root_pose)
    return _raised(root_pose, shift), shift, [note]


def _raised(poses: Array, height: float) -> Array:
    poses[:, 2] += height
    return poses
