"""Starting a replay's simulation, and stepping it with a controller."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from reenact.data import Action, Array, ControllerInfo, GiveUp, Reference, State
from reenact.errors import InputError, WrongControllerError
from reenact.robots import Robot
from reenact.settings import ReplaySettings, Scope, absent_scopes
from reenact.sim import Simulation, build_simulation
from reenact.wire.exchange import encode_command

if TYPE_CHECKING:
    from reenact.control import Controller


class Playback:
    """Answers each state with the command that was planned for it."""

    def __init__(self, commands: Sequence[Action], qpos: Array | None = None) -> None:
        """With `qpos` (T, nq), give up as soon as the state differs from it, since the commands have no feedback."""
        self._commands, self._qpos = commands, qpos

    def reset(self, reference: Reference, state: State) -> None:
        """Do nothing, since playback has no state."""

    def step(self, state: State) -> Action:
        if self._qpos is not None and not np.array_equal(self._qpos[min(state.tick, len(self._qpos) - 1)], state.qpos):
            return GiveUp("the simulation left its plan")
        return self._commands[state.tick] if state.tick < len(self._commands) else GiveUp("the plan ended")


def start_simulation(
    robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
) -> Simulation:
    stored = settings.result_affecting() | settings.checks.values()
    stored["robot"] = settings.model.robot_for(reference.origin.robot)
    notes = settings.unused_notes(_absent_scopes(robot, controller, settings))
    if settings.control.refine != "off" and not controller.refined:
        if reference.is_hand_clip and controller.name == "decoupled":
            raise InputError("The clip has no object, so --refine has no grasp to search for. Leave it out.")
        raise WrongControllerError(
            f"--refine works with planner, pd, twist2, tracker or sonic, and with decoupled for a clip's object, "
            f"but the controller is {controller.name}.",
            "Leave it out, or name one with --controller.",
            "Leave out --refine, or this policy.",
        )
    return build_simulation(
        robot, reference, controller, settings.model.scene, stored, notes, settings.perturbing, settings.place
    )


def lock_step(
    simulation: Simulation, controller: "Controller", reference: Reference
) -> Iterator[tuple[State, bytes | None]]:
    """Run the episode, and yield each state with the encoded command that led to it."""
    state = simulation.state
    controller.reset(reference, state)
    yield state, None
    while not simulation.outcome:
        action = controller.step(simulation.header.sensed(state))
        if simulation.advance(action):
            command, state = encode_command(state, action), simulation.state
            yield state, command


def _absent_scopes(robot: Robot, controller: ControllerInfo, settings: ReplaySettings) -> set[Scope]:
    is_own = ":" in settings.control.controller  # A user's class receives the settings, and may use any of them.
    present: dict[Scope, object] = {
        Scope.FREE_BASE: robot.floating,
        Scope.PHYSICS: controller.name != "kinematic",
        Scope.POLICY: is_own or controller.weights,
        Scope.SONIC: is_own or controller.name == "sonic",
        Scope.EXTERNAL: is_own or controller.name == "external",
        Scope.REFINING: controller.refined,
        Scope.PERTURBING: settings.perturbing.perturb,
        Scope.DRAWING: settings.render != "none",
    }
    return absent_scopes(present) | settings.video.absent_scopes
