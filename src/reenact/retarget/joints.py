"""Retargeting by joint name."""

from dataclasses import replace

import numpy as np

from reenact.data import Array, Episode, Reference
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.retarget.base import AIRBORNE_HEIGHT, base_poses, floor_shift
from reenact.retarget.columns import JointColumns, check_ranges
from reenact.retarget.fingers import with_finger_joints
from reenact.retarget.names import match_joints, unplayed
from reenact.retarget.resample import Resampler, played_frames, pose_velocity, velocity
from reenact.robots import Robot
from reenact.settings import RetargetSettings


def retarget_joints(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None) -> Reference:
    """Return the episode on this robot's joints at the control rate, starting on the floor."""
    episode = with_finger_joints(episode, robot)
    columns, notes = match_joints(episode, robot)
    converter = JointColumns(episode, robot, columns, notes)
    joints = converter.positions(dict(zip(episode.joint_names, episode.joint_pos.T, strict=True)))
    joints = {name: joints[name] for name in robot.joint_names if name in joints}
    if followers := [name for name in joints if name not in converter.rules]:
        notes.append(f"These joints follow another, as the model says: {', '.join(followers)}.")
    if undriven := [name for name in robot.joint_names if name not in joints]:
        notes.append(f"The dataset has no column for these joints, which hold the home pose: {', '.join(undriven)}.")
    notes += check_ranges(episode, robot, joints, {joint: rule.column for joint, rule in converter.rules.items()})

    resampler = Resampler(episode.time)
    if not resampler.unchanged:
        notes.append(resampler.note)

    joint_pos = np.tile(robot.home, (resampler.frames, 1))
    joint_vel = np.zeros_like(joint_pos)
    for place, (joint, values) in zip(robot.index(joints), joints.items(), strict=True):
        joint_pos[:, place] = resampler.linear(values)
        if episode.joint_vel is None or joint not in columns:
            joint_vel[:, place] = velocity(joint_pos[:, place])
        else:
            joint_vel[:, place] = converter.rules[joint].slope * resampler.linear(episode.joint_vel[:, columns[joint]])
    rules = {joint: converter.rules[joint] for joint in columns if converter.rules[joint].column in episode.efforts}
    efforts = {joint: np.sign(rule.slope) * episode.efforts[rule.column] for joint, rule in rules.items()}
    measured = {joint: values for joint, values in converter.positions(episode.measured).items() if joint in columns}

    root_pose, shift, root_notes = _place_base(episode, robot, resampler, joint_pos, scene)
    # Cropped last, so that the final frame's velocity is that of the whole episode.
    kept, tokens = played_frames(episode), episode.tokens
    return Reference(
        episode=episode.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos[kept],
        joint_vel=joint_vel[kept],
        driven=tuple(joints),
        efforts={joint: resampler.linear(values)[kept] for joint, values in efforts.items()},
        measured={joint: resampler.linear(values)[kept] for joint, values in measured.items()},
        root_pose=None if root_pose is None else root_pose[kept],
        root_vel=None if root_pose is None else pose_velocity(root_pose)[kept],
        whole_body=robot.floating and episode.root_pose is not None,
        objects={name: _raised(resampler.poses(path), shift)[kept] for name, path in episode.objects.items()},
        object_joints={name: resampler.linear(values)[kept] for name, values in episode.object_joints.items()},
        # Tokens are quantised, so they cannot be interpolated.
        tokens=tokens and replace(tokens, values=resampler.held(tokens.values)[kept]),
        scene=episode.scene,
        data_findings=unplayed(episode, robot, columns.values(), joints) or None,
        notes=(*episode.notes, *notes, *root_notes),
    )


def _place_base(
    episode: Episode, robot: Robot, resampler: Resampler, joint_pos: Array, scene: str | None
) -> tuple[Array | None, float, list[str]]:
    """Return the base's poses (T, 7), the height by which the episode's world was raised, and notes."""
    if not robot.floating:
        note = f"{robot.name} has a fixed base, so the motion of the dataset's root is not played."
        return None, 0.0, [] if episode.root_pose is None else [note]
    kinematics = Kinematics(robot)
    if episode.root_pose is None:
        standing = np.tile(standing_pose(kinematics, joint_pos[0]), (len(joint_pos), 1))
        return standing, 0.0, ["The dataset has no root pose, so the robot stands at the origin."]
    root_pose = resampler.poses(episode.root_pose)
    if episode.root_body not in (None, robot.base):
        root_pose = base_poses(kinematics, str(episode.root_body), root_pose, joint_pos)
    shift, note = floor_shift(kinematics, joint_pos, root_pose)
    if shift < -AIRBORNE_HEIGHT and (scene or episode.scene):
        from reenact.retarget.stage import Stage  # It imports SciPy.

        if 0 < (height := Stage(robot, episode, scene).height_under(joint_pos, root_pose)) < AIRBORNE_HEIGHT - shift:
            shift, note = shift + height, f"The motion starts on an object of the scene, {height:.2f} m high."
    return _raised(root_pose, shift), shift, [note] * (round(shift, 4) != 0)


def _raised(poses: Array, height: float) -> Array:
    poses[:, 2] += height
    return poses
