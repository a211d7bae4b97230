"""`--controller planner`: planning an episode's commands from the model alone, before it is played."""

from reenact.control.planned import PlannedServos
from reenact.data import ControllerInfo, Reference
from reenact.pipeline.replay.stepping import Playback, lock_step, start_simulation
from reenact.planning.carrying.guide import Guides, P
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
    guides = Guides(robot, simulation.physics.model, reference, 3)
    guide = guides.guide(int(P("GRIP", 0))) if guides else None
    if P("SHOW", 0):
        import numpy as np
        for c, g in guides._options: print(c.first, c.last, round(c.is_aloft[c.frames].mean(),2), [(np.round(x.places,2).tolist(), x.squeeze, round(x.cost,1)) for x in g[:1]])
    if P("SHOW", 0) == 2:
        import pickle; pickle.dump(guide.reference.qpos_in(simulation.header.layout, simulation.state.qpos), open(str(settings.out)+".guide", "wb")); return Playback([])
    with IlqrSearch(robot, simulation, servos, ILQR_BUDGETS[str(info.refined)], settings.control.threads, guide) as search:
        commands = Planner(search).plan()
    for _ in lock_step(simulation, Playback(commands), reference):
        pass
    return Playback(commands, simulation.qpos_by_frame)
