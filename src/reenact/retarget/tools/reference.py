"""Tool paths as a reference.

Beside `target/SIDE`, `achieved/SIDE` and `opening/SIDE` at the control rate, its `ik/NAME` tracks have a row for each
frame of the recording, at which the errors are measured. Where these have a second axis for the arms, left is first.
"""

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, Reference
from reenact.geometry.poses import pose_errors
from reenact.geometry.series import interpolate_poses
from reenact.retarget.resample import Resampler, frames_within, velocity
from reenact.retarget.tools.contacts import find_contacts
from reenact.retarget.tools.errors import summarise
from reenact.retarget.tools.grippers import move_grippers
from reenact.retarget.tools.reach import alter_targets
from reenact.retarget.tools.solve import refuse_start, solve
from reenact.retarget.tools.standing import standing_arms
from reenact.retarget.tools.targets import targets_of
from reenact.robots import Robot
from reenact.settings import ReplaySettings


def retarget_tools(episode: Episode, robot: Robot, settings: ReplaySettings) -> Reference:
    arms, root_pose = standing_arms(robot)
    targets = targets_of(episode, robot, arms, settings)
    solved = np.tile(robot.home, (episode.frames, 1))
    openings, gripper_note = move_grippers(episode, robot, solved, settings)
    commanded, altered, altered_notes = alter_targets(targets.poses, arms, settings, shared=targets.table is not None)
    paths, miss, iterations = solve(robot, arms, commanded, settings)
    if miss > settings.initial_position_tolerance_m:
        raise refuse_start(episode.source, robot, miss, targets, settings)
    for side, arm in arms.items():
        solved[:, arm.joints] = paths[side]

    wanted = np.stack([targets.poses[side] for side in arms], axis=1)
    achieved = np.stack([arm.tool_pose(paths[side]) for side, arm in arms.items()], axis=1)
    position, rotation = pose_errors(wanted, achieved)
    figures, figure_notes = summarise(episode.time, list(arms), position, rotation, settings)
    robot_from_table = targets.table.robot_from_table if targets.table else None
    contacts, contact_notes = find_contacts(robot, arms, solved, root_pose, robot_from_table)
    limit, step = robot.config.ik.max_joint_delta, max(np.abs(np.diff(q, axis=0)).max() for q in paths.values())
    approach = _approach(robot.home, solved[0], settings.approach_seconds)
    notes = [
        *episode.notes,
        *targets.notes,
        gripper_note,
        *altered_notes,
        f"start prepared: {iterations} iterations of {settings.solver}, targets reachable to {100 * miss:.2f} cm, "
        f"first frame {100 * position[0].max():.2f} cm and {rotation[0].max():.1f}° off",
        f"approach: {len(approach)} frames from the home pose, for videos only (--approach-seconds)",
        f"max_joint_delta: {limit:g} a frame; the largest step is {step:.4f}",
        *figure_notes,
        *contact_notes,
    ]
    solver = {"solver": settings.solver, "max_joint_delta": limit, "joint_step_max": float(step)}

    resampler = Resampler(episode.time)
    joint_pos = resampler.linear(solved)
    frames = min(resampler.frames, frames_within(min(settings.duration or np.inf, episode.time[-1] + 1)))
    tracks = {
        "ik/time": episode.time,
        "ik/qpos": solved,
        "ik/target": wanted,
        "ik/commanded": np.stack([commanded[side] for side in arms], axis=1),
        "ik/achieved": achieved,
        "ik/position_error_m": position,
        "ik/rotation_error_deg": rotation,
        "ik/opening": np.stack([openings[side] for side in arms], axis=1),
    }
    for side, arm in arms.items():
        tracks[f"target/{side}"] = interpolate_poses(np.arange(frames) / CONTROL_HZ, episode.time, targets.poses[side])
        tracks[f"achieved/{side}"] = arm.tool_pose(joint_pos[:frames, arm.joints])
        tracks[f"opening/{side}"] = resampler.linear(openings[side])[:frames]
    driven = {robot.joint_names[joint] for arm in arms.values() for joint in arm.joints}
    driven |= {name for arm in robot.config.arms.values() for name in arm.gripper}
    return Reference(
        episode=episode.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos[:frames],
        joint_vel=velocity(joint_pos)[:frames],
        driven=tuple(name for name in robot.joint_names if name in driven),
        root_pose=None if root_pose is None else np.tile(root_pose, (frames, 1)),
        root_vel=None if root_pose is None else np.zeros((frames, 6)),
        tracks=tracks,
        task=episode.task,
        meta=episode.meta | {"approach_qpos": approach.tolist()},
        report={"ik": figures | solver | contacts | altered | targets.report | episode.meta["tools"]},
        notes=tuple(notes),
        inputs=episode.inputs,
    )


def _approach(home: Array, start: Array, seconds: float) -> Array:
    """(A, J) from rest at home to just before the start."""
    share = np.linspace(0, 1, round(seconds * CONTROL_HZ), endpoint=False)[:, None]
    return home + (start - home) * share**2 * (3 - 2 * share)
