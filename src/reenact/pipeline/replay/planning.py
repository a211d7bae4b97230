"""`--controller planner`: planning an episode's commands from the model alone, before it is played."""

from contextlib import ExitStack
from typing import Any

from reenact.control.planned import PlannedServos
from reenact.data import Command, ControllerInfo, Reference
from reenact.pipeline.replay.stepping import Playback, lock_step, start_simulation
from reenact.planning.carrying.guide import Guide, guides_for
from reenact.planning.carrying.result import Result, has_lost_object, result_of
from reenact.planning.ilqr.search import ILQR_BUDGETS, IlqrSearch
from reenact.planning.planner import Planner
from reenact.robots import Robot
from reenact.settings import ReplaySettings


def planned(
    robot: Robot, reference: Reference, servos: PlannedServos, info: ControllerInfo, settings: ReplaySettings
) -> Playback:
    """Plan the episode with each grip in turn, and return the first good plan, or else the best.

    A plan that loses an object is paused. The paused plan that got furthest is finished only if no plan is good.
    """
    simulation, budget = start_simulation(robot, reference, info, settings), ILQR_BUDGETS[str(info.refined)]
    if simulation.outcome:  # The episode ends in its first state.
        return Playback([])

    def played(commands: list[Command]) -> tuple[Result, Playback]:
        first = simulation.snapshot()
        for _ in lock_step(simulation, Playback(commands), reference):
            pass
        result = result_of(simulation), Playback(commands, simulation.qpos_by_frame.copy())
        simulation.restore(first)  # The next search starts from it.
        return result

    def search_with(guide: Guide | None) -> IlqrSearch:
        return stack.enter_context(IlqrSearch(robot, simulation, servos, budget, settings.control.threads, guide))

    finished, put_aside = list[tuple[Result, Playback]](), list[Planner[Any]]()
    with ExitStack() as stack:
        for guide in guides_for(robot, simulation.physics.model, reference, budget.grips):
            planner = Planner(search := search_with(guide))
            commands = planner.plan(lambda: has_lost_object(search.simulation))
            if not planner.is_finished:
                put_aside.append(planner)
                continue
            finished.append(played(commands))
            if finished[-1][0].is_good:
                return finished[-1][1]
        if put_aside or not finished:
            furthest = max(put_aside, key=lambda each: len(each.commands)) if put_aside else Planner(search_with(None))
            finished.append(played(furthest.plan()))
    return min(finished, key=lambda each: each[0])[1]
