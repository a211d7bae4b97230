"""A scene's model as the kernels read it."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from reenact.planning.ilqr.kernels.structure import Indices, Mechanism
from reenact.scenes.parameters import servo_dofs
from reenact.scenes.servo_law import effort_limits
from reenact.sim import Simulation


def _indices(values: ArrayLike) -> Indices:
    return np.ascontiguousarray(values, np.intp)


def mechanism_of(
    simulation: Simulation, model: mujoco.MjModel, is_planned: NDArray[np.bool_], locked: ArrayLike
) -> Mechanism:
    """Build the kernels' view of `model`, which has the servos' gains.

    `is_planned` is (nu,), and `locked` lists the degrees of freedom that the linear model omits.
    """
    steps, perturbation = simulation.header.controller.steps_per_tick, simulation.header.perturbation
    pushes, is_locked = np.zeros(((simulation.ticks or 0) * steps, 2)), np.isin(np.arange(model.nv), locked)
    if perturbation:  # A plan's ticks begin when their commands take effect.
        pushes[:] = [perturbation.force_at(step + perturbation.latency_steps) for step in range(len(pushes))]
    first, last, weld = np.arange(model.nv), np.arange(model.nv), model.body_weldid
    kinds, joint = model.jnt_type, mujoco.mjtJoint
    for dof in (
        *model.jnt_dofadr[kinds == int(joint.mjJNT_FREE)] + 3,
        *model.jnt_dofadr[kinds == int(joint.mjJNT_BALL)],
    ):
        first[dof : dof + 3], last[dof : dof + 3] = dof, dof + 2
    dofs, servos = np.flatnonzero(~is_locked), np.flatnonzero(is_planned)
    slots = np.where(is_locked, -1, np.cumsum(~is_locked) - 1)
    return Mechanism(
        step_seconds=model.opt.timestep,
        steps=steps,
        gravity=model.opt.gravity.copy(),
        pushes=pushes,
        is_elliptic=model.opt.cone == int(mujoco.mjtCone.mjCONE_ELLIPTIC),
        body_parent=_indices(model.body_parentid),
        body_root=_indices(model.body_rootid),
        body_dof=_indices(np.where(weld > 0, model.body_dofadr[weld] + model.body_dofnum[weld] - 1, -1)),
        geom_body=_indices(model.geom_bodyid),
        dof_body=_indices(model.dof_bodyid),
        dof_parent=_indices(model.dof_parentid),
        dof_first=first,
        dof_last=last,
        armature=model.dof_armature.copy(),
        damping=model.dof_damping.copy(),
        stiffness=model.jnt_stiffness[model.dof_jntid],
        dofs=dofs,
        slots=slots,
        servos=servos,
        servo_slots=slots[servo_dofs(model)[servos]],
        servo_places=_indices(model.jnt_qposadr[model.actuator_trnid[servos, 0]]),
        kp=-model.actuator_biasprm[servos, 1],
        kd=-model.actuator_biasprm[servos, 2],
        effort_limit=effort_limits(model)[servos],
    )
