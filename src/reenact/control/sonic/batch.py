"""SONIC for N robots at once. One robot is the batch of one, so the two cannot differ."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reenact.control.sonic.body import sonic_body
from reenact.control.sonic.decoder_input import DecoderInput
from reenact.control.sonic.encoder_input import EncoderInput
from reenact.control.sonic.model import Rows, SonicModel
from reenact.control.sonic.motion import series_of
from reenact.control.sonic.rotations import matrices
from reenact.data import Array, Reference
from reenact.errors import InputError
from reenact.robots import Robot

_ALL = slice(None)


class SonicBatch:
    """Joint arrays are (N, 29) in the order of `sonic_body().names`. For N > 1 the model must be a batched one."""

    def __init__(self, model: SonicModel, mode: str, robot: Robot, count: int = 1) -> None:
        self._model, self._robot, self._body = model, robot, sonic_body()
        self.encoder_input = None if mode == "token" else EncoderInput(model, mode, robot, count)
        self.decoder_input = DecoderInput(model, count)
        self.token: Rows = np.zeros((count, model.token_size), np.float32)
        self.action: Rows = np.zeros((count, 29), np.float32)

    def follow(self, references: Sequence[Reference]) -> None:
        """One reference for each robot, or one for all. The robots keep their past."""
        if self.encoder_input:
            self.encoder_input.follow(references)
            return
        tokens = [series_of("token", each, self._robot) for each in references]
        if wrong := {each.shape[1] for each in tokens} - {self._model.token_size}:
            raise InputError(
                f"The episode's tokens have {wrong.pop()} values, and this SONIC's {self._model.token_size}."
            )
        self._tokens, self._first_rows = (
            np.concatenate(tokens, dtype=np.float32),
            np.cumsum([0, *map(len, tokens[:-1])]),
        )

    def reset(self, root_quat: Array, robots: NDArray[np.intp] | slice = _ALL) -> None:
        """Start these robots afresh, facing as `root_quat` says."""
        self.decoder_input.forget(robots)
        self.action[robots] = 0
        if self.encoder_input:
            self.encoder_input.align(robots, root_quat)

    def step(
        self,
        frames: NDArray[np.intp],
        joint_pos: Array,
        joint_vel: Array,
        root_quat: Array,
        gyro: Array,
        three_points: Array | None = None,
    ) -> Array:
        """Joint targets. `three_points`, (N, 3, 7) in the pelvis frame, replaces the reference's in teleop mode."""
        body, world_from_base = self._body, matrices(root_quat)
        if self.encoder_input:
            self.token = self._model.encoder(self.encoder_input.fill(frames, world_from_base, three_points))  # type: ignore[misc]
        else:
            self.token = self._tokens[self._first_rows + frames]
        rows = self.decoder_input.fill(
            self.token, gyro, joint_pos - body.default, joint_vel, self.action, world_from_base[:, 2]
        )
        self.action = self._model.decoder(rows)
        return body.default + body.action_scale * self.action
