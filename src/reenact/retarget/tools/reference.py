"""Tool paths as a reference. IK runs, and its errors are measured, at the frames of the recording."""

from dataclasses import replace

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, IkResult, Reference
from reenact.geometry.poses import pose_errors
from reenact.geometry.series import eased, interpolate_poses
from reenact.retarget.base import standing_arms
from reenact.retarget.resample import Resampler, played_frames, velocity
from reenact.retarget.tools.assign import assigned
from reenact.retarget.tools.grippers import move_grippers
from reenact.retarget.tools.reach import alter_targets
from reenact.retarget.tools.residuals import summarised
from reenact.retarget.tools.solve import refuse_start, solve
from reenact.retarget.tools.surroundings import Surroundings
from reenact.retarget.tools.targets import targets_of
from reenact.robots import Robot, with_followers
from reenact.scenes import choose_scene
from reenact.settings import RetargetSettings


def retarget_tools(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None) -> Reference:
    """Place the paths in the robot's world, solve the F recorded frames, and resample the joints to T frames."""
    episode = assigned(episode, robot, settings)
    tools = episode.tool_paths
    assert tools
    arms, root_pose = standing_arms(robot, tools.poses)
    targets = targets_of(episode, robot, arms, settings)
    solved = np.tile(robot.home, (episode.frames, 1))
    openings, gripper_note = move_grippers(tools, robot, solved, settings)
    commanded, altered, altered_notes = alter_targets(targets.poses, arms, settings, shared=targets.table is not None)
    joint_paths, miss_m, iterations = solve(robot, arms, commanded, settings)
    if miss_m > settings.initial_position_tolerance_m:
        raise refuse_start(episode.source, robot, miss_m, targets, settings)
    for side, arm in arms.items():
        solved[:, arm.joints] = joint_paths[side]

    table = targets.table
    robot_from_table = tuple(table.robot_from_table.tolist()) if table else None
    chosen = choose_scene(robot, scene, episode.scene, robot_from_table, episode.index)
    surroundings = Surroundings(robot, chosen, root_pose)
    resampler, avoidance_notes = Resampler(episode.time), list[str]()
    joint_pos = resampler.linear(solved)
    if settings.avoid_collisions:
        from reenact.retarget.tools.avoid import avoid_collisions

        paths = solved, _by_arm(commanded), episode.time
        solved, joint_pos, *avoidance_notes = avoid_collisions(surroundings, arms, *paths, settings.clearance_m)

    wanted = _by_arm(targets.poses)
    achieved = _by_arm({side: arm.tool_pose(solved[:, arm.joints]) for side, arm in arms.items()})
    position, rotation = pose_errors(wanted, achieved)
    limit = robot.config.ik.max_joint_delta
    step = max(np.abs(np.diff(solved[:, arm.joints], axis=0)).max() for arm in arms.values())
    solver = {"solver": settings.solver, "max_joint_delta": limit, "joint_step_max": float(step)}
    recorded = {name: vars(tools)[name] for name in ("workspace", "source_tool", "tcp_calibration")}
    recorded["arm_joints"] = {side: [robot.joint_names[joint] for joint in arm.joints] for side, arm in arms.items()}
    thresholds = settings.max_ik_position_error_m, settings.max_ik_rotation_error_deg
    contacts = surroundings.contacts(solved)
    ik = IkResult(episode.time, position, rotation, *thresholds, *contacts, tools.bridged_frames, tuple(arms))
    if table:
        ik = replace(ik, orientation=settings.absolute_orientation, robot_from_table=robot_from_table)
        ik = replace(ik, table_profile=table.profile, table_sha256=table.sha256)
    series = {"qpos": solved, "target": wanted, "commanded": _by_arm(commanded), "achieved": achieved}
    series, details = series | {"opening": _by_arm(openings)}, solver | altered | targets.report | recorded
    ik, ik_notes = summarised(replace(ik, placement=targets.placement, series=series, details=details), ik.tools)

    approach = _approach(robot.home, solved[0], settings.approach_seconds)
    notes = [
        *episode.notes,
        *targets.notes,
        gripper_note,
        *altered_notes,
        f"start prepared: {iterations} iterations of {settings.solver}, targets reachable to {100 * miss_m:.2f} cm, "
        f"first frame {100 * position[0].max():.2f} cm and {rotation[0].max():.1f}° off",
        f"approach: {len(approach)} frames from the home pose, for videos only (--approach-seconds)",
        f"max_joint_delta: {limit:g} a frame; the largest step is {step:.4f}",
        *avoidance_notes,
        *ik_notes,
    ]

    frames = len(time := (np.arange(resampler.frames) / CONTROL_HZ)[played_frames(episode)])
    driven = {robot.joint_names[joint] for arm in arms.values() for joint in arm.joints}
    driven |= set(with_followers({name: 0.0 for side in arms for name in robot.arms[side].gripper}, robot.couplings))
    return Reference(
        episode=episode.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos[:frames],
        joint_vel=velocity(joint_pos)[:frames],
        driven=tuple(name for name in robot.joint_names if name in driven),
        root_pose=None if root_pose is None else np.tile(root_pose, (frames, 1)),
        root_vel=None if root_pose is None else np.zeros((frames, 6)),
        targets={side: interpolate_poses(time, episode.time, targets.poses[side]) for side in arms},
        achieved={side: arm.tool_pose(joint_pos[:frames, arm.joints]) for side, arm in arms.items()},
        openings={side: resampler.linear(openings[side])[:frames] for side in arms},
        ik=ik,
        approach=approach,
        scene=episode.scene,
        notes=tuple(notes),
    )


def _by_arm(series: dict[str, Array]) -> Array:
    """Stack the series of each arm into (F, A, ...)."""
    return np.stack(list(series.values()), axis=1)


def _approach(home: Array, start: Array, seconds: float) -> Array:
    """Return a smooth ramp (A, J) from the home pose to just before the start."""
    share = np.linspace(0, 1, round(seconds * CONTROL_HZ), endpoint=False)[:, None]
    return home + (start - home) * eased(share)
