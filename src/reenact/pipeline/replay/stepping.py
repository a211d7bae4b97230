"""Starting a replay's simulation, and stepping it with a controller."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reenact.data import ControllerInfo, Reference, State, flattened
from reenact.robots import Robot
from reenact.settings import ReplaySettings, Scope, absent_scopes
from reenact.sim import Simulation, simulate_reference
from reenact.wire.exchange import encode_command

if TYPE_CHECKING:
    from reenact.control import Controller


def start_simulation(
    robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
) -> Simulation:
    stored = settings.result_affecting() | settings.checks.values()
    notes = settings.unused_notes(_absent_scopes(robot, reference, controller, settings))
    return simulate_reference(robot, reference, controller, settings.model.scene, stored, notes)


def lock_step(
    simulation: Simulation, controller: "Controller", reference: Reference
) -> Iterator[tuple[State, bytes | None]]:
    """Each state of the episode, with the encoded command that led to it."""
    state = simulation.state
    controller.reset(flattened(reference), state)
    yield state, None
    while not simulation.outcome:
        action = controller.step(state)
        if simulation.advance(action):
            command, state = encode_command(state, action), simulation.state
            yield state, command


def _absent_scopes(
    robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
) -> set[Scope]:
    present: dict[Scope, object] = {
        Scope.TOOL_PATHS: reference.targets,
        Scope.HAND_CLIPS: reference.is_hand_clip,
        Scope.IK: reference.ik,
        Scope.FREE_BASE: robot.floating,
        Scope.PHYSICS: controller.name != "kinematic",
        Scope.POLICY: controller.weights,
        Scope.SONIC: controller.name == "sonic",
        Scope.EXTERNAL: controller.name == "external",
        Scope.DRAWING: settings.render != "none",
    }
    # A user's own reader or controller is given every setting, and may heed any.
    if ":" in f"{settings.control.controller}{settings.data.format}":
        return set()
    return absent_scopes(present) | settings.video.absent_scopes
