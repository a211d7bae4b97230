"""Playing the reference with no physics."""

from reenact.data import ControllerInfo, Reference, State, Teleport


class Kinematic:
    info = ControllerInfo(name="kinematic")

    def reset(self, reference: Reference, state: State) -> None:
        self._reference = reference.placed_at(state.root_pose) if state.layout.root else reference

    def step(self, state: State) -> Teleport:
        return self._reference.teleport_to(min(state.frame + 1, self._reference.frames - 1), state)
