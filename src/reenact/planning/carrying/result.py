"""How well a plan handles its objects, so that plans with different grips can be compared."""

from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import pose_errors
from reenact.sim import Simulation

_HELD, _LOST, _METRES = (0.12, 45.0), (0.3, 75.0), (1, 0.004)
"""Errors in metres and degrees: an object within `_HELD` has not slipped, and one beyond `_LOST` is lost."""


class Result(NamedTuple):
    """The score of a plan. Results sort from best to worst."""

    has_failed: bool
    lacks_frames: int
    error_m: float
    """The sum of the objects' mean position errors and their weighted mean rotation errors."""
    is_good: bool


def result_of(played: Simulation) -> Result:
    """Score a finished episode."""
    assert played.reference and played.outcome
    errors, has_failed = _errors(played, played.qpos_by_frame, 0), not played.outcome.success
    is_good = not has_failed and bool((errors.max(axis=2) < _HELD).all())
    lacking = played.reference.frames - errors.shape[2]
    return Result(has_failed, lacking * has_failed, float((errors.mean(axis=2) @ _METRES).sum()), is_good)


def has_lost_object(simulation: Simulation) -> bool:
    return bool((_errors(simulation, simulation.state.qpos[None], simulation.state.frame)[..., 0] > _LOST).any())


def _errors(simulation: Simulation, qpos: Array, first: int) -> Array:
    """Return (objects, 2, T): errors in metres and degrees, for `qpos` (T, nq) starting at frame `first`."""
    assert simulation.reference
    places, paths = simulation.header.layout.objects, simulation.reference.objects
    errors = [
        pose_errors(paths[name][first : first + len(qpos)], qpos[:, places[name].pose])
        for name in paths
        if name in places
    ]
    return np.reshape(errors, (-1, 2, len(qpos)))
