"""The fitted joints alone, as a model that steps quickly: no shapes, no contacts, and all else welded."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.geometry.poses import compose, invert
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot, posed, with_followers
from reenact.scenes.servo_law import write_gains

OF_EACH_JOINT = ("kp", "kd", "damping", "friction", "armature", "offset")
SHARED = ("delay", "gravity_compensation")

type Values = dict[str, Array]
"""(J,) values for each parameter name. A shared parameter has the same value for all joints."""


@dataclass(frozen=True)
class Recording:
    """(T, J) each, at the control rate."""

    targets: Array
    weight: Array
    """The efforts that hold the links against gravity."""
    measured: Array


class ArmModel:
    """A reduced model with the same servo law as a replay. `joints` are in the robot's order."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self.joints, self._robot, self._places = tuple(joints), robot, robot.index(joints)
        self.model = model = _reduced(robot, joints)
        self.arms = np.zeros(len(joints), int)
        """(J,) a number for each chain of joints. Those of different chains do not move each other."""
        for joint, parent in enumerate(model.dof_parentid):
            self.arms[joint] = joint if parent < 0 else self.arms[parent]
        data = posed(model, robot.home[self._places])
        mujoco.mj_forward(model, data)
        self.inertia: Array = data.M[model.M_rowadr + model.M_rownnz - 1]
        """(J,) the inertia of the links that each joint moves in the home pose, without armature."""

    def recording(self, reference: Reference) -> Recording:
        measured, kinematics = measured_poses(self._robot, reference), Kinematics(self._robot)
        weight = np.array([kinematics.holding_torque(pose) for pose in measured])
        # `decoupled` targets the end of a tick, and `pd` its middle.
        now, then = reference.joint_pos[:-1], reference.joint_pos[1:]
        targets = then if self._robot.floating else (now + then) / 2
        return Recording(targets[:, self._places], weight[:-1, self._places], measured[:, self._places])

    def errors(self, values: Values, recordings: Sequence[Recording]) -> Array:
        """Return simulated minus measured positions (T, J), concatenated over the recordings. This is thread-safe."""
        model, steps = copy.copy(self.model), self._robot.rates.steps_per_frame
        model.dof_damping, model.dof_frictionloss = values["damping"], values["friction"]
        model.dof_armature = values["armature"]
        write_gains(model, values["kp"], values["kd"])
        model.actuator_biasprm[:, 0] = values["kp"] * values["offset"]
        mujoco.mj_setConst(model, data := mujoco.MjData(model))
        whole, share = divmod(values["delay"][0] * CONTROL_HZ * steps, 1)
        errors = []
        with Rollout(nthread=0) as rollout:
            for each in recordings:
                control = values["kp"] * each.targets + values["gravity_compensation"] * each.weight
                sent = np.arange(len(control) * steps) - int(whole)
                control = (1 - share) * control[sent.clip(0) // steps] + share * control[(sent - 1).clip(0) // steps]
                first = np.r_[0, each.measured[0], np.zeros(model.nv)]
                states, _ = rollout.rollout(model, data, first[None], control[None])
                errors.append(states[0, steps - 1 :: steps, 1 : 1 + model.nq] - each.measured[1:])
        return np.vstack(errors)


def measured_poses(robot: Robot, reference: Reference) -> Array:
    """Return the measured positions (T, J) of all joints. An unmeasured joint takes its commanded position."""
    poses, measured = reference.joint_pos.copy(), with_followers(reference.measured, robot.couplings)
    poses[:, robot.index(measured)] = np.column_stack(list(measured.values()))
    return poses


def _reduced(robot: Robot, joints: Sequence[str]) -> mujoco.MjModel:
    whole, spec = robot.model, mujoco.MjSpec()
    spec.compiler.degree, spec.compiler.fusestatic = False, not whole.ngravcomp
    spec.option.timestep, spec.option.gravity = 1 / robot.rates.physics_hz, whole.opt.gravity
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_ISLAND
    qpos, kept = robot.home_qpos(whole), robot.layout.qpos_index[robot.index(joints)]
    qpos[kept] = whole.qpos0[kept]
    data, bodies = posed(whole, qpos), [spec.worldbody]
    poses = np.c_[data.xpos, data.xquat]
    for link in map(whole.body, range(1, whole.nbody)):
        pose = compose(invert(poses[link.parentid[0]]), poses[link.id])
        body = bodies[link.parentid[0]].add_body(pos=pose[:3], quat=pose[3:], gravcomp=whole.body_gravcomp[link.id])
        body.mass, body.inertia, body.ipos, body.iquat = link.mass[0], link.inertia, link.ipos, link.iquat
        body.explicitinertial = True
        bodies.append(body)
    for joint in map(whole.joint, joints):
        own = bodies[joint.bodyid[0]].add_joint(name=joint.name, pos=joint.pos, axis=joint.axis, ref=joint.qpos0[0])
        own.type, own.limited, own.range = mujoco.mjtJoint(joint.type[0]), int(joint.limited[0]), joint.range
        own.stiffness[0], own.springref = joint.stiffness[0], joint.qpos_spring[0]
        limit = robot.effort_limit(joint.name)
        servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.biastype, servo.forcelimited, servo.forcerange = mujoco.mjtBias.mjBIAS_AFFINE, limit > 0, (-limit, limit)
    return spec.compile()
