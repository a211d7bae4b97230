"""Wrapping a controller so that its targets include the offsets (`lead`) that a grasp search found."""

from dataclasses import replace

from reenact.control.protocol import Controller
from reenact.data import Action, Reference, State


def led(reference: Reference) -> Reference:
    """Return the reference with its `lead` added to the joint positions."""
    if reference.lead is None:
        return reference
    return replace(reference, joint_pos=reference.joint_pos + reference.lead, lead=None)


class Leading:
    def __init__(self, controller: Controller) -> None:
        self.controller = controller

    def reset(self, reference: Reference, state: State) -> None:
        self.controller.reset(led(reference), state)

    def step(self, state: State) -> Action:
        return self.controller.step(state)
