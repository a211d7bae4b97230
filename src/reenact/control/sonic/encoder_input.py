"""The encoder's input for N robots, from tables that are prepared once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reenact.control.sonic.model import Rows, SonicModel
from reenact.control.sonic.motion import series_of
from reenact.control.sonic.rotations import headings, matrices
from reenact.control.sonic.terms import Term
from reenact.data import Array, Reference
from reenact.errors import InputError
from reenact.robots import Robot


class EncoderInput:
    """Terms that the mode does not require stay zero."""

    def __init__(self, model: SonicModel, mode_name: str, robot: Robot, count: int) -> None:
        mode = model.mode(mode_name)
        assert model.encoder
        self._robot, self.rows = robot, np.zeros((count, model.encoder.width), np.float32)
        required = [term for term in model.encoder.terms if term.name in mode.required_observations]
        self._terms = [term for term in required if term.series != "mode"]
        for term in required:
            if term.series == "mode":
                self.rows[:, term.start] = mode.mode_id  # Its number and zeros, not one-hot.
        self._alignment = np.tile(np.eye(3), (count, 1, 1))

    def follow(self, references: Sequence[Reference]) -> None:
        """One reference for each robot, or one for all."""
        ahead = max((term.frames - 1) * term.step for term in self._terms)
        self._first_rows = np.cumsum([0, *(each.frames + ahead for each in references[:-1])])
        self._first_quaternions = np.array([each.root_pose[0, 3:] for each in references])  # type: ignore[index]
        self._plain: list[tuple[Any, Any]] = []
        self._anchors: list[tuple[Any, Any, bool]] = []
        for term in self._terms:
            table = np.concatenate([self._table(term, each, ahead) for each in references])
            span = (term.frames - 1) * term.step + 1
            windows = sliding_window_view(table, span, axis=0)[..., :: term.step].swapaxes(1, 2)
            view = self.rows[:, term.place].reshape(len(self.rows), term.frames, term.width)
            if term.series.startswith("anchor"):
                shape = (-1, term.frames, 3, 2)
                self._anchors.append((view.reshape(shape), windows.reshape(shape), term.series == "anchor_in_heading"))
            else:
                self._plain.append((view, windows))

    def align(self, robots: NDArray[np.intp] | slice, root_quat: Array) -> None:
        """Turn these robots' references, so that each starts facing the way that its robot does now."""
        start = np.broadcast_to(headings(matrices(self._first_quaternions)), self._alignment.shape)[robots]
        self._alignment[robots] = headings(matrices(root_quat)) @ start.swapaxes(1, 2)

    def fill(self, frames: NDArray[np.intp], world_from_base: Array, three_points: Array | None = None) -> Rows:
        rows = self._first_rows + frames
        for view, windows in self._plain:
            view[:] = windows[rows]
        for view, windows, heading_only in self._anchors:
            world_from_frame = headings(world_from_base) if heading_only else world_from_base
            view[:] = (world_from_frame.swapaxes(1, 2) @ self._alignment)[:, None] @ windows[rows]
        if three_points is not None:
            for term in self._terms:
                if term.series.startswith("point"):
                    part = three_points[..., :3] if term.series == "point_pos" else three_points[..., 3:]
                    self.rows[:, term.place] = part.reshape(len(self.rows), -1)
        return self.rows

    def _table(self, term: Term, reference: Reference, ahead: int) -> Rows | Array:
        """Looking past the end sees the last frame."""
        series = series_of(term.series, reference, self._robot)
        if series.shape[1] != term.width:
            raise InputError(f"SONIC's {term.name} takes {term.width} values a frame, not {series.shape[1]}.")
        padded = np.pad(series, ((0, ahead), (0, 0)), "edge")
        return padded if term.series.startswith("anchor") else padded.astype(np.float32)
