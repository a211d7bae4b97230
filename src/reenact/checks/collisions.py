"""Collisions of the robot with itself or the scene, in the reference and in the simulated motion."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import Ranges, amount, seconds_of
from reenact.checks.survey import Survey
from reenact.data import Finding, FindingKind, IkResult, Where
from reenact.kinematics.collisions import TOLERANCE_M
from reenact.kinematics.extremities import limbs_of
from reenact.kinematics.overlaps import Overlap, overlaps_among, stretches_of
from reenact.robots import FLOOR

BRUSH_M = 0.01
"""A floating-base robot's contact with itself is minor up to this depth."""
SUNK_M = 0.02
"""A whole-body reference may be this deep in the terrain that carries it."""
_MOVED_M, _RESTING_M, _LEVEL, _STRIDE_FRAMES, _RESTING_SAMPLES = 0.01, 0.015, 0.7, 5, 3
_PLACES = {Where.REFERENCE: "in the reference", Where.PHYSICS: "in physics"}


def check_collisions(run: Run, survey: Survey) -> list[Finding] | None:
    """Return the collisions, or None if the robot has no collision shapes. `Support` checks floor penetration."""
    scene, reference, support = run.scene, run.reference, survey.support
    if not scene.has_shapes:
        return None
    # Any link may touch an object that the demonstration moves.
    handled = {name for name, path in reference.objects.items() if np.ptp(path[:, :3], axis=0).max() > _MOVED_M}
    floor = {FLOOR} if support else set()
    # Any link may also touch terrain on which the demonstration climbs, kneels or sits.
    terrain = _terrain(run) if support else set[str]()
    handled |= terrain | {joint.partition("/")[0] for joint in reference.object_joints}
    meant = handled | floor if run.kinematic or (support and support.lies_down) else handled
    found = {Where.REFERENCE if run.kinematic else Where.PHYSICS: overlaps_among(scene, survey.contacts, meant)}
    if not run.kinematic:
        unknown = run.layout.objects.keys() - reference.objects.keys()
        found = {Where.REFERENCE: overlaps_among(scene, survey.reference_contacts, handled | unknown | floor)} | found
    deep = (
        (each for each in overlaps_among(scene, survey.reference_contacts) if each.other in terrain) if terrain else ()
    )
    found[Where.REFERENCE] += [each for each in deep if each.depths.max() > SUNK_M]
    findings = [
        _finding(overlap, where, run)
        for where, overlaps in found.items()
        for overlap in overlaps
        if not (overlap.is_graze and reference.is_measured)
    ]
    subjects = {finding.subject for finding in findings}
    stored = _stored_table_contacts(reference.ik) if reference.ik else ()
    return [*(each for each in stored if each.subject not in subjects), *findings]


def _terrain(run: Run) -> set[str]:
    """Return the names of the fixed objects on which the reference rests its legs or its trunk."""
    scene, arms = run.scene, [limbs_of(run.robot)[arm.link] for arm in run.robot.arms.values()]
    if not (is_fixed := scene.model.body_weldid[1:] == 0).any():
        return set()
    near = scene.contacts(run.wanted_qpos()[::_STRIDE_FRAMES], _RESTING_M)
    near = near[np.r_[False, is_fixed][near.bodies[:, 1]] & (near.normal[:, 2] < -_LEVEL) & (near.distance > -SUNK_M)]
    near = near[np.array([limbs_of(run.robot).get(scene.name(geom)) not in arms for geom in near.geoms[:, 0]], bool)]
    frames = Counter(
        name for name, _ in {(scene.name(geom), at) for geom, at in zip(near.geoms[:, 1], near.frame, strict=True)}
    )
    return {name for name, count in frames.items() if count >= _RESTING_SAMPLES}


def _finding(overlap: Overlap, where: Where, run: Run) -> Finding:
    rate, depth = run.header.rates.control_hz, float(overlap.depths.max())
    ranges = tuple((first / rate, last / rate) for first, last in stretches_of(overlap.frames))
    is_brush = run.robot.floating and overlap.is_self and depth < BRUSH_M
    # A real arm has followed these commands, so such an overlap may be the error of its calibration.
    was_followed = overlap.is_graze and bool(run.reference.measured)
    time = overlap.frames[overlap.depths.argmax()] / rate
    return _collision(overlap.link, overlap.other, depth, time, ranges, where, is_brush or was_followed)


def _stored_table_contacts(ik: IkResult) -> Iterator[Finding]:
    """Yield the table contacts stored by IK, for traces of release 0.1, whose scene lacks the placed table."""
    for contact in (each for each in ik.table_contacts if each.depth_max_m is None):
        ranges = seconds_of(contact.frames, ik.time)
        yield _collision(contact.links[0], "table", None, ranges[0][0], ranges, Where.REFERENCE, False)


def _collision(
    link: str, other: str, depth: float | None, time: float, ranges: Ranges, where: Where, minor: bool
) -> Finding:
    deep = "" if depth is None else f" {amount(depth, 'm')}"
    return Finding(
        kind=FindingKind.COLLISION,
        subject=f"{link} / {other}",
        value=depth,
        unit="m",
        worst_time=float(time),
        ranges=ranges,
        limit=TOLERANCE_M,
        text=f"{link} is{deep} inside {other} {_PLACES[where]}",
        where=where.value,
        minor=minor,
    )
