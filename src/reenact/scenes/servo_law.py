"""How a `Command` becomes the inputs of a scene's servos, each of which gives effort = ctrl - kp q - kd q̇."""

import mujoco
import numpy as np

from reenact.data import Array, Command


def write_control(command: Command, ctrl: Array) -> None:
    """Write ctrl = kp position + kd velocity + torque. It is computed in float64, the type that the trace stores."""
    np.multiply(command.kp, command.position, out=ctrl, dtype=np.float64)
    if command.velocity is not None:
        ctrl += np.multiply(command.kd, command.velocity, dtype=np.float64)
    if command.torque is not None:
        ctrl += command.torque


def hold_control(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Let each delayed servo act as if it had always had its present control."""
    for servo in np.flatnonzero(model.actuator_delay):
        count = model.actuator_history[servo, 0]
        times = data.time - model.opt.timestep * np.arange(count, 0, -1)
        mujoco.mj_initCtrlHistory(model, data, servo, times, np.full(count, data.ctrl[servo]))


def write_gains(model: mujoco.MjModel, kp: Array, kd: Array) -> None:
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = np.negative(kp), np.negative(kd)


def effort_limits(model: mujoco.MjModel) -> Array:
    """Return each servo's effort limit (J,); infinite if it has none."""
    return np.where(model.actuator_forcelimited, model.actuator_forcerange[:, 1], np.inf)
