"""Rehearsing a grasp on the robot's arms, and offsetting their targets after each trial to cancel the error."""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.control import Controller
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.geometry.rotations import conjugate, multiply, to_rotation_vector
from reenact.kinematics.arms import Arm
from reenact.kinematics.forward import Kinematics
from reenact.planning.grasps.trials import HOLDS, Trial, play
from reenact.robots import Robot, posed
from reenact.sim import Simulation

# The fraction of an error that one trial corrects, and the largest total offset of a joint.
_RATE, _MOST_RAD = 0.85, 0.5
# The metres that weigh as much as a radian, and the damping of the least squares.
_TURN_M, _DAMPING = 0.15, 0.02
_SMOOTHING_FRAMES, _NUDGE_RAD = 4.0, 1e-5


def rehearsed(
    robot: Robot,
    simulation: Simulation,
    controller: Controller,
    reference: Reference,
    wrists: list[tuple[Arm, Array]],
    tries: int,
) -> tuple[Reference, Trial]:
    """Return the reference and the result of the best trial.

    `simulation` is at its first state, and `wrists` pairs each arm with the path (T, 7) of its tool.
    """
    first, kinematics, found = simulation.snapshot(), Kinematics(robot), list[tuple[Reference, Trial]]()
    for _ in range(tries):
        simulation.restore(first)
        trial = play(simulation, controller, reference, reference.frames - 1, gives_up=False)
        found.append((reference, trial))
        if trial.error < HOLDS or not trial.commands:
            break
        assert reference.lead is not None
        lead, rows = reference.lead.copy(), trial.qpos[np.arange(reference.frames).clip(max=len(trial.qpos) - 1)]
        layout = simulation.header.layout
        joints, root = rows[:, layout.qpos_index], rows[:, layout.root.pose] if layout.root else None
        for arm, wanted in wrists:
            errors = _difference(wanted, kinematics.poses([arm.tool.body], joints, root)[:, 0])
            step = _joint_step(
                arm, reference.joint_pos[:, arm.joints], errors * (np.arange(len(rows)) < len(trial.qpos))[:, None]
            )
            total = (lead[:, arm.joints] + _RATE * _through_servos(simulation, trial, arm, step)).clip(
                -_MOST_RAD, _MOST_RAD
            )
            lead[:, arm.joints] = total.clip(*(arm.limits.T[:, None] - reference.joint_pos[:, arm.joints]))
        reference = replace(reference, lead=lead)
    return min(found, key=lambda each: each[1].cost)


def _difference(wanted: Array, reached: Array) -> Array:
    """Return the pose error (..., 6), with the rotation scaled to metres."""
    turn = to_rotation_vector(multiply(wanted[..., 3:], conjugate(reached[..., 3:])))
    return np.concatenate([wanted[..., :3] - reached[..., :3], _TURN_M * turn], axis=-1)


def _joint_step(arm: Arm, q: Array, errors: Array) -> Array:
    nudged = arm.tool_pose(q[:, None] + _NUDGE_RAD * np.eye(q.shape[1]))
    columns = _difference(nudged, arm.tool_pose(q)[:, None]) / _NUDGE_RAD
    normal = columns @ columns.swapaxes(1, 2) + _DAMPING**2 * np.eye(q.shape[1])
    return np.asarray(np.linalg.solve(normal, columns @ errors[..., None])[..., 0])


def _through_servos(simulation: Simulation, trial: Trial, arm: Arm, step: Array) -> Array:
    """Return the change of the targets that moves the joints by `step`, allowing for servo damping and inertia."""
    model, command, dofs = simulation.physics.model, trial.commands[-1], simulation.header.layout.qvel_index[arm.joints]
    data, inertia = posed(model, trial.qpos[len(trial.qpos) // 2]), np.empty((len(dofs), model.nv))
    mujoco.mj_comPos(model, data)
    mujoco.mj_makeM(model, data)
    for row, unit in zip(inertia, np.eye(model.nv)[dofs], strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    step = gaussian_filter1d(step, _SMOOTHING_FRAMES, axis=0, mode="nearest")
    rate = np.gradient(step, 1 / CONTROL_HZ, axis=0)
    effort = command.kd[arm.joints] * rate + np.gradient(rate, 1 / CONTROL_HZ, axis=0) @ inertia[:, dofs]
    return np.asarray(step + effort / np.maximum(command.kp[arm.joints], 1e-9))
