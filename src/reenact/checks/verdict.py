"""All checks of one run, as one list of findings."""

from collections.abc import Iterable
from dataclasses import replace

from reenact.checks import recording, reference, tracking
from reenact.checks.causes import by_cause
from reenact.checks.collisions import check_collisions
from reenact.checks.ik import check_reach, check_tracking_loss
from reenact.checks.limited import check_limited
from reenact.checks.objects import check_objects
from reenact.checks.run import Run
from reenact.checks.stalls import check_stalls
from reenact.checks.support import KINDS as KINDS_OF_SUPPORT
from reenact.checks.survey import Survey
from reenact.checks.teleports import check_teleports
from reenact.data import PLANNER, Finding, Outcome
from reenact.data import FindingKind as Kind
from reenact.kinematics.extremities import for_size
from reenact.settings import CheckSettings


def check_run(outcome: Outcome, run: Run, settings: CheckSettings, survey: Survey | None = None) -> Outcome:
    """Return `outcome` with findings and tracking figures. `survey` holds measurements made during the run."""
    (survey := survey or Survey(run)).catch_up()
    links = survey.links
    found: dict[str, Iterable[Finding]] = {}
    ik, of_data = run.reference.ik, run.reference.data_findings
    # The demonstration may be an object's path or the tools' paths, whatever the joints do.
    is_objects = run.reference.lead is not None and run.reference.objects
    if not run.kinematic:
        found |= {kind: [each for each in outcome.findings if each.kind == kind] for kind in (Kind.FALL, Kind.FAILURE)}
        found[Kind.FALL] = [tracking.with_remedy(run, each) for each in found[Kind.FALL]]
        if links:
            found[Kind.DRIFT] = tracking.check_drift(run, settings.max_drift_m)
        if ik and run.reference.targets and not is_objects:
            found[Kind.TOOL] = tracking.check_tools(run, ik)
        elif not is_objects:
            whole = links if run.reference.whole_body else None
            limit = for_size(run.robot, settings.max_pose_error_m, CheckSettings().max_pose_error_m)
            of_links = tracking.check_link_poses(run, whole, limit) if whole else ()
            found[Kind.POSE] = [*of_links, *tracking.check_joint_poses(run)]
        if run.reference.objects.keys() & run.layout.objects.keys():
            found[Kind.OBJECT] = list(check_objects(run, settings.max_pose_error_m))
    else:
        found[Kind.FAILURE] = [each for each in outcome.findings if each.is_failure]
    if ik:
        found[Kind.REACH] = check_reach(ik) if not is_objects or found.get(Kind.OBJECT) else ()
        found[Kind.TRACKING_LOSS] = check_tracking_loss(ik)
    if survey.support:
        found |= {kind: [each for each in survey.of_support if each.kind == kind] for kind in KINDS_OF_SUPPORT}
    if (collisions := check_collisions(run, survey)) is not None:
        found[Kind.COLLISION] = collisions
        if not run.kinematic:
            found[Kind.STALL] = check_stalls(run)
    found[Kind.TELEPORT] = check_teleports(run)
    found[Kind.LIMITS] = reference.check_limits(run, run.reference.joint_pos)
    found[Kind.SPEED] = reference.check_speed(run, run.reference.joint_vel, settings.max_joint_speed)
    if run.header.controller.name == PLANNER:
        found = {kind: list(each) for kind, each in found.items()}
        found[Kind.LIMITED] = check_limited(run, [finding for each in found.values() for finding in each])
        for finding in reference.check_planned_limits(run, settings.max_joint_speed):
            found[finding.kind] = [*found[finding.kind], finding]
    if of_data is not None:
        for kind in dict.fromkeys([*recording.KINDS, *run.reference.data_checks, *(each.kind for each in of_data)]):
            found[kind] = [*found.get(kind, ()), *(each for each in of_data if each.kind == kind)]

    sections = {"tracking": tracking.tracking_figures(run, links)}
    if run.reference.measured and not run.kinematic:
        sections["real_gap"] = tracking.real_gap_figures(run)
    return replace(
        outcome,
        findings=by_cause((finding for each in found.values() for finding in each), run.robot),
        checks=tuple(found),
        report=outcome.report | {"kinematic": run.kinematic} | {name: each for name, each in sections.items() if each},
    )
