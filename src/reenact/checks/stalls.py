"""Motors that push against the scene with all that they have, and get nowhere."""

from collections.abc import Iterator

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import over_stretches, seconds_of
from reenact.data import Finding, FindingKind
from reenact.geometry.series import runs
from reenact.robots.couplings import joints_above

STALL_SECONDS = 0.3
# The share of its effort limit from which a motor is saturated, and the speed under which its joint is blocked.
_SATURATED, _BLOCKED_RAD_S, _BLOCKED_M_S = 0.95, 0.3, 0.03
_TOUCH_M = 0.002


def check_stalls(run: Run) -> Iterator[Finding]:
    """Fingers are left out, as a grasp stalls them. So is the floor under a floating-base robot, which carries it."""
    assert run.effort is not None
    robot, rate = run.robot, run.header.rates.control_hz
    limits = np.where(run.model.actuator_forcelimited, run.model.actuator_forcerange[:, 1], np.inf)
    positions = run.qpos[:, run.layout.qpos_index]
    speeds = np.abs(np.diff(positions, axis=0, prepend=positions[:1])) * rate
    is_slow = speeds < np.where(robot.slides, _BLOCKED_M_S, _BLOCKED_RAD_S)
    is_stuck = (np.abs(run.effort) >= _SATURATED * limits) & is_slow

    def lasting(flags: np.ndarray) -> list[tuple[int, int]]:
        return [(first, last) for first, last in runs(flags) if last - first >= STALL_SECONDS * rate]

    for joint in np.flatnonzero(is_stuck.sum(axis=0) > STALL_SECONDS * rate):
        if (name := robot.joint_names[joint]) in robot.fingers:
            continue
        stretches = lasting(is_stuck[:, joint])
        blocked = [(each, found) for each in stretches if (found := _obstacle(run, name, *each))]
        if blocked:
            unit = "N" if robot.slides[joint] else "N m"
            (first, last), (link, other) = max(blocked, key=lambda each: each[0][1] - each[0][0])
            text = f"{name} stalls at {limits[joint]:.3g} {unit} for {(last - first) / rate:.2f} s"
            ranges = seconds_of([stretch for stretch, _ in blocked], run.time)
            yield over_stretches(FindingKind.STALL, name, f"{text}, with {link} against {other}", ranges)


def _obstacle(run: Run, joint: str, first: int, last: int) -> tuple[str, str] | None:
    """A link that the joint moves and what it touches in the scene, if it does so in half of these frames."""
    scene, model = run.scene, run.scene.model
    contacts = scene.contacts(run.qpos[first : last + 1], _TOUCH_M)
    link, other = contacts.bodies.T
    is_moved = np.array([model.joint(joint).id in joints_above(model, body) for body in range(model.nbody)])
    is_carried = run.robot.floating & ((contacts.geoms[:, 1] == scene.floor) | scene.is_foot[link])
    contacts = contacts[is_moved[link] & ~scene.is_link[other] & ~is_carried]
    if len(np.unique(contacts.frame)) < (last + 1 - first) / 2:
        return None
    geoms = contacts.geoms[contacts.distance.argmin()]
    return scene.name(geoms[0]), scene.name(geoms[1])
