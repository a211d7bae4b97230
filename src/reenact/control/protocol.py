"""What a controller is."""

from typing import Protocol

from reenact.data import Action, Reference, State


class Controller(Protocol):
    """Its constructor is given `robot` and `settings` if it has parameters of those names.

    It may also have an `info: ControllerInfo`, to declare its motors and its weights; or, where that depends on the
    episode, a method `info_for(reference)`.
    """

    def reset(self, reference: Reference, state: State) -> None:
        """Called with the first state of each episode, before `step` is."""

    def step(self, state: State) -> Action:
        """The command that holds until the next state."""
