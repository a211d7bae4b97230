"""Joints that follow another: a URDF's mimic joints, MJCF's joint equalities, and the links of a closed loop."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from reenact.robots.motors import driven_joints, is_servo

_SWEEP_SECONDS, _SAMPLES, _STRAIGHT_RAD = 2.0, 40, 0.01


class Coupling(NamedTuple):
    """follower = offset + ratio x + curve[0] x² + …, where x is the leader's position."""

    leader: str
    ratio: float = 1.0
    offset: float = 0.0
    curve: tuple[float, ...] = ()

    def at(self, x: Any) -> Any:
        line = self.ratio * x + self.offset
        return line + x**2 * Polynomial(self.curve)(x) if self.curve else line


type Couplings = Mapping[str, Coupling]
"""The coupling of each follower joint, by its name."""


def with_followers(values: Mapping[str, Any], couplings: Couplings) -> dict[str, Any]:
    """Return the joint values by name, followed by those of every missing joint that couplings determine."""
    known, count = dict(values), -1
    while count < (count := len(known)):
        for follower, rule in couplings.items():
            if rule.leader in known and follower not in known:
                known[follower] = rule.at(known[rule.leader])
            elif follower in known and rule.leader not in known and rule.ratio and not rule.curve:
                known[rule.leader] = (known[follower] - rule.offset) / rule.ratio
    return known


def tie_of(joint: str, couplings: Couplings) -> Coupling:
    """Return the linear coupling of `joint` to the leader of its whole chain, which may be the joint itself."""
    tie = Coupling(joint)
    for _ in couplings:  # The bounded loop ends even if the couplings form a cycle.
        if rule := couplings.get(tie.leader):
            tie = Coupling(rule.leader, tie.ratio * rule.ratio, tie.at(rule.offset))
    return tie


def add_couplings(spec: mujoco.MjSpec, couplings: Couplings) -> None:
    """Add the couplings as equality constraints, which hold under any controller."""
    for follower, rule in couplings.items():
        linkage = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=follower, name2=rule.leader, solref=(0.01, 1))
        linkage.data[:5] = rule.offset, rule.ratio, 0, 0, 0


def couplings_of(model: mujoco.MjModel) -> dict[str, Coupling]:
    """Return the model's couplings. If only one joint of a pair has a motor, that joint is the leader."""
    found, driven = {}, {joint for actuator in range(model.nu) for joint in driven_joints(model, actuator)}
    for index in _equalities(model, mujoco.mjtEq.mjEQ_JOINT):
        if (leader := model.eq_obj2id[index]) >= 0:
            follower = model.eq_obj1id[index]
            rest, leaders_rest = model.qpos0[model.jnt_qposadr[[follower, leader]]]
            rule = rest + Polynomial(model.eq_data[index, :5])(Polynomial([-leaders_rest, 1]))
            offset, ratio, *curve = [*rule.coef.tolist(), 0.0][: max(2, len(rule))]
            if follower in driven and leader not in driven and ratio and not curve:
                follower, leader, ratio, offset = leader, follower, 1 / ratio, -offset / ratio
            found[model.joint(follower).name] = Coupling(model.joint(leader).name, ratio, offset, tuple(curve))
    return _of_loops(model, driven) | found


def joints_above(model: mujoco.MjModel, body: int) -> list[int]:
    """Return the hinges and slides that move a body, from the root outwards."""
    joints: list[int] = []
    while body:
        joints[:0] = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        body = model.body_parentid[body]
    return [joint for joint in joints if model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE]


def _equalities(model: mujoco.MjModel, kind: mujoco.mjtEq) -> list[int]:
    return list(np.flatnonzero((model.eq_type == int(kind)) & model.eq_active0.astype(bool)))


def _of_loops(model: mujoco.MjModel, driven: set[int]) -> dict[str, Coupling]:
    """Fit the couplings of closed loops by simulation, as springs and stops shape an underactuated finger's motion."""
    leaders: dict[int, int] = {}
    for index in _equalities(model, mujoco.mjtEq.mjEQ_CONNECT):
        ends = [model.eq_obj1id[index], model.eq_obj2id[index]]
        ends = model.site_bodyid[ends] if model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE else ends
        loop = set(joints_above(model, ends[0])) ^ set(joints_above(model, ends[1]))
        if len(own := loop & driven) == 1:
            leaders |= dict.fromkeys(sorted(loop - own), min(own))
    swept = [
        each
        for each in range(model.nu)
        if is_servo(model, each) and driven_joints(model, each).keys() & leaders.values()
    ]
    if not swept:
        return {}
    rows, found = _sweep(model, swept)[:, model.jnt_qposadr], {}
    for joint, leader in leaders.items():
        x, y = rows[:, leader], rows[:, joint]
        if np.ptp(x) > _STRAIGHT_RAD:
            line = Polynomial.fit(x, y, 1)
            best = line if np.abs(line(x) - y).max() < _STRAIGHT_RAD else Polynomial.fit(x, y, 4)
            offset, ratio, *curve = best.convert().coef.round(6).tolist()
            found[model.joint(joint).name] = Coupling(model.joint(leader).name, ratio, offset, tuple(curve))
    return found


def _sweep(model: mujoco.MjModel, actuators: list[int]) -> np.ndarray:
    """Return qpos (samples, nq) as these servos move slowly through their range, without contacts or gravity."""
    model = copy.copy(model)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_GRAVITY
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    data, rows, steps = mujoco.MjData(model), [], max(1, round(_SWEEP_SECONDS / _SAMPLES / model.opt.timestep))
    low, high = model.actuator_ctrlrange[actuators].T
    for share in np.linspace(-0.25, 1.25, _SAMPLES).clip(0, 1):
        data.ctrl[actuators] = low + share * (high - low)
        mujoco.mj_step(model, data, steps)
        rows.append(data.qpos.copy())
    return np.array(rows)
