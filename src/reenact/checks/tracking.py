"""Where the robot, its tools and the objects strayed from the demonstration in physics."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reenact.checks.ik import off_target
from reenact.checks.links import LinkErrors
from reenact.checks.objects import object_figures
from reenact.checks.run import Run
from reenact.checks.series import LASTING_SECONDS, past_limit
from reenact.data import PLANNER, Array, Finding, FindingKind, IkResult, Layout, Reference, State, judged_joints
from reenact.geometry.poses import compose, pose_errors
from reenact.geometry.rotations import turn_between
from reenact.kinematics.forward import Kinematics

MAX_HEADING_DEG = 30.0
_TRACKERS = ("twist2", "tracker", "sonic")
# A balancing policy moves single joints away from the reference on purpose, so its limit is wider.
MAX_JOINT_ERROR_RAD, MAX_BALANCING_JOINT_ERROR_RAD, MAX_SLIDE_ERROR_M = 0.2, 0.8, 0.03


def mean_joint_error(reference: Reference, tracked: Collection[str] | None, states: Sequence[State]) -> Array | None:
    """Return (T,): the mean joint error in each state, or None if no joint is both driven and tracked."""
    if not len(joints := judged_joints(reference, tracked)):
        return None
    frames = np.minimum([state.frame for state in states], reference.frames - 1)
    joint_pos = np.array([state.qpos for state in states])[:, states[0].layout.qpos_index]
    return np.asarray(np.abs(joint_pos - reference.joint_pos[frames])[:, joints].mean(axis=1))


def tracking_figures(run: Run, links: LinkErrors | None) -> dict[str, Any]:
    """The `tracking` section of the report."""
    figures: dict[str, Any] = {}
    if len(joints := judged_joints(run.reference, run.header.controller.tracked)):
        error = sum(map(run.joint_error, joints), np.zeros(len(run.qpos))) / len(joints)
        figures |= {"joint_error_mean_rad": float(error.mean()), "joint_error_worst_frame_rad": float(error.max())}
        figures |= {"joints": len(joints), "joints_driven": len(run.reference.driven)}
    if links:
        figures["drift_max_m"] = float(_drift(run).max())
        figures |= {"mpjpe_global_mm": 1000 * links.mpjpe_global, "mpjpe_local_mm": 1000 * links.mpjpe_local}
        figures |= {"velocity_error_mm": 1000 * links.velocity, "acceleration_error_mm": 1000 * links.acceleration}
    if objects := object_figures(run):
        figures["objects"] = objects
    return figures


def real_gaps(reference: Reference, layout: Layout, qpos: Array, frames: Any) -> dict[str, Array]:
    """Return (T,) by joint: the distance of `qpos` (T, nq) from the real robot's recorded state at `frames`."""
    places = dict(zip(layout.joint_names, layout.joint_qpos, strict=True))
    return {name: np.abs(qpos[:, places[name]] - real[frames]) for name, real in reference.measured.items()}


def real_gap_figures(run: Run) -> dict[str, Any]:
    """Return the `real_gap` section of the report. Its overall figures exclude grippers and slide joints."""
    gaps, robot = real_gaps(run.reference, run.layout, run.qpos, slice(len(run.qpos))), run.robot
    units = {name: "m" if slides else "rad" for name, slides in zip(robot.joint_names, robot.slides, strict=True)}
    joints = {k: {"mean": float(gap.mean()), "max": float(gap.max()), "unit": units[k]} for k, gap in gaps.items()}
    arm = np.array([gap for name, gap in gaps.items() if units[name] == "rad" and name not in robot.fingers])
    return ({"mean_rad": float(arm.mean()), "max_rad": float(arm.max())} if arm.size else {}) | {"joints": joints}


def with_remedy(run: Run, fall: Finding) -> Finding:
    return replace(fall, text=fall.text.removesuffix(remedy := _remedy(run)) + remedy)


def check_drift(run: Run, limit: float) -> Iterator[Finding]:
    base, kind = run.robot.base, FindingKind.DRIFT
    hint = _remedy(run)
    yield from past_limit(kind, base, "is {} from the reference's path" + hint, _drift(run), run.time, limit, "m")
    turn = np.degrees(np.abs(turn_between(run.wanted_root[:, 3:], run.root[:, 3:])))
    yield from past_limit(
        kind, f"{base} heading", "is {} off" + hint, turn, run.time, MAX_HEADING_DEG, "deg", LASTING_SECONDS
    )


def check_link_poses(run: Run, links: LinkErrors, limit: float) -> Iterator[Finding]:
    for name, error in zip(links.names, links.pose.T, strict=True):
        text = "is {} from the reference's pose"
        yield from past_limit(FindingKind.POSE, name, text, error, run.time, limit, "m", LASTING_SECONDS)


def check_joint_poses(run: Run) -> Iterator[Finding]:
    """Check every joint that the episode drives, except the fingers, which a grasped object blocks."""
    robot, text = run.robot, "is {} from the reference's pose"
    gaps = real_gaps(run.reference, run.layout, run.qpos, slice(len(run.qpos)))
    for joint, name in enumerate(robot.joint_names):
        if name in run.reference.driven and name not in robot.fingers:
            limit, unit = (MAX_SLIDE_ERROR_M, "m") if robot.slides[joint] else (_hinge_limit(run, joint), "rad")
            error = run.joint_error(joint)
            if name in gaps:  # A joint that lags its command as the real one did is where it should be.
                error = np.minimum(error, gaps[name])
            yield from past_limit(FindingKind.POSE, name, text, error, run.time, limit, unit, LASTING_SECONDS)


def _hinge_limit(run: Run, joint: int) -> float:
    """Return a hinge's error limit in radians.

    A whole-body motion gets the wider limit, unless it moves a joint that the controller ignores.
    """
    is_ignored = (tracked := run.header.controller.tracked) is not None and run.robot.joint_names[joint] not in tracked
    is_missed = is_ignored and np.ptp(run.reference.joint_pos[:, joint]) > 2 * MAX_JOINT_ERROR_RAD
    return MAX_BALANCING_JOINT_ERROR_RAD if run.reference.whole_body and not is_missed else MAX_JOINT_ERROR_RAD


def check_tools(run: Run, ik: IkResult) -> Iterator[Finding]:
    kinematics, arms = Kinematics(run.robot), run.robot.arms
    root = run.root if run.layout.root else None
    for side, targets in run.reference.targets.items():
        link = kinematics.poses([arms[side].link], run.joint_pos, root)[:, 0]
        achieved, targets = (
            compose(link, arms[side].link_from_tool),
            run.reference.in_scene(targets[: len(link)], run.qpos[0], run.layout),
        )
        errors, text = pose_errors(targets, achieved), "is {} from its target"
        yield from off_target(FindingKind.TOOL, f"{side} tool", text, *errors, run.time, ik, LASTING_SECONDS)


def _drift(run: Run) -> Array:
    return np.asarray(np.hypot(*(run.root - run.wanted_root)[:, :2].T))


def _remedy(run: Run) -> str:
    """Return the advice to append to a drift or a fall finding."""
    controller = run.header.controller
    if controller.name == PLANNER:
        return " (try --refine thorough)" * (controller.refined == "quick")
    if controller.name not in _TRACKERS:
        return ""
    return f" (try --controller planner{'' if controller.refined else ', or --refine quick'})"
