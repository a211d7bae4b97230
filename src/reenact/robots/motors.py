"""Reading each joint's gains and limits from a model's actuators, which a scene replaces with one servo per joint."""

from collections.abc import Sequence

import mujoco
import numpy as np

from reenact.data import Array


def driven_joints(model: mujoco.MjModel, actuator: int) -> dict[int, float]:
    """Return each joint that an actuator moves, directly or by a fixed tendon, with its effort per unit of force."""
    kind, target = mujoco.mjtTrn(model.actuator_trntype[actuator]), model.actuator_trnid[actuator, 0]
    gear = model.actuator_gear[actuator, 0]
    if kind in (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT):
        return {int(target): float(gear)}
    if kind != mujoco.mjtTrn.mjTRN_TENDON:
        return {}
    wraps = range(model.tendon_adr[target], model.tendon_adr[target] + model.tendon_num[target])
    on_joints = (wrap for wrap in wraps if model.wrap_type[wrap] == mujoco.mjtWrap.mjWRAP_JOINT)
    return {int(model.wrap_objid[wrap]): float(gear * model.wrap_prm[wrap]) for wrap in on_joints}


def is_servo(model: mujoco.MjModel, actuator: int) -> bool:
    """Return whether the actuator's control is a position."""
    is_affine = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    return bool(is_affine and model.actuator_biasprm[actuator, 1] < 0)


def servo_gains(model: mujoco.MjModel, names: Sequence[str]) -> Array:
    """Return kp and kd (2, J), or 0 without a position actuator. Joints on one tendon are assumed to move alike."""
    gains = np.zeros((2, model.njnt))
    for actuator in (each for each in range(model.nu) if is_servo(model, each)):
        moments = {joint: abs(moment) for joint, moment in driven_joints(model, actuator).items()}
        for joint, moment in moments.items():
            gains[:, joint] -= model.actuator_biasprm[actuator, 1:3] * moment * sum(moments.values())
    return gains[:, [model.joint(name).id for name in names]]


def servo_range(model: mujoco.MjModel, joint: int) -> Array:
    """Return the joint's range (2,), narrowed to its position actuator's control range; zeros if unlimited."""
    travel = np.array(model.jnt_range[joint])
    for actuator in range(model.nu):
        moments = driven_joints(model, actuator)
        if list(moments) == [joint] and is_servo(model, actuator) and model.actuator_ctrllimited[actuator]:
            per_control = -model.actuator_gainprm[actuator, 0] / model.actuator_biasprm[actuator, 1] / moments[joint]
            asked = np.sort(model.actuator_ctrlrange[actuator] * per_control)
            travel = asked.clip(*travel) if model.jnt_limited[joint] else asked
    return travel


def lowest_limit(*limits: float) -> float:
    """Return the tightest of several effort limits, where 0 stands for none."""
    return min((limit for limit in limits if limit > 0), default=0.0)


def effort_limit(model: mujoco.MjModel, joint: int) -> float:
    """Return the lower of the joint's limit and its actuators' `forcerange`, or else its motor's limit; 0 for none."""
    if model.jnt_actfrclimited[joint]:
        moments = np.abs([driven_joints(model, actuator).get(joint, 0) for actuator in range(model.nu)])
        is_limited = model.actuator_forcelimited[moments > 0].all()
        of_actuators = float(moments @ model.actuator_forcerange[:, 1]) if is_limited else 0.0
        return lowest_limit(float(model.jnt_actfrcrange[joint, 1]), of_actuators)
    for actuator in (model.actuator(index) for index in range(model.nu)):
        if moment := driven_joints(model, actuator.id).get(joint):
            if actuator.forcelimited[0]:
                return float(abs(actuator.forcerange[1] * moment))
            if actuator.ctrllimited[0] and int(actuator.biastype[0]) == mujoco.mjtBias.mjBIAS_NONE:
                return float(abs(actuator.ctrlrange[1] * actuator.gainprm[0] * moment))
    return 0.0
