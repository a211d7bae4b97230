"""`--controller planner`: planning an episode's commands from the model alone, before it is played."""

from reenact.control.planned import PlannedServos
from reenact.data import ControllerInfo, Reference
from reenact.pipeline.replay.stepping import Playback, lock_step, start_simulation
from reenact.planning.ilqr.search import ILQR_BUDGETS, IlqrSearch
from reenact.planning.planner import Planner
from reenact.robots import Robot
from reenact.settings import ReplaySettings


def planned(
    robot: Robot, reference: Reference, servos: PlannedServos, info: ControllerInfo, settings: ReplaySettings
) -> Playback:
    simulation = start_simulation(robot, reference, info, settings)
    if simulation.outcome:  # It ends in its first state.
        return Playback([])
    with IlqrSearch(robot, simulation, servos, ILQR_BUDGETS[str(info.refined)], settings.control.threads) as search:
        commands = Planner(search).plan()
    for _ in lock_step(simulation, Playback(commands), reference):
        pass
    return Playback(commands, simulation.qpos_by_frame)
