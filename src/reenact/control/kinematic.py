"""Playing the reference with no physics."""

from reenact.data import ControllerInfo, Reference, State, Teleport


class Kinematic:
    info = ControllerInfo(name="kinematic")

    def reset(self, reference: Reference, state: State) -> None:
        # The scene decides where a robot stands whose episode does not.
        placed = state.layout.root and not reference.whole_body
        self._reference = reference.starting_at(state.root_pose[:2].tolist()) if placed else reference

    def step(self, state: State) -> Teleport:
        return self._reference.teleport_to(min(state.frame + 1, self._reference.frames - 1), state)
