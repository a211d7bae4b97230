"""MuJoCo, one tick at a time."""

import copy
import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from reenact.data import Array, Command, State, Teleport
from reenact.errors import InputError
from reenact.scenes.perturbation import Perturbation
from reenact.scenes.servo_law import hold_control, write_control, write_gains
from reenact.wire.header import Header

_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
_BAD_VALUES = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)
_NO_BAD_VALUES = [1] * (_BAD_VALUES.stop - _BAD_VALUES.start)  # Each count of warnings starts at 1.
_HUGE = mujoco.mjMAXVAL


class BlowUpError(Exception):
    """The simulation diverged: a state or a command is not finite, or is huge."""


@dataclass(frozen=True)
class PhysicsSnapshot:
    """Everything on which the next ticks depend."""

    values: Array
    """MuJoCo's mjSTATE_INTEGRATION."""
    tick: int = 0
    gains: tuple[bytes, bytes] | None = None
    """kp and kd, in float64, of the command that is in effect."""
    delayed: tuple[tuple[int, Command], ...] = ()
    """The commands that have not yet taken effect, each with the step at which it will."""


class Physics:
    """Steps the model of a header's scene, which has one servo for each joint of the layout, in that order."""

    def __init__(self, model: mujoco.MjModel, header: Header) -> None:
        """Start in the header's initial state, if it has one."""
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR  # Sensors are computed only on request.
        self.model, self.data = model, mujoco.MjData(model)
        self._layout, self._rates, self._episode = header.layout, header.rates, header.episode
        self._steps_per_tick, self._perturbation = header.controller.steps_per_tick, header.perturbation
        # Each access to an MjData attribute makes a new view, which is too slow to repeat at every tick.
        self._qpos, self._qvel, self._ctrl = self.data.qpos, self.data.qvel, self.data.ctrl
        self._warnings = self.data.warning.number
        self._bad_values = self._warnings[_BAD_VALUES]
        self._gains: tuple[bytes, bytes] | None = None
        self._is_model_shared = False
        self.reset()
        if header.initial_state:
            self.restore(PhysicsSnapshot(np.array(header.initial_state)))

    def share_model(self, other: "Physics") -> None:
        """Share the model of `other` to save memory. Whichever of the two first changes its gains takes a copy."""
        self.model, self._gains = other.model, other._gains
        self._is_model_shared = other._is_model_shared = True

    def state(self) -> State:
        step = self._tick * self._steps_per_tick
        qpos, qvel = self._qpos.copy(), self._qvel.copy()
        return State(
            self._episode, self._tick, step, step / self._rates.physics_hz, qpos, qvel, self._layout, self._rates
        )

    def read_sensors(self) -> dict[str, Array]:
        """Return the sensor values in the current state, by name, without affecting the simulation."""
        model, data = self._sensing
        model.actuator_biasprm = self.model.actuator_biasprm
        mujoco.mj_setState(model, data, self.snapshot().values, _INTEGRATION)
        mujoco.mj_forward(model, data)
        return {model.sensor(each).name: data.sensor(each).data.copy() for each in range(model.nsensor)}

    def snapshot(self) -> PhysicsSnapshot:
        values = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, values, _INTEGRATION)
        return PhysicsSnapshot(values, self._tick, self._gains, tuple(self._delayed))

    def restore(self, snapshot: PhysicsSnapshot) -> None:
        """Restore a snapshot, which may come from any `Physics` with the same header."""
        if len(snapshot.values) != mujoco.mj_stateSize(self.model, _INTEGRATION):
            raise InputError(f"The initial state does not fit the scene under MuJoCo {mujoco.__version__}.")
        mujoco.mj_setState(self.model, self.data, snapshot.values, _INTEGRATION)
        self._tick, self._delayed, self._warnings[:] = snapshot.tick, deque(snapshot.delayed), 1
        if snapshot.gains:
            self.set_gains(*map(np.frombuffer, snapshot.gains))

    def reset(self) -> None:
        """Reset to tick 0, at rest in the model's default pose."""
        mujoco.mj_resetData(self.model, self.data)
        # MuJoCo prints a warning, and logs it in the working folder, only while its count is 0.
        self._tick, self._delayed, self._warnings[:] = 0, deque[tuple[int, Command]](), 1

    def set_gains(self, kp: Array, kd: Array) -> None:
        gains = np.asarray(kp, float).tobytes(), np.asarray(kd, float).tobytes()
        if gains != self._gains:  # Most controllers never change them.
            if self._is_model_shared:
                self.model, self._is_model_shared = copy.copy(self.model), False
            write_gains(self.model, kp, kd)
            self._gains = gains

    def advance(self, action: Command | Teleport) -> State:
        if isinstance(action, Teleport):
            self._teleport(action)
        else:
            self._drive(action)
        # Lists are faster than NumPy for so few numbers.
        if (
            self._bad_values.tolist() != _NO_BAD_VALUES
            or not math.hypot(*self._qpos.tolist(), *self._qvel.tolist()) < _HUGE
        ):
            raise BlowUpError
        self._tick += 1
        return self.state()

    def when_served(self) -> tuple[Array, Array, Array]:
        """Return the qpos, qvel and solver warm start at the step at which the next command will take effect."""
        perturbation, now = self._perturbation, None
        if perturbation and perturbation.latency_steps and self._tick:
            now = self.snapshot()
            self._step_perturbed(perturbation, perturbation.latency_steps)
        then = self._qpos.copy(), self._qvel.copy(), self.data.qacc_warmstart.copy()
        if now:
            self.restore(now)
        return then

    @cached_property
    def _sensing(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        model = copy.copy(self.model)
        model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        return model, mujoco.MjData(model)

    def _teleport(self, teleport: Teleport) -> None:
        _check_shapes(teleport, ("qpos",), self._qpos.shape)
        _check_shapes(teleport, ("qvel",), self._qvel.shape)
        self._qpos[:], self._qvel[:] = teleport.qpos, teleport.qvel
        self.data.time += self._steps_per_tick / self._rates.physics_hz

    def _drive(self, command: Command) -> None:
        _check_shapes(command, ("position", "kp", "kd", "velocity", "torque"), self._ctrl.shape)
        if not (perturbation := self._perturbation):
            self._serve(command)
            mujoco.mj_step(self.model, self.data, self._steps_per_tick)
            return
        step = self._tick * self._steps_per_tick
        # The first command holds from the start, as a real robot is never without one.
        self._delayed.append(
            (step and step + perturbation.latency_steps, copy.deepcopy(perturbation.as_served(command)))
        )
        self._step_perturbed(perturbation, self._steps_per_tick)

    def _step_perturbed(self, perturbation: Perturbation, steps: int) -> None:
        step, delayed = self._tick * self._steps_per_tick, self._delayed
        end = step + steps
        while step < end:
            while delayed and delayed[0][0] <= step:
                self._serve(delayed.popleft()[1])
            next_change = min(delayed[0][0], end) if delayed else end
            perturbation.step(self.model, self.data, step, next_change)
            step = next_change

    def _serve(self, command: Command) -> None:
        write_control(command, self._ctrl)
        self.set_gains(command.kp, command.kd)
        if not self._tick:
            hold_control(self.model, self.data)


def _check_shapes(action: Command | Teleport, names: tuple[str, ...], shape: tuple[int, ...]) -> None:
    for name in names:
        values = getattr(action, name)
        if values is None and name in ("velocity", "torque"):
            continue
        if getattr(values, "shape", None) != shape and np.shape(values) != shape:  # A user's controller may give lists.
            raise InputError(f"The controller's {name} has the shape {np.shape(values)}, but the scene needs {shape}.")
