"""How far each object strayed from its recorded path."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import LASTING_SECONDS, past_limit
from reenact.data import Array, Finding, FindingKind
from reenact.geometry.rotations import angle_deg

MAX_HELD_ERROR_M, MAX_HELD_ERROR_DEG = 0.03, 30.0
"""An object that is further from its path has slipped in the hand, or was never in it."""


def object_errors(run: Run) -> dict[str, tuple[Array, Array]]:
    """(T,) metres and (T,) degrees, by object. A clip's keypoints are markers that touch nothing, and are left out."""
    model, errors = run.model, {}
    solid = model.body_rootid[(model.body_contype | model.body_conaffinity) != 0]
    for name, path in run.reference.objects.items():
        if (body := run.layout.objects.get(name)) and (model.body(name).id in solid or not run.reference.is_hand_clip):
            poses, wanted = run.qpos[:, body.pose], path[: len(run.qpos)]
            errors[name] = np.linalg.norm(poses[:, :3] - wanted[:, :3], axis=1), angle_deg(poses[:, 3:], wanted[:, 3:])
    return errors


def object_figures(run: Run) -> dict[str, dict[str, float]]:
    """The `tracking.objects` section of the report."""
    return {
        name: {
            "position_error_mean_m": float(distance.mean()),
            "position_error_max_m": float(distance.max()),
            "rotation_error_mean_deg": float(angle.mean()),
            "rotation_error_max_deg": float(angle.max()),
        }
        for name, (distance, angle) in object_errors(run).items()
    }


def check_objects(run: Run, limit: float) -> Iterator[Finding]:
    """An object has one finding: for its position, or else in a hand clip for its rotation."""
    kind, text = FindingKind.OBJECT, "is {} from its recorded path"
    for name, (distance, angle) in object_errors(run).items():
        if run.reference.is_hand_clip:
            hinted = text + run.header.grasp_remedy
            moved = past_limit(kind, name, hinted, distance, run.time, min(limit, MAX_HELD_ERROR_M), "m")
            turned = past_limit(kind, name, hinted, angle, run.time, MAX_HELD_ERROR_DEG, "deg")
            yield from islice(chain(moved, turned), 1)
        else:
            yield from past_limit(kind, name, text, distance, run.time, limit, "m", LASTING_SECONDS)
