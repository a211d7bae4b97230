"""Copying states and controls between a trajectory and a MuJoCo world."""

from reenact.data import Array
from reenact.planning.ilqr.kernels import inlined
from reenact.planning.ilqr.kernels.native import (
    World,
    mj_differentiate_pos,
)
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Trajectory


@inlined
def set_state(world: World, path: Trajectory, row: int, warm_row: int) -> None:
    for place in range(len(world.qpos)):
        world.qpos[place] = path.qpos[row, place]
    for dof in range(len(world.qvel)):
        world.qvel[dof], world.qacc_warmstart[dof] = path.qvel[row, dof], path.warm_start[warm_row, dof]


@inlined
def set_control(mechanism: Mechanism, objective: Objective, world: World, frame: int, targets: Array) -> None:
    """Write the controls as `write_control` does for positions. Servos that are not planned follow the reference."""
    for servo in range(len(world.ctrl)):
        world.ctrl[servo] = objective.all_kp[servo] * objective.targets[frame, servo]
    for place, servo in enumerate(mechanism.servos):
        world.ctrl[servo] = objective.all_kp[servo] * targets[place]


@inlined
def set_push(mechanism: Mechanism, world: World, step: int) -> None:
    world.xfrc_applied[1, 0], world.xfrc_applied[1, 1] = mechanism.pushes[step, 0], mechanism.pushes[step, 1]


@inlined
def state_error(mechanism: Mechanism, world: World, from_qpos: Array, from_qvel: Array, out: Array) -> None:
    """Write the world's state minus the given one into the first 2N entries of `out` (2N + nv,)."""
    size = len(mechanism.dofs)
    moved = out[2 * size :]
    mj_differentiate_pos(world.model, moved.ctypes.data, 1.0, from_qpos.ctypes.data, world.qpos.ctypes.data)
    for slot, dof in enumerate(mechanism.dofs):
        out[slot], out[size + slot] = moved[dof], world.qvel[dof] - from_qvel[dof]
