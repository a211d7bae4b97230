"""Body poses, efforts and contacts, computed from a trace's states and commands without stepping."""

from collections.abc import Iterable
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Action, Array, Command
from reenact.scenes.servo_law import write_control, write_gains
from reenact.wire.header import Header


@dataclass(frozen=True)
class Bodies:
    names: tuple[str, ...]
    """Every body but the world: the robot's links, and then the scene's bodies."""
    poses: Array
    effort: Array
    in_contact: NDArray[np.bool_]
    contact_force: Array


def touching(data: mujoco.MjData) -> NDArray[np.intp]:
    """Return the indices into `data.contact` of the contacts in which two geoms touch."""
    return np.flatnonzero((data.contact.dist <= 0) & (data.contact.geom >= 0).all(axis=1))


def bodies_of(header: Header, model: mujoco.MjModel, qpos: Array, qvel: Array, actions: Iterable[Action]) -> Bodies:
    """Compute `Bodies` for each state. Forces use the command in effect at that state, and are NaN without one."""
    data, count, steps, wrench = mujoco.MjData(model), len(qpos), header.controller.steps_per_tick, np.zeros(6)
    data.warning.number[:] = 1  # MuJoCo prints a warning only while its count is 0.
    poses, effort = np.empty((count, model.nbody, 7)), np.full((count, len(header.layout.joint_names)), np.nan)
    touches, forces = np.zeros((count, model.nbody), bool), np.zeros((count, model.nbody, 3))
    commands, perturbation = list(actions) if header.source == "sim" else [], header.perturbation
    late = -(-perturbation.latency_steps // steps) if perturbation else 0
    for tick in range(count):
        data.qpos, data.qvel = qpos[tick], qvel[tick]
        command = commands[min(max(tick - late, 0), len(commands) - 1)] if commands else None
        if isinstance(command, Command):
            command = perturbation.as_served(command) if perturbation else command
            write_gains(model, command.kp, command.kd)
            write_control(command, data.ctrl)
            data.xfrc_applied[1:2, :2] = perturbation.force_at(tick * steps) if perturbation else 0
            mujoco.mj_forward(model, data)
            effort[tick] = data.qfrc_actuator[header.layout.qvel_index]
        else:
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            forces[tick] = np.nan
        poses[tick, :, :3], poses[tick, :, 3:] = data.xpos, data.xquat
        for number in touching(data):
            first, second = model.geom_bodyid[data.contact.geom[number]]
            touches[tick, [first, second]] = True
            if isinstance(command, Command):
                mujoco.mj_contactForce(model, data, number, wrench)
                forces[tick, [first, second]] += np.outer(
                    (-1, 1), wrench[:3] @ data.contact.frame[number].reshape(3, 3)
                )
    names = tuple(model.body(body).name for body in range(1, model.nbody))
    return Bodies(names, poses[:, 1:], effort, touches[:, 1:], forces[:, 1:])
