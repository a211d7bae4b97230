"""What a controller is, and the hooks that it may have."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.spec import TermSpec
from reenact.data import Action, Array, ControllerInfo, Reference, State
from reenact.errors import InputError
from reenact.plugins import has_hook


class Controller(Protocol):
    """The interface of a controller. Its constructor gets `robot` and `settings` if it has such parameters."""

    def reset(self, reference: Reference, state: State) -> None:
        """Start an episode. This is called with the first state, before `step`."""

    def step(self, state: State) -> Action:
        """Return a `Command`, `Teleport` or `GiveUp`. Joint arrays are in the order of `reference.joint_names`."""


class HasInfo(Protocol):
    info: ControllerInfo
    """The controller's name, motors and weights."""


class HasEpisodeInfo(Protocol):
    def info_for(self, reference: Reference) -> ControllerInfo:
        """Return the controller's info, if that depends on the episode."""


class TrackerBatch(Protocol):
    """One tracking controller for N robots that share the same history."""

    kp: Array
    kd: Array
    terms: tuple[TermSpec, ...]
    """The observation terms."""

    def reset(self, reference: Reference, state: State) -> None: ...

    def follow(self, reference: Reference) -> None:
        """Switch to another reference. Each robot may follow different rows of it."""

    def step(self, qpos: Array, qvel: Array, frames: NDArray[np.intp]) -> tuple[Array, dict[str, Array]]:
        """Return the position targets (N, J) and the signals to record."""

    def memory(self) -> Array:
        """Return each robot's internal state as one row."""

    def recall(self, memory: Array) -> None:
        """Restore all robots from one row of `memory`."""


class Batches(Protocol):
    def batch_of(self, count: int, reference: Reference) -> TrackerBatch:
        """Return a batch of `count` copies. --refine needs this hook."""


def info_of(controller: Controller, name: str, reference: Reference) -> ControllerInfo:
    if has_hook(controller, HasEpisodeInfo):
        return controller.info_for(reference)
    return controller.info if has_hook(controller, HasInfo) else ControllerInfo(name=name)


def check_controller(controller: object, name: str) -> None:
    if not has_hook(controller, Controller):
        raise InputError(f"{name} is not a controller: it needs reset(reference, state) and step(state).")
