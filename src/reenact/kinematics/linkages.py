"""Closing a model's loops and tendon couplings, which the IK of a tree leaves open."""

import copy
from collections.abc import Collection

import mujoco
import numpy as np

from reenact.data import Array
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

_ROWS = [int(mujoco.mjtConstraint.mjCNSTR_EQUALITY), int(mujoco.mjtConstraint.mjCNSTR_LIMIT_TENDON)]
_ITERATIONS, _CLOSED, _MOST_STEP_RAD = 20, 1e-6, 0.2
# A loop has redundant constraint rows. Singular values below this fraction of the largest are ignored.
_REDUNDANT = 1e-4


def close_linkages(robot: Robot, joint_pos: Array, held: Collection[str]) -> Array:
    """Return `joint_pos` (T, J) with the joints that are not `held` moved to satisfy equalities and tendon limits.

    Gauss-Newton starts each frame from the previous frame's solution, so it stays on one branch.
    """
    if not _has_open_linkage(robot, held):
        return joint_pos
    model, is_free = copy.copy(robot.model), ~np.isin(robot.joint_names, list(held))
    model.opt.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    data, qpos = mujoco.MjData(model), Kinematics(robot).qpos_of(joint_pos)
    places, columns = robot.layout.qpos_index[is_free], robot.layout.qvel_index[is_free]
    for frame, row in enumerate(qpos):
        data.qpos = row
        data.qpos[places] = qpos[max(frame - 1, 0), places]
        for _ in range(_ITERATIONS):
            mujoco.mj_fwdPosition(model, data)
            rows = np.isin(data.efc_type, _ROWS)
            jacobian = data.efc_J[: data.nefc * model.nv].reshape(-1, model.nv)[rows][:, columns]
            step = np.linalg.lstsq(jacobian, -data.efc_pos[rows], rcond=_REDUNDANT)[0]
            if (size := np.abs(step).max(initial=0)) < _CLOSED:
                break
            data.qpos[places] += step * min(1, _MOST_STEP_RAD / size)
        row[:] = data.qpos
    return qpos[:, robot.layout.qpos_index]


def _has_open_linkage(robot: Robot, held: Collection[str]) -> bool:
    """Return whether there is a loop, a curved coupling to invert, or a limited tendon on a joint that is not held."""
    model = robot.model
    if any(rule.curve and name in held and rule.leader not in held for name, rule in robot.couplings.items()):
        return True
    is_joint = model.wrap_type == int(mujoco.mjtWrap.mjWRAP_JOINT)
    is_held = is_joint & np.isin(model.wrap_objid, [model.joint(name).id for name in held])
    has_loop = (model.eq_type != int(mujoco.mjtEq.mjEQ_JOINT)).any()
    return bool(has_loop or np.repeat(model.tendon_limited, model.tendon_num)[~is_held].any())
