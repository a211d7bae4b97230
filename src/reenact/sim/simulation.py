"""One episode in physics, from its first state to its outcome. Replay, driving and learning all step through it."""

import dataclasses

import mujoco
import numpy as np

from reenact.data import Action, Array, Command, Failure, FailureKind, GiveUp, Outcome, Reference, State, Teleport
from reenact.errors import InputError
from reenact.scenes import SuccessRule
from reenact.sim.physics import BlowUpError, Physics
from reenact.sim.task import TaskJudge
from reenact.sim.termination import Termination
from reenact.wire.header import Header


class Simulation:
    """`state` is the newest state, and `outcome` is set once there will be no other.

    With a reference, it ends at that one's last frame. With none, it goes on until the robot falls, and keeps its
    `commands`, from which `record_commands` makes a trace afterwards.

    A step is one of MuJoCo's, a tick is the steps for which one command holds, and a frame is a row of the reference.
    """

    state: State
    outcome: Outcome | None
    failure: Failure | None
    commands: list[Command | Teleport]

    def __init__(
        self, header: Header, model: mujoco.MjModel, rule: SuccessRule, reference: Reference | None = None
    ) -> None:
        """Call `start` next."""
        self.header, self.physics, self._rule, self._reference = header, Physics(model, header), rule, reference
        self._steps_per_frame, self._frames = header.rates.steps_per_frame, reference.frames if reference else 0
        steps = (self._frames - 1) * self._steps_per_frame
        self.ticks = steps // header.controller.steps_per_tick + 1 if reference else None
        """How many states the episode has if it runs to its end."""

    def start(self, qpos: Array) -> None:
        """At rest in `qpos` (nq,), as a real robot starts."""
        self.physics.reset()
        self.physics.data.qpos = qpos
        self._first = first = self.physics.state()
        self._termination = Termination(self._rule, self.header, first, self._reference)
        self._task = (
            TaskJudge(self._rule.task, self.physics.model, first) if self._reference and self._rule.task else None
        )
        self.outcome, self.failure, self._late_ticks, self.was_teleported = None, None, 0, False
        self._qpos = np.empty((self._frames, len(qpos)))
        self._effort = np.zeros((self._frames, len(first.joint_pos)))
        self._servo_force = self.physics.data.actuator_force
        self.restart_clock()

    def restart(self) -> None:
        self.start(self._first.qpos)

    def restart_clock(self) -> None:
        """The present state becomes tick 0, and the header's initial state."""
        self.header, self.commands = dataclasses.replace(self.header, initial_state=self.physics.snapshot()), []
        self.physics.restore(self.header.initial_state)
        self._take_state(self.physics.state())

    def advance(self, action: Action) -> bool:
        """Apply the answer to `state`. False if that gave no new state: the episode is then over."""
        if isinstance(action, GiveUp):
            self.fail(FailureKind.GAVE_UP, f"{action.reason} at {self.state.time:.2f} s")
            return False
        if not isinstance(action, Command):
            if not isinstance(action, Teleport):
                raise InputError(f"The controller's step gave a {type(action).__name__}. Return a reenact.Command.")
            self.was_teleported = True
        elif "late" in action.signals:
            self._late_ticks += 1
        try:
            state = self.physics.advance(action)
        except BlowUpError:
            text = f"numerical blow-up after {self.state.time:.2f} s: a command or a state is not finite, or huge"
            self.fail(FailureKind.BLOW_UP, text)
            return False
        if not self._reference:
            self.commands.append(action)
        self._take_state(state)
        return True

    def fail(self, kind: FailureKind, text: str) -> None:
        """End the episode at the present state."""
        self._end(Failure(kind, text, self.state.time))

    @property
    def qpos_by_frame(self) -> Array:
        """(T, nq) at each frame of the reference so far."""
        return self._qpos[: self.state.frame + 1]

    @property
    def effort_by_frame(self) -> Array:
        """(T, J) of each servo, in the step before each frame."""
        return self._effort[: self.state.frame + 1]

    def _take_state(self, state: State) -> None:
        self.state = state
        frame, within = divmod(state.step, self._steps_per_frame)
        if self._reference and not within:
            self._qpos[frame], self._effort[frame] = state.qpos, self._servo_force
            if self._task:
                self._task.add(state)
        if not within and (failure := self._termination.failure(state, frame)):
            self._end(failure)
        elif state.tick + 1 == self.ticks:
            if self._task and (undone := self._task.failure()):
                self.fail(FailureKind.TASK, f"the task was not done by {state.time:.2f} s: {undone}")
            else:
                self._end(None)

    def _end(self, failure: Failure | None) -> None:
        report = self._reference.sections if self._reference else {}
        report = report | (self._task.report() if self._task else {})
        if self.header.controller.wall_clock:
            report["late_ticks"] = self._late_ticks
        self.failure, self.outcome = failure, Outcome.of(self.state.episode, self.state.tick + 1, failure, report)
