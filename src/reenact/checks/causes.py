"""Grouping the findings that have one cause, and putting the worst first."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from reenact.checks.series import merged_ranges
from reenact.checks.support import KINDS as KINDS_OF_SUPPORT
from reenact.data import Finding
from reenact.data import FindingKind as Kind
from reenact.kinematics.extremities import limbs_of
from reenact.robots import Robot

_OF_DATA = [(kind,) for kind in (Kind.NON_FINITE, Kind.CONSTANT_ACTION, Kind.LAG, Kind.NOT_FOLLOWING, Kind.TELEPORT)]
_FIRST, _LAST = [(Kind.FALL, Kind.FAILURE), *_OF_DATA], [(Kind.LIMITS,), (Kind.SPEED,)]
_DEVIATIONS, _CONTACTS = (Kind.DRIFT, Kind.TOOL, Kind.OBJECT, Kind.REACH), [(Kind.COLLISION,), (Kind.STALL,)]
_FLOATING = [*_FIRST, (Kind.LIMITED,), (*_DEVIATIONS, Kind.POSE), KINDS_OF_SUPPORT, *_CONTACTS, *_LAST]
# The joints of a fixed-base robot leave their reference because it collides, and a cause comes before its effect.
_FIXED = [*_FIRST, _DEVIATIONS, *_CONTACTS, (Kind.POSE,), *_LAST]
_BY_LIMB, _BY_KIND = (Kind.COLLISION, Kind.POSE, Kind.STALL), (Kind.BELOW_FLOOR, Kind.FOOT_SLIDE)


def by_cause(findings: Iterable[Finding], robot: Robot) -> tuple[Finding, ...]:
    """Return one finding per cause, worst first.

    Each describes its worst subject, and lists the others as `related`.
    """
    tiers, limbs = _FLOATING if robot.floating else _FIXED, limbs_of(robot)

    def rank(finding: Finding) -> tuple[bool, int, bool, float]:
        """Sort by tier. Within a tier, links come before joints, and then larger ratios to the limit come first."""
        tier = next((number for number, kinds in enumerate(tiers) if finding.kind in kinds), len(tiers))
        return finding.minor, tier, finding.unit == "rad", -ratio_to_limit(finding)

    def cause(number: int, finding: Finding) -> Hashable:
        if finding.kind == Kind.POSE and robot.floating:  # A balancing robot deviates with its whole body.
            return finding.kind
        if finding.kind in _BY_LIMB:
            return (
                finding.kind,
                finding.where,
                frozenset(limbs.get(name, name) for name in finding.subject.split(" / ")),
            )
        return finding.kind if finding.kind in _BY_KIND else number

    groups: defaultdict[Hashable, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(sorted(findings, key=rank)):
        groups[cause(number, finding)].append(finding)
    return tuple(map(merged, groups.values()))


def ratio_to_limit(finding: Finding) -> float:
    return (finding.value or 0) / (finding.limit or 1)


def merged(group: list[Finding]) -> Finding:
    """Return the first finding of `group`, with the time ranges and the subjects of the others added."""
    worst, *others = group
    if not others:
        return worst
    ranges = merged_ranges(span for each in group if each.minor == worst.minor for span in each.ranges)
    return replace(worst, ranges=ranges, related=tuple(each.subject for each in others))
