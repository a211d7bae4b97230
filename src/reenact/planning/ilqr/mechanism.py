"""A scene's model as the kernels read it."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from reenact.data import Array
from reenact.planning.ilqr.kernels.structure import Indices, Mechanism
from reenact.scenes.parameters import servo_dofs


def indices(values: ArrayLike) -> Indices:
    return np.ascontiguousarray(values, np.intp)


def mechanism_of(
    model: mujoco.MjModel, steps: int, is_planned: NDArray[np.bool_], is_locked: NDArray[np.bool_]
) -> Mechanism:
    """`model` has the servos' gains. `is_planned` is (nu,), and `is_locked` (nv,) what the linear model omits."""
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
        is_elliptic=model.opt.cone == int(mujoco.mjtCone.mjCONE_ELLIPTIC),
        body_parent=indices(model.body_parentid),
        body_root=indices(model.body_rootid),
        body_dof=indices(np.where(weld > 0, model.body_dofadr[weld] + model.body_dofnum[weld] - 1, -1)),
        geom_body=indices(model.geom_bodyid),
        dof_body=indices(model.dof_bodyid),
        dof_parent=indices(model.dof_parentid),
        dof_first=first,
        dof_last=last,
        armature=model.dof_armature.copy(),
        damping=model.dof_damping.copy(),
        stiffness=model.jnt_stiffness[model.dof_jntid],
        dofs=dofs,
        slots=slots,
        servos=servos,
        servo_slots=slots[servo_dofs(model)[servos]],
        servo_places=indices(model.jnt_qposadr[model.actuator_trnid[servos, 0]]),
        kp=-model.actuator_biasprm[servos, 1],
        kd=-model.actuator_biasprm[servos, 2],
        effort_limit=effort_limits(model)[servos],
    )


def effort_limits(model: mujoco.MjModel) -> Array:
    return np.where(model.actuator_forcelimited, model.actuator_forcerange[:, 1], np.inf)
