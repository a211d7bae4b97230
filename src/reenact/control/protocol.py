"""What a controller is, and the hooks that it may have."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.spec import TermSpec
from reenact.data import Action, Array, ControllerInfo, Reference, State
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


class TrackerBatch(Protocol):
    """One tracking controller on N robots that all come from the same past."""

    kp: Array
    kd: Array
    terms: tuple[TermSpec, ...]
    """What it observes."""

    def reset(self, reference: Reference, state: State) -> None: ...

    def follow(self, reference: Reference) -> None:
        """Go on with another reference, of which each robot may follow its own rows."""

    def step(self, qpos: Array, qvel: Array, frames: NDArray[np.intp]) -> tuple[Array, dict[str, Array]]:
        """The commands' positions (N, J), and their signals."""

    def memory(self) -> Array:
        """(N, ·)."""

    def recall(self, memory: Array) -> None:
        """From one row of `memory`."""


class Batches(Protocol):
    def batch_of(self, count: int, reference: Reference) -> TrackerBatch:
        """A hook of the controllers that --refine can wrap."""


def info_of(controller: Controller, name: str, reference: Reference) -> ControllerInfo:
    if has_hook(controller, HasEpisodeInfo):
        return controller.info_for(reference)
    return controller.info if has_hook(controller, HasInfo) else ControllerInfo(name=name)


def check_controller(controller: object, name: str) -> None:
    if not has_hook(controller, Controller):
        raise InputError(f"{name} is no controller: it needs reset(reference, state) and step(state).")
