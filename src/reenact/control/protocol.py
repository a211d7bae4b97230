"""What a controller is, and the hooks that it may have."""

from typing import Protocol

from reenact.data import Action, ControllerInfo, Reference, State, flattened
from reenact.errors import InputError
from reenact.plugins import has_hook


class Controller(Protocol):
    """Its constructor is given `robot` and `settings` if it has parameters of those names."""

    def reset(self, reference: Reference, state: State) -> None:
        """Called with the first state of each episode, before `step` is."""

    def step(self, state: State) -> Action:
        """The command that holds until the next state. Its arrays follow `reference.joint_names`."""


class HasInfo(Protocol):
    info: ControllerInfo
    """Its name, its motors and its weights."""


class HasEpisodeInfo(Protocol):
    def info_for(self, reference: Reference) -> ControllerInfo:
        """In place of `info`, where that depends on the episode."""


def info_of(controller: Controller, name: str, reference: Reference) -> ControllerInfo:
    if has_hook(controller, HasEpisodeInfo):
        return controller.info_for(flattened(reference))
    return controller.info if has_hook(controller, HasInfo) else ControllerInfo(name=name)


def check_controller(controller: object, name: str) -> None:
    if not has_hook(controller, Controller):
        raise InputError(f"{name} is no controller: it needs reset(reference, state) and step(state).")
