"""Starting a replay's simulation, and stepping it with a controller."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from reenact.data import ControllerInfo, Reference, State
from reenact.errors import WrongControllerError
from reenact.plugins import has_hook
from reenact.robots import Robot
from reenact.settings import ReplaySettings, Scope, absent_scopes
from reenact.sim import Simulation, build_simulation
from reenact.wire.exchange import encode_command
from reenact.wire.header import Header

if TYPE_CHECKING:
    from reenact.control import Controller


def start_simulation(
    robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
) -> Simulation:
    stored = settings.result_affecting() | settings.checks.values()
    stored["robot"] = settings.model.robot_for(reference.origin.robot)
    notes = settings.unused_notes(_absent_scopes(robot, controller, settings))
    if settings.control.refine != "off" and not controller.refined:
        raise WrongControllerError(
            f"--refine wraps a controller that tracks a motion (twist2, tracker or sonic), and this run's is "
            f"{controller.name}.",
            "Leave it out, or name one with --controller.",
            "Leave out --refine, or this policy.",
        )
    return build_simulation(
        robot, reference, controller, settings.model.scene, stored, notes, settings.perturbing, settings.place
    )


class SeesScene(Protocol):
    def enter(self, header: Header) -> None:
        """A hook of a controller that simulates the episode's scene itself. It is called before `reset`."""


def begin_episode(controller: "Controller", header: Header, reference: Reference, state: State) -> None:
    if header.controller.refined and has_hook(controller, SeesScene):
        controller.enter(header)
    controller.reset(reference, state)


def lock_step(
    simulation: Simulation, controller: "Controller", reference: Reference
) -> Iterator[tuple[State, bytes | None]]:
    """Each state of the episode, with the encoded command that led to it."""
    state = simulation.state
    begin_episode(controller, simulation.header, reference, state)
    yield state, None
    while not simulation.outcome:
        action = controller.step(simulation.header.sensed(state))
        if simulation.advance(action):
            command, state = encode_command(state, action), simulation.state
            yield state, command


def _absent_scopes(robot: Robot, controller: ControllerInfo, settings: ReplaySettings) -> set[Scope]:
    is_own = ":" in settings.control.controller  # A user's class is given the settings, and may heed any of control.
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
