"""The fingerprint of a run."""

import hashlib

from reenact.data import State


class StateDigest:
    """SHA-256 over each state's qpos, then its qvel, as little-endian float64."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self.states = 0

    def add(self, state: State) -> None:
        self._hash.update(state.qpos.data)
        self._hash.update(state.qvel.data)
        self.states += 1

    def hex(self) -> str:
        return self._hash.hexdigest()
