"""Where the robot meets itself or the scene, in the reference and in what physics made of it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import Ranges, amount, seconds_of
from reenact.checks.support import Support
from reenact.data import Finding, FindingKind, IkResult
from reenact.kinematics.collisions import TOLERANCE_M, CollisionModel
from reenact.kinematics.overlaps import Overlap, find_overlaps, stretches_of
from reenact.robots import FLOOR

_MOVED_M = 0.01


def check_collisions(run: Run, support: Support | None) -> list[Finding] | None:
    """None if the robot has no shapes with which to collide. With `support`, the floor is its concern."""
    scene, reference = CollisionModel(run.robot, run.model), run.reference
    if not scene.has_shapes:
        return None
    # The demonstration handles the objects that it moves, with whichever links.
    handled = {name for name, path in reference.objects.items() if np.ptp(path[:, :3], axis=0).max() > _MOVED_M}
    floor = {FLOOR} if support else set()
    meant = handled | floor if run.kinematic or (support and support.lies_down) else handled
    found = {"in the reference" if run.kinematic else "in physics": find_overlaps(scene, run.qpos, meant)}
    if not run.kinematic:
        unknown = run.layout.objects.keys() - reference.objects.keys()
        found = {"in the reference": find_overlaps(scene, run.wanted_qpos(), handled | unknown | floor)} | found
    by_pair: defaultdict[tuple[str, str], dict[str, Overlap]] = defaultdict(dict)
    for where, overlaps in found.items():
        for overlap in overlaps:
            by_pair[overlap.link, overlap.other][where] = overlap
    findings = {each.subject: each for each in (_finding(pair, run) for pair in by_pair.values())}
    if reference.ik:
        findings = {each.subject: each for each in _stored_table_contacts(reference.ik)} | findings
    return list(findings.values())


def _finding(overlaps: dict[str, Overlap], run: Run) -> Finding:
    worst, rate = max(overlaps.values(), key=lambda each: each.depths.max()), run.header.rates.control_hz
    frames, depth = np.unique(np.concatenate([each.frames for each in overlaps.values()])), float(worst.depths.max())
    ranges = tuple((first / rate, last / rate) for first, last in stretches_of(frames))
    return _collision(worst.link, worst.other, depth, worst.frames[worst.depths.argmax()] / rate, ranges, *overlaps)


def _stored_table_contacts(ik: IkResult) -> Iterator[Finding]:
    """The scene of a trace of 0.1 does not have the table where the placement put it, but its IK was checked."""
    for contact in (each for each in ik.table_contacts if each.depth_max_m is None):
        ranges = seconds_of(contact.frames, ik.time)
        yield _collision(contact.links[0], "table", None, ranges[0][0], ranges, "in the reference")


def _collision(link: str, other: str, depth: float | None, time: float, ranges: Ranges, *where: str) -> Finding:
    deep = "" if depth is None else f" {amount(depth, 'm')}"
    return Finding(
        kind=FindingKind.COLLISION,
        subject=f"{link} / {other}",
        value=depth,
        unit="m",
        worst_time=float(time),
        ranges=ranges,
        limit=TOLERANCE_M,
        text=f"{link} is{deep} inside {other} {' and '.join(where)}",
    )
