"""MuJoCo, one tick at a time."""

import copy
import math
from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from reenact.data import Array, Command, State, Teleport
from reenact.errors import InputError
from reenact.wire.header import Header

_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
_BAD_VALUES = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)
_NO_BAD_VALUES = [1] * (_BAD_VALUES.stop - _BAD_VALUES.start)  # `reset` starts each count of warnings at 1.
_HUGE = mujoco.mjMAXVAL


class BlowUpError(Exception):
    """The numbers have stopped meaning anything."""


class Physics:
    """Steps the model of a header's scene, which has one servo for each joint of the layout, in that order."""

    def __init__(self, model: mujoco.MjModel, header: Header) -> None:
        self.model, self.data = model, mujoco.MjData(model)
        self._layout, self._rates, self._episode = header.layout, header.rates, header.episode
        self._steps_per_tick = header.controller.steps_per_tick
        # Each attribute of MjData makes a new view, which at every tick would cost as much as using it.
        self._qpos, self._qvel, self._ctrl = self.data.qpos, self.data.qvel, self.data.ctrl
        self._minus_kp, self._minus_kd = model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2]
        self._gains: object = None
        self._perturbation = header.perturbation
        self._under_way: deque[tuple[int, Command]] = deque()
        self._bad_values = self.data.warning.number[_BAD_VALUES]
        self.reset()

    def state(self) -> State:
        step = self._tick * self._steps_per_tick
        qpos, qvel = self._qpos.copy(), self._qvel.copy()
        return State(
            self._episode, self._tick, step, step / self._rates.physics_hz, qpos, qvel, self._layout, self._rates
        )

    def snapshot(self) -> tuple[float, ...]:
        """Everything on which the next step depends."""
        values = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, values, _INTEGRATION)
        return tuple(values.tolist())

    def restore(self, snapshot: Sequence[float]) -> None:
        """Begin at tick 0 from a snapshot."""
        if len(snapshot) != mujoco.mj_stateSize(self.model, _INTEGRATION):
            raise InputError(f"The initial state does not fit the scene under MuJoCo {mujoco.__version__}.")
        self.reset()
        mujoco.mj_setState(self.model, self.data, np.array(snapshot), _INTEGRATION)

    def reset(self) -> None:
        """Begin at tick 0, at rest in the model's own pose."""
        mujoco.mj_resetData(self.model, self.data)
        # MuJoCo prints a warning, and logs it in the working folder, only while its count is 0.
        self.data.warning.number[:] = 1
        self._tick = 0
        self._under_way.clear()

    def advance(self, action: Command | Teleport) -> State:
        if isinstance(action, Teleport):
            self._teleport(action)
        else:
            self._drive(action)
        # Checked as lists, which for so few numbers is quicker than NumPy.
        if (
            self._bad_values.tolist() != _NO_BAD_VALUES
            or not math.hypot(*self._qpos.tolist(), *self._qvel.tolist()) < _HUGE
        ):
            raise BlowUpError
        self._tick += 1
        return self.state()

    def _teleport(self, teleport: Teleport) -> None:
        _check_size("qpos", teleport.qpos, self._qpos)
        _check_size("qvel", teleport.qvel, self._qvel)
        self._qpos[:], self._qvel[:] = teleport.qpos, teleport.qvel
        self.data.time += self._steps_per_tick / self._rates.physics_hz

    def _drive(self, command: Command) -> None:
        if not (perturbation := self._perturbation):
            self._set_servos(command)
            mujoco.mj_step(self.model, self.data, self._steps_per_tick)
            return
        step, under_way = self._tick * self._steps_per_tick, self._under_way
        end = step + self._steps_per_tick
        # The first command holds from the start, as a real robot is never without one.
        under_way.append((step and step + perturbation.latency_steps, copy.deepcopy(command)))
        while step < end:
            while under_way and under_way[0][0] <= step:
                self._set_servos(under_way.popleft()[1])
            next_change = min(under_way[0][0], end) if under_way else end
            perturbation.step(self.model, self.data, step, next_change)
            step = next_change

    def _set_servos(self, command: Command) -> None:
        """effort = ctrl - kp q - kd q̇ in each actuator, so ctrl = kp position + kd velocity + torque."""
        ctrl = self._ctrl
        try:
            has_shapes = command.position.shape == command.kp.shape == command.kd.shape == ctrl.shape
        except AttributeError:  # A user's controller may give lists.
            has_shapes = False
        if not has_shapes or command.velocity is not None or command.torque is not None:
            for name in ("position", "kp", "kd", "velocity", "torque"):
                if (values := getattr(command, name)) is not None:
                    _check_size(name, values, ctrl)
        # In float64 whatever the controller's type, as that is what the trace keeps.
        np.multiply(command.kp, command.position, out=ctrl, dtype=np.float64)
        if command.velocity is not None:
            ctrl += np.multiply(command.kd, command.velocity, dtype=np.float64)
        if command.torque is not None:
            ctrl += command.torque
        gains = has_shapes and (command.kp.tobytes(), command.kd.tobytes())
        if not gains or gains != self._gains:  # Most controllers never change them.
            np.negative(command.kp, out=self._minus_kp)
            np.negative(command.kd, out=self._minus_kd)
            self._gains = gains


def _check_size(name: str, values: Array, slot: Array) -> None:
    if getattr(values, "shape", None) != slot.shape and np.shape(values) != slot.shape:
        raise InputError(f"The controller's {name} has the shape {np.shape(values)}, but the scene needs {slot.shape}.")
