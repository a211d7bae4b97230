"""Optimisers, which improve the actions of one horizon by sampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import lengths
from reenact.planning.actions import ActionSpace, Columns
from reenact.planning.costs import Cost
from reenact.planning.rollouts import Rollout

# In frames: the spacing of the noise's knots, the time over which a change fades in, and a controller's delay.
_KNOT, _EASE, _DELAY = 10, 4, 4


@dataclass(frozen=True)
class Guess:
    """What is known of a horizon that starts at `frame`."""

    frame: int
    best: Array
    """(H, D) the best actions so far."""
    promising: Array
    """(H, D) the optimiser's estimate of better ones, which has not been tried."""
    qpos: Array
    """(F, nq) of the best actions' rollout, as far as it is known."""


class Optimiser(Protocol):
    def propose(self, guess: Guess, count: int, width: float) -> Array:
        """Return candidates (count, H, D). `width` scales the usual spread."""

    def estimate(self, best: Rollout, tried: Sequence[Rollout]) -> Array:
        """Return the most promising actions (H, D), estimated from all rollouts of this horizon."""


class Blend:
    """Proposes candidates by iterative learning control, and blends the tried ones by least squares."""

    ridge, longest_step, smoothing_m = 1.0, 1.5, 0.005

    def __init__(self, space: ActionSpace, cost: Cost) -> None:
        self._space, self._weights, self._random = space, cost.weights, np.random.default_rng(0)

    def propose(self, guess: Guess, count: int, width: float) -> Array:
        """Return candidates that each correct a random fraction of the best rollout's error per part, plus noise."""
        columns, centre = self._space.columns, (guess.best + guess.promising) / 2
        missed = self._space.shortfall(guess.frame + 1, guess.qpos) if len(guess.qpos) else 0 * centre
        # Each frame's action corrects the error of a slightly later frame.
        later = _hats(np.arange(len(centre)) + _DELAY, np.arange(len(missed)), _DELAY)
        later[:, -1] += 1e-6
        missed = np.einsum("hf,fd->hd", later / later.sum(axis=1, keepdims=True), missed)
        correction = columns["gain"] * missed - columns["leak"] * centre
        shares = self._random.uniform(0, 1, (count, 1, len(columns.scales)))[..., columns.parts]
        return _eased(centre, shares * correction + width * _noise(columns, count, len(centre), self._random))

    def estimate(self, best: Rollout, tried: Sequence[Rollout]) -> Array:
        """Return the actions that would be best if the errors were linear in the actions."""
        others = [each for each in tried if each is not best and len(each.qpos) == len(best.qpos)]
        others = [each for each in others if len(each.errors) == len(best.errors)]
        if not others:
            return best.actions
        # With these weights, the sum of squares has the same gradient as the cost, which sums lengths.
        scale = np.sqrt(self._weights / (lengths(best.errors) + self.smoothing_m))[..., None]
        changes = np.array([(scale * (each.errors - best.errors)).ravel() for each in others])
        gram = np.einsum("ai,bi->ab", changes, changes)
        gradient = np.einsum("ai,i->a", changes, (scale * best.errors).ravel())
        shares = -np.linalg.solve(gram + np.diag(self.ridge * gram.diagonal() + 1e-6), gradient)
        shares /= max(1.0, float(np.linalg.norm(shares)) / self.longest_step)
        steps = [each.actions - best.actions for each in others]
        return np.asarray(best.actions + np.einsum("a,ahd->hd", shares, steps))


class CrossEntropy:
    """Gaussian candidates around the mean of the best few, with a fixed spread. It assumes nothing of the cost."""

    elite_share = 0.25

    def __init__(self, space: ActionSpace, cost: Cost) -> None:
        self._columns, self._random = space.columns, np.random.default_rng(0)

    def propose(self, guess: Guess, count: int, width: float) -> Array:
        centre = (guess.best + guess.promising) / 2
        return _eased(centre, width * _noise(self._columns, count, len(centre), self._random))

    def estimate(self, best: Rollout, tried: Sequence[Rollout]) -> Array:
        elite = sorted(tried, key=lambda each: each.cost)[: max(1, round(self.elite_share * len(tried)))]
        return np.asarray(np.mean([each.actions for each in elite], axis=0))


def _noise(columns: Columns, count: int, horizon: int, random: np.random.Generator) -> Array:
    """Return piecewise linear noise (count, H, D)."""
    knots = np.arange(-random.integers(_KNOT), horizon + _KNOT, _KNOT)
    values = random.standard_normal((count, len(knots), len(columns.parts)))
    return np.asarray(columns["spread"] * np.einsum("hk,nkd->nhd", _hats(np.arange(horizon), knots, _KNOT), values))


def _eased(centre: Array, changes: Array) -> Array:
    return centre + np.minimum(1, np.arange(1, len(centre) + 1)[:, None] / _EASE) * changes


def _hats(frames: np.ndarray, centres: np.ndarray, width: int) -> Array:
    return np.asarray(np.maximum(0, 1 - np.abs(frames[:, None] - centres) / width))
