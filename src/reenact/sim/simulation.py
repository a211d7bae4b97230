"""One episode in physics, from its first state to its outcome. Replay, driving and learning all step through it."""

import dataclasses
from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.data import Action, Array, Command, Failure, FailureKind, GiveUp, Outcome, Reference, State, Teleport
from reenact.errors import InputError
from reenact.scenes import SuccessRule
from reenact.sim.physics import BlowUpError, Physics, PhysicsSnapshot
from reenact.sim.task import TaskJudge, TaskProgress
from reenact.sim.termination import Termination
from reenact.wire.header import Header


@dataclass(frozen=True)
class Snapshot:
    """The state of a running simulation at one tick: its physics, and the progress of the scene's success rule."""

    physics: PhysicsSnapshot
    last_close_seconds: float
    task: TaskProgress | None
    commands: tuple[Command | Teleport, ...]


class Simulation:
    """One episode in physics. `state` is the latest state, and `outcome` is set when the episode ends.

    With a reference, the episode ends at the reference's last frame. Without one, it continues until the robot falls,
    and keeps its `commands` so that `record_commands` can make a trace afterwards.

    A step is one MuJoCo step, a tick is the steps for which one command holds, and a frame is a row of the reference.
    """

    state: State
    outcome: Outcome | None
    failure: Failure | None
    commands: list[Command | Teleport]

    def __init__(
        self, header: Header, model: mujoco.MjModel, rule: SuccessRule, reference: Reference | None = None
    ) -> None:
        """Start in the header's initial state, or else at rest in the model's default pose."""
        self.header, self.physics, self.rule, self.reference = header, Physics(model, header), rule, reference
        self._steps_per_frame, frames = header.rates.steps_per_frame, reference.frames if reference else 0
        steps = (frames - 1) * self._steps_per_frame
        self.ticks = steps // header.controller.steps_per_tick + 1 if reference else None
        """How many states the episode has if it runs to its end."""
        self.task = TaskJudge(rule.task, model, self.physics.data, header.layout, header.rates) if rule.task else None
        self._qpos, self._effort = np.empty((frames, model.nq)), np.zeros((frames, model.nu))
        self._servo_force, self._keeps_frames = self.physics.data.actuator_force, reference is not None
        self._begin()

    def start(self, qpos: Array, qvel: Array | None = None) -> None:
        """Restart in `qpos` (nq,). Without `qvel` (nv,), start at rest, as a real robot does."""
        self.physics.reset()
        self.physics.data.qpos = qpos
        if qvel is not None:
            self.physics.data.qvel = qvel
        self._begin()

    def restart(self) -> None:
        self.start(self._first.qpos, self._first.qvel)

    def restart_clock(self) -> None:
        """Make the current state tick 0 and the header's initial state."""
        self.physics.restore(PhysicsSnapshot(values := self.physics.snapshot().values))
        self.header, self.commands = dataclasses.replace(self.header, initial_state=tuple(values.tolist())), []
        self._take_state(self.physics.state())

    def branch(self) -> "Simulation":
        """Return a copy that continues from this tick with identical results.

        The copy does not keep `qpos_by_frame`.
        """
        other = Simulation(self.header, self.physics.model, self.rule, self.reference)
        other.physics.share_model(self.physics)
        other._keeps_frames = False
        if not self.outcome:
            other.restore(self.snapshot())
        return other

    def snapshot(self) -> Snapshot:
        task = self.task.progress if self.task else None
        return Snapshot(self.physics.snapshot(), self.termination.last_close_seconds, task, tuple(self.commands))

    def restore(self, snapshot: Snapshot) -> None:
        """Restore a snapshot of this simulation or of any of its branches."""
        self.physics.restore(snapshot.physics)
        self.termination.last_close_seconds, self.commands = snapshot.last_close_seconds, list(snapshot.commands)
        if self.task and snapshot.task:
            self.task.progress = snapshot.task
        self.state, self.outcome, self.failure = self.physics.state(), None, None

    def advance(self, action: Action) -> bool:
        """Apply the controller's action for `state`. Return False if the episode ended without a new state."""
        if isinstance(action, GiveUp):
            self.fail(FailureKind.GAVE_UP, f"{action.reason} at {self.state.time:.2f} s")
            return False
        if not isinstance(action, Command):
            if not isinstance(action, Teleport):
                raise InputError(f"The controller's step returned a {type(action).__name__}. Return a reenact.Command.")
            self.was_teleported = True
        elif "late" in action.signals:
            self._late_ticks += 1
        try:
            state = self.physics.advance(action)
        except BlowUpError:
            text = f"numerical blow-up after {self.state.time:.2f} s: a command or a state is not finite, or huge"
            self.fail(FailureKind.BLOW_UP, text)
            return False
        if not self.reference:
            self.commands.append(action)
        self._take_state(state)
        return True

    def fail(self, kind: FailureKind, text: str) -> None:
        """End the episode at the present state."""
        self._end(Failure(kind, text, self.state.time))

    @property
    def qpos_by_frame(self) -> Array:
        """(T, nq) positions at each frame of the reference so far."""
        return self._qpos[: self.state.frame + 1]

    @property
    def effort_by_frame(self) -> Array:
        """(T, J) servo efforts in the step before each frame."""
        return self._effort[: self.state.frame + 1]

    def _begin(self) -> None:
        self._first = first = self.physics.state()
        self.termination = Termination(self.rule, self.header, first, self.reference)
        if self.task:
            self.task.start(first)
        self.outcome, self.failure, self._late_ticks, self.was_teleported = None, None, 0, False
        self.restart_clock()

    def _take_state(self, state: State) -> None:
        self.state = state
        frame, within = divmod(state.step, self._steps_per_frame)
        if not within and self._keeps_frames:
            self._qpos[frame], self._effort[frame] = state.qpos, self._servo_force
        if not within and self.task:
            self.task.add(state, has_contacts=not self.was_teleported)
        if not within and (failure := self.termination.failure(state, frame)):
            self._end(failure)
        elif state.tick + 1 == self.ticks:
            if undone := (self.task and self.task.failure()) or self.termination.undone(state):
                self.fail(FailureKind.TASK, f"the task was not done by {state.time:.2f} s: {undone}")
            else:
                self._end(None)

    def _end(self, failure: Failure | None) -> None:
        report = self.reference.sections if self.reference else {}
        report = report | (self.task.report() if self.task else {})
        is_grasp = self.reference and (self.reference.is_hand_clip or self.header.settings.get("place"))
        if is_grasp and failure and failure.kind in (FailureKind.TASK, FailureKind.OFF_REFERENCE):
            failure = dataclasses.replace(failure, text=failure.text + self.header.grasp_remedy)
        if self.header.controller.wall_clock:
            report["late_ticks"] = self._late_ticks
        self.failure, self.outcome = failure, Outcome.of(self.state.episode, self.state.tick + 1, failure, report)
