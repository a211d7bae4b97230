"""The quadratic model of a trajectory."""

import numpy as np

from reenact.planning.ilqr.kernels import compiled
from reenact.planning.ilqr.kernels.cost import tick_cost
from reenact.planning.ilqr.kernels.native import World, mj_forward
from reenact.planning.ilqr.kernels.states import set_control, set_push, set_state
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.transition import acceleration_derivative, integrate


@compiled
def linearise(
    mechanism: Mechanism,
    objective: Objective,
    world: World,
    shapes: World,
    frame: int,
    path: Trajectory,
    first: int,
    end: int,
    pieces: int,
    out: Quadratic,
) -> None:
    """Linearise ticks `first` to `end`. Each is split into `pieces`, each linearised at its middle step."""
    steps, acceleration = mechanism.steps, np.empty((len(mechanism.dofs), out.transition.shape[2]))
    for tick in range(first, end):
        set_control(mechanism, objective, world, frame + tick, path.targets[tick])
        for piece in range(pieces):
            begin, stop = steps * piece // pieces, steps * (piece + 1) // pieces
            row = tick * steps + (begin + stop) // 2
            set_state(world, path, row, row + 1)  # The next step's warm start is this one's solution.
            set_push(mechanism, world, frame * steps + row)
            mj_forward(world.model, world.data)
            acceleration_derivative(mechanism, world, acceleration)
            for step in range(begin, stop):
                integrate(mechanism, acceleration, world.qvel, step == 0, out.transition[tick])
        tick_cost(mechanism, objective, shapes, path, tick, frame + tick + 1, out, np.bool_(True))
