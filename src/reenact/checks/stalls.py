"""Stalled motors, which push against the scene or another arm without moving."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import over_stretches, seconds_of
from reenact.data import Finding, FindingKind
from reenact.geometry.series import runs
from reenact.robots.couplings import joints_above
from reenact.scenes.servo_law import effort_limits

STALL_SECONDS = 0.3
# The fraction of its effort limit at which a motor is saturated, and the speed below which its joint is blocked.
_SATURATED, _BLOCKED_RAD_S, _BLOCKED_M_S = 0.95, 0.3, 0.03
_HELD_BACK_RAD, _HELD_BACK_M = 0.05, 0.01
_TOUCH_M = 0.002


def check_stalls(run: Run) -> Iterator[Finding]:
    """Find stalled joints, ignoring fingers (a grasp stalls them) and the floor under a floating-base robot."""
    assert run.effort is not None
    robot, reference, rate = run.robot, run.reference, run.header.rates.control_hz
    limits = effort_limits(run.model)
    positions, speeds = run.joint_pos, np.abs(run.joint_vel)
    is_saturated = np.abs(run.effort) >= _SATURATED * limits
    # A model's effort limit may be far above the real motor's. A balancing policy leaves its reference on purpose.
    errors = np.abs(positions - reference.joint_pos[: len(positions)]) * (not robot.floating)
    is_stuck = is_saturated | (errors > np.where(robot.slides, _HELD_BACK_M, _HELD_BACK_RAD))
    is_stuck &= speeds < np.where(robot.slides, _BLOCKED_M_S, _BLOCKED_RAD_S)
    # Calibration errors may put a recorded pose inside the table, although the real arm only touched it.
    is_excused = robot.config.floor_tolerance_m > 0 and (reference.is_measured or bool(reference.measured))
    for joint in np.flatnonzero(is_stuck.sum(axis=0) > STALL_SECONDS * rate):
        if (name := robot.joint_names[joint]) in robot.fingers:
            continue
        blocked = {}
        for first, last in runs(is_stuck[:, joint]):
            if last - first >= STALL_SECONDS * rate:
                by_load = bool(is_saturated[first : last + 1, joint].mean() > 0.5)
                blocked[first, last] = _obstacle(run, name, first, last, with_loose=by_load)
        if obstacles := {stretch: geoms for stretch, geoms in blocked.items() if geoms}:
            first, last = max(obstacles, key=lambda each: each[1] - each[0])
            effort = f"{np.abs(run.effort[first : last + 1, joint]).max():.3g} {'N' if robot.slides[joint] else 'N m'}"
            link, other = map(run.scene.name, obstacles[first, last])
            text = f"{name} stalls at {effort} for {(last - first) / rate:.2f} s, with {link} against {other}"
            minor = is_excused and all(geom in run.scene.stood_on for _, geom in obstacles.values())
            yield replace(over_stretches(FindingKind.STALL, name, text, seconds_of(obstacles, run.time)), minor=minor)


def _obstacle(run: Run, joint: str, first: int, last: int, *, with_loose: bool) -> tuple[int, int] | None:
    """Return a geom that the joint moves and the geom that it touches, if there is contact in half of these frames."""
    scene, model = run.scene, run.scene.model
    contacts = scene.contacts(run.qpos[first : last + 1], _TOUCH_M)
    link, other = contacts.bodies.T
    is_moved = np.array([model.joint(joint).id in joints_above(model, body) for body in range(model.nbody)])
    counts = (is_moved[link] != is_moved[other]) & (with_loose | scene.is_link[other] | (model.body_weldid[other] == 0))
    if run.robot.floating:
        counts &= ~scene.is_link[other] & (contacts.geoms[:, 1] != scene.floor) & ~scene.is_foot[link]
    contacts = contacts[counts]
    if len(np.unique(contacts.frame)) < (last + 1 - first) / 2:
        return None
    own, touched = contacts.geoms[contacts.distance.argmin()].tolist()
    return own, touched
