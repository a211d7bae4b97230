"""SONIC for N robots at once. A single robot is a batch of one, so both use the same code."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy import Policy
from reenact.control.policy.observation import ALL, Observation, Robots
from reenact.control.sonic.model import SonicModel
from reenact.data import Array, Reference
from reenact.errors import InputError
from reenact.geometry.rotations import headings, matrices
from reenact.robots import Robot


class SonicBatch:
    """The encoder's token, or a recorded one, goes to the decoder. For N > 1 the model must be a batched one."""

    def __init__(self, model: SonicModel, mode: str, robot: Robot, count: int = 1) -> None:
        self._model = model
        robot.index(model.decoder_spec.joints.names, "SONIC drives the G1")
        self.encoder_input = None if mode == "token" else Observation(model.encoder_spec(mode), robot, count)
        self.decoder = Policy(model.decoder_spec, robot, count, model.decoder)
        self.inputs = self.decoder.inputs

    def follow(self, references: Sequence[Reference]) -> None:
        """Set the references, one for each robot or one for all, and keep the robots' history."""
        self._first_quaternions = np.array([each.root_pose[0, 3:] for each in references])  # type: ignore[index]
        if self.encoder_input:
            self.encoder_input.follow(references)
            return
        if not all(each.tokens for each in references):
            raise InputError("SONIC's mode needs tokens, which the episode lacks. Choose another --sonic-mode.")
        tokens = [each.tokens.values.reshape(each.frames, -1) for each in references if each.tokens]
        if wrong := {each.shape[1] for each in tokens} - {self._model.token_size}:
            raise InputError(
                f"The episode's tokens have {wrong.pop()} values, and this SONIC's {self._model.token_size}."
            )
        self._tokens = np.concatenate(tokens, dtype=np.float32)
        self._first_rows = np.cumsum([0, *map(len, tokens[:-1])])

    def reset(self, root_quat: Array, robots: Robots = ALL) -> None:
        """Reset `robots`, and align the initial heading of their references with `root_quat`."""
        # SIMPLE holds the robot in its first pose for 4 s before the first token, which fills the decoder's history.
        self.decoder.reset(robots, history_start=None if self.encoder_input else "first")
        turns = self.inputs.world_from_reference
        start = np.broadcast_to(headings(matrices(self._first_quaternions)), turns.shape)[robots]
        turns[robots] = headings(matrices(root_quat)) @ start.swapaxes(1, 2)

    def step(self, qpos: Array, qvel: Array, frames: NDArray[np.intp], three_points: Array | None = None) -> Array:
        """Return targets (N, 29).

        In teleop mode, `three_points` (N, 3, 7), in the pelvis frame, replaces the reference's.
        """
        now = self.inputs
        now.sense(qpos, qvel)
        now.frames, now.three_points = frames, three_points
        if self.encoder_input and self._model.encoder:
            now.token = self._model.encoder.act(self.encoder_input.fill(now))
        else:
            now.token = self._tokens[self._first_rows + frames]
        return self.decoder.act()
