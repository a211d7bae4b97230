"""Inverse kinematics over all frames of a path at once: Gauss-Newton on a list of costs, within a list of limits.

A residual depends on at most three neighbouring frames, so the system is banded and an iteration is linear in the
frames. A limit is a stiff cost that counts only where a step would break it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels import banded
from reenact.kinematics.kernels.steps import advance, widened
from reenact.kinematics.motion import Motion
from reenact.kinematics.tree import Flags, Indices, Tree

_HELD = 1e15


class Rows(NamedTuple):
    """R groups of M weighted residuals. A cost wants `jacobians` · step = `errors`, and a limit at least that."""

    frames: Indices
    """(R,) rows of the motion."""
    jacobians: Array
    """(R, M, D) with respect to that frame's unknowns, or (R, M, 2 D) to include the next frame's."""
    errors: Array
    """(R, M)."""
    damping: Array | None = None
    """(R,) extra damping on the unknowns that each group depends on."""


class Differences(NamedTuple):
    """Keeps a weighted sum of each unknown's values in consecutive frames between two bounds, which may be equal."""

    stencil: tuple[float, ...]
    lower: Array
    upper: Array
    weights: Array
    """(D,), like the bounds."""
    origin: Array | float = 0.0
    """(T, D) a path that is subtracted from the unknowns first."""


class Term(Protocol):
    """A cost or a limit."""

    def linearise(self, motion: Motion) -> Rows | Differences: ...


@dataclass(frozen=True, kw_only=True)
class Convergence:
    settled_rad: float
    """A frame whose step is shorter than this has converged."""
    margin_frames: int = 6
    """A frame is held once no frame this near moves, so that only the difficult intervals are iterated."""
    iterations: int = 30
    trust_rad: float = 0.3
    """The largest change of a joint in one iteration for which the linear model is trusted."""
    damping: float = 0.01
    damping_growth: float = 1.0
    """The damping's factor per iteration. Above 1, it stops the drift of weakly constrained unknowns."""


class TrajectorySolver:
    def __init__(self, tree: Tree, costs: Sequence[Term], limits: Sequence[Term], rounds: int = 1) -> None:
        """Each step is solved up to `rounds` times, each time with the limits that the last solution violated."""
        self._tree, self._costs, self._limits, self._rounds = tree, costs, limits, rounds

    def solve(
        self, path: Array, convergence: Convergence, frames: Indices | None = None, may_move: Flags | None = None
    ) -> int:
        """Improve `path` in place, only in the rows that `may_move`. Return the number of iterations.

        If `path` is only a part of the costs' whole path, `frames` (T,) are its frame numbers in the whole.
        """
        frames = np.arange(len(path)) if frames is None else frames
        is_open = may_move = np.ones(len(path), bool) if may_move is None else may_move
        for iteration in range(convergence.iterations):
            # All unconverged intervals are solved as one path. The held frames around each one decouple them.
            (rows,) = widened(is_open, min(2, convergence.margin_frames)).nonzero()
            damping = convergence.damping * convergence.damping_growth**iteration
            step = self.step(Motion(self._tree, path.take(rows, axis=0), frames[rows]), ~is_open[rows], damping)
            lengths = advance(self._tree, path, rows, step, convergence.trust_rad)
            is_open = widened(lengths > convergence.settled_rad, convergence.margin_frames) & may_move
            if not is_open.any():
                break
        return iteration + 1

    def step(self, motion: Motion, held: Flags | list[int], damping: float) -> Array:
        """Return the change (T, D) of the unknowns that minimises the linearised costs, with `held` rows fixed."""
        costs, limits = ([term.linearise(motion) for term in terms] for terms in (self._costs, self._limits))
        path = motion.coordinates()
        step, width = np.zeros(path.shape), max(_width(each, path.shape[1]) for each in costs + limits)
        band, right = np.zeros((path.size, width + banded.PADDING)), np.zeros(path.size)
        band[:, 0] = damping
        band.reshape(*path.shape, -1)[held, :, 0] = _HELD
        _add(costs, band, right, step, path, is_limit=False)
        last = None
        for number in range(self._rounds, 0, -1):
            system, force = (band.copy(), right.copy()) if number > 1 else (band, right)
            _add(limits, system, force, step, path, is_limit=True)
            # The same limits as in the last round would give the same step.
            if self._rounds > 1 and last == (last := (system[:, 0] + force).tobytes()):
                break
            banded.solve(system, force)
            step = force.reshape(path.shape)
        step[held] = 0
        return step


def _width(term: Rows | Differences, unknowns: int) -> int:
    return term.jacobians.shape[2] if isinstance(term, Rows) else (len(term.stencil) - 1) * unknowns + 1


def _add(terms: list[Rows | Differences], band: Array, right: Array, step: Array, path: Array, is_limit: bool) -> None:
    for term in terms:
        if isinstance(term, Rows):
            starts, (_, jacobians, errors, damping) = term.frames * step.shape[1], term
            if is_limit:
                steps = step[term.frames[:, None] + np.arange(jacobians.shape[2] // step.shape[1])]
                reached = jacobians @ steps.reshape(len(starts), jacobians.shape[2], 1)
                jacobians = jacobians * (reached <= errors[..., None])
            damping = np.zeros(len(starts)) if damping is None else damping
            banded.add_rows(band, right, starts, jacobians, errors, damping, (0,) * errors.shape[1])
        else:
            banded.add_differences(band, right, step, path - term.origin, *term[:-1])
