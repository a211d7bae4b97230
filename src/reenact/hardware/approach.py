"""Checking that a real robot's path to the start of its motion is free of collisions."""

import numpy as np

from reenact.checks.series import amount
from reenact.data import Array
from reenact.hardware.checks import Check, Rehearsal
from reenact.kinematics.collisions import TOLERANCE_M, CollisionModel
from reenact.kinematics.overlaps import Overlap, find_overlaps
from reenact.robots.couplings import joints_above

_POSES = 200
# A parked robot may rest on itself or its table, which its rough collision shapes show as an overlap.
_RESTING_M = 0.03
# For a hinge in rad, and for a slide in m.
_IN_PLACE = 0.02, 0.005


def check_approach(rehearsal: Rehearsal, measured: Array) -> Check:
    """Check the path from the pose `measured` (J,). A pair may overlap as deeply as it does at either end."""
    if not np.isfinite(measured).all():
        return Check("approach", False, "it cannot be checked, as a measured position is not a number")
    if misplaced := _misplaced(rehearsal, measured):
        return Check("approach", False, misplaced)
    trace, reference, layout = rehearsal.trace, rehearsal.reference, rehearsal.trace.header.layout
    scene = CollisionModel(rehearsal.robot, trace.header.scene.physics_model(trace.asset_folders))
    first = next(trace.states()).qpos

    def overlaps(joint_pos: Array) -> dict[tuple[str, str], Overlap]:
        qpos = np.tile(first, (len(joint_pos), 1))
        qpos[:, layout.qpos_index] = joint_pos
        return {(each.link, each.other): each for each in find_overlaps(scene, qpos)}

    def depths(joint_pos: Array) -> dict[tuple[str, str], float]:
        return {pair: float(each.depths.max()) for pair, each in overlaps(joint_pos).items()}

    motion = reference.joint_pos.copy()
    motion[:, rehearsal.idle] = measured[rehearsal.idle]
    resting = {
        pair: min(float(each.depths[0]), np.inf if each.is_graze else _RESTING_M)
        for pair, each in overlaps(measured[None]).items()
    }
    ways = {"on the way to the start": (np.linspace(measured, motion[0], _POSES), reference.joint_pos[:1])}
    if len(rehearsal.idle):
        ways["as the joints that the rig does not command stay where they are"] = motion, reference.joint_pos
    for when, (path, rehearsed) in ways.items():
        known = depths(rehearsed)
        for pair, depth in sorted(depths(path).items(), key=lambda item: -item[1]):
            if depth > max(resting.get(pair, 0), known.get(pair, 0)) + TOLERANCE_M:
                collision = f"collision of {' / '.join(pair)}, {amount(depth, 'm')} deep, {when}"
                return Check("approach", False, f"{collision}; move the robot clear of it first")
    return Check("approach", True, "the straight way from the measured pose is free of collisions")


def _misplaced(rehearsal: Rehearsal, measured: Array) -> str | None:
    """Describe any uncommanded joint that carries a commanded arm and is not at its rehearsed position."""
    robot, model = rehearsal.robot, rehearsal.robot.model
    above = {joint for side in rehearsal.arms for joint in joints_above(model, model.body(robot.arms[side].link).id)}
    for joint in rehearsal.idle:
        name, off = robot.joint_names[joint], np.abs(rehearsal.reference.joint_pos[:, joint] - measured[joint]).max()
        if model.joint(name).id in above and off > _IN_PLACE[bool(robot.slides[joint])]:
            far = amount(off, "m" if robot.slides[joint] else "rad")
            return f"{name} carries an arm and is not commanded, but the rehearsal has it up to {far} from where it is"
    return None
