"""The decoder's input for N robots: the token, and their recent past, oldest first."""

import numpy as np
from numpy.typing import NDArray

from reenact.control.sonic.model import Rows, SonicModel
from reenact.data import Array

_FRAME = {
    "gyro": slice(0, 3),
    "joint_pos": slice(3, 32),
    "joint_vel": slice(32, 61),
    "action": slice(61, 90),
    "gravity": slice(90, 93),
}
_WIDTH = 93


class DecoderInput:
    """The past is a ring of frames, with the token behind it, and one `take` reads it out in the decoder's order."""

    def __init__(self, model: SonicModel, count: int) -> None:
        terms = model.decoder.terms
        self._length = max((term.frames - 1) * term.step + 1 for term in terms)
        self._memory = np.zeros((count, self._length * _WIDTH + model.token_size), np.float32)
        self._ring = self._memory[:, : self._length * _WIDTH].reshape(count, self._length, _WIDTH)
        self._token = self._memory[:, self._length * _WIDTH :]
        self._slots = [[self._ring[:, slot, part] for part in _FRAME.values()] for slot in range(self._length)]
        self._newest = 0
        self.rows = np.zeros((count, model.decoder.width), np.float32)

        places = np.arange(self._memory.shape[1])
        ring, token = places[: self._length * _WIDTH].reshape(-1, _WIDTH), places[self._length * _WIDTH :]
        self._orders = [
            np.concatenate(
                [
                    token if term.series == "token" else ring[newest - age * term.step, _FRAME[term.series]]
                    for term in terms
                    for age in reversed(range(term.frames))
                ]
            )
            for newest in range(self._length)
        ]
        self.forget(slice(None))

    def forget(self, robots: NDArray[np.intp] | slice) -> None:
        self._ring[robots] = 0
        # NVIDIA's binary pads with a zero quaternion, which turns gravity upwards.
        self._ring[robots, :, _FRAME["gravity"].stop - 1] = 1

    def fill(self, token: Rows, gyro: Array, offset: Array, joint_vel: Array, action: Rows, up: Array) -> Rows:
        """`offset` is from the default pose, `action` the last tick's, and `up` the world's Z in the base's frame."""
        self._newest = (self._newest + 1) % self._length
        slot = self._slots[self._newest]
        slot[0][:], slot[1][:], slot[2][:], slot[3][:], slot[4][:] = gyro, offset, joint_vel, action, -up
        self._token[:] = token
        return self._memory.take(self._orders[self._newest], axis=1, out=self.rows, mode="wrap")
