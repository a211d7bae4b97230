"""`--refine` for a clip: a reference whose grasps carry the object."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.control import Controllers
from reenact.control.servos import MAX_LEAD_RAD, dex3_joints
from reenact.data import CONTROL_HZ, PLANNER, Array, Episode, Reference
from reenact.errors import InputError
from reenact.kinematics.wrists import wrist_arms
from reenact.planning.grasps.arms import rehearsed
from reenact.planning.grasps.attempts import Attempt, family_heads
from reenact.planning.grasps.search import GRASP_BUDGETS, GraspSearch
from reenact.planning.grasps.trials import HOLDS
from reenact.planning.planner import Planner
from reenact.retarget import with_episode
from reenact.retarget.clips.carrier import Carrier
from reenact.retarget.clips.clip import clip_of
from reenact.retarget.clips.reference import (
    carried_reference,
    floating_reference,
    reference_of,
    scene_name,
    without_drop,
)
from reenact.robots import Robot, ServoedHands
from reenact.settings import RetargetSettings, StageSettings
from reenact.sim import build_simulation


def grasping_reference(episode: Episode, robot: Robot, options: RetargetSettings, settings: StageSettings) -> Reference:
    control = settings.control
    clip, budget = without_drop(clip_of(episode, robot, options)), GRASP_BUDGETS[control.refine.replace("off", "quick")]
    if (scene := settings.model.scene) and scene != (own := scene_name(robot)):
        raise InputError(
            f"A grasp is searched for in the clip's own scene, {own}, which holds its object. Leave out --scene. "
            "To render the run elsewhere, use `reenact render --scene`."
        )
    is_sonic = options.envelope == "sonic" and len(dex3_joints(robot))
    with GraspSearch(clip, robot, budget, control.threads, MAX_LEAD_RAD if is_sonic else np.inf) as search:
        if search.handling.holds:
            Planner(search).plan()
    if not search.latest.attempts:
        made = reference_of(clip, robot, options, settings.model.scene)
        note = "No hand of the clip moves its object, so there is no grasp to search for."
        return with_episode(replace(made, lead=np.zeros_like(made.joint_pos), notes=(*made.notes, note)), episode)
    if isinstance(robot, ServoedHands):
        best = search.latest.attempts[0]
        made = floating_reference(search.handling.played(best.taken), robot)
    else:
        made, best = _on_arms(search, robot, options, settings)
    return with_episode(_reported(made, search, best), episode)


def _reported(made: Reference, search: GraspSearch, best: Attempt) -> Reference:
    holds = [
        {"side": side, "start_s": first / CONTROL_HZ, "end_s": last / CONTROL_HZ, "from_person_m": grasp.from_person_m}
        for (first, last, side), grasp, *_ in best.taken
    ]
    has_held = best.holds and search.latest.has_held
    report = {"holds": holds, "tried": search.tried, "robust": has_held and best.is_robust}
    report["lead_in_s"] = search.handling.lead_in / CONTROL_HZ
    verdict = "The best one holds the object, and" if has_held else "None holds the object securely. The best one"
    note = f"Tried {search.tried} grasps. {verdict} is {100 * best.from_person_m:.1f} cm from the person's."
    return replace(made, report=made.report | {"grasps": report}, notes=(*made.notes, note))


def _on_arms(
    search: GraspSearch, robot: Robot, options: RetargetSettings, settings: StageSettings
) -> tuple[Reference, Attempt]:
    """Try the best grasps on the robot's arms, and return the first that holds, or else the best."""
    controllers, found = Controllers(robot, settings.control), []
    for attempt, carrier, move in _by_reach(search, robot, options):
        placed = carrier.at(move)
        reference = carried_reference(carrier, placed, robot, settings.model.scene)
        controller, info = controllers.choose(reference)
        if info.name == PLANNER:  # The planner corrects its own tracking errors.
            return reference, attempt
        simulation = build_simulation(robot, reference, info, settings.model.scene)
        hands = placed.clip.motion.hands
        wrists = [(arm, hands[side].wrist) for side, arm in wrist_arms(robot, tuple(hands)).items()]
        reference, trial = rehearsed(robot, simulation, controller, reference, wrists, search.budget.rehearsals)
        found.append((trial.cost, reference, attempt))
        if trial.error < HOLDS:
            break
    return min(found, key=lambda each: each[0])[1:]


def _by_reach(search: GraspSearch, robot: Robot, options: RetargetSettings) -> Iterator[tuple[Attempt, Carrier, Array]]:
    """Return the most promising grasps first, each with the scene placement that suits it."""
    heads = family_heads(search.latest.attempts)
    heads = [each for each in heads if each.holds][: 2 * search.budget.for_arm] or heads[:2]
    rated = []
    for attempt in heads:
        carrier = Carrier(search.handling.played(attempt.taken), robot, options)
        move, cost = carrier.best_move()
        rated.append((cost + attempt.rank[1], attempt, carrier, move))
    return (each[1:] for each in sorted(rated, key=lambda each: each[0])[: search.budget.for_arm])
