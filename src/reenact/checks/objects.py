"""How far each object strayed from its recorded path."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import mujoco
import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import LASTING_SECONDS, past_limit
from reenact.data import PLANNER, Array, Finding, FindingKind
from reenact.geometry.rotations import angle_deg

MAX_HELD_ERROR_M, MAX_HELD_ERROR_DEG = 0.03, 30.0
"""An object that is further from its path has slipped in the hand, or was never in it."""
MAX_CARRIED_ERROR_DEG = 45.0
"""The rotation limit for an object in a whole-body motion."""


def object_errors(run: Run) -> dict[str, tuple[Array, Array]]:
    """Return each object's errors: (T,) metres and (T,) degrees. A hand clip's non-colliding markers are skipped."""
    model, errors = run.model, {}
    solid = model.body_rootid[(model.body_contype | model.body_conaffinity) != 0]
    for name, path in run.reference.objects.items():
        if (body := run.layout.objects.get(name)) and (model.body(name).id in solid or not run.reference.is_hand_clip):
            poses, wanted = run.qpos[:, body.pose], path[: len(run.qpos)]
            errors[name] = np.linalg.norm(poses[:, :3] - wanted[:, :3], axis=1), angle_deg(poses[:, 3:], wanted[:, 3:])
    return errors


def object_figures(run: Run) -> dict[str, dict[str, Any]]:
    """The `tracking.objects` section of the report."""
    figures: dict[str, dict[str, Any]] = {
        name: {
            "position_error_mean_m": float(distance.mean()),
            "position_error_max_m": float(distance.max()),
            "rotation_error_mean_deg": float(angle.mean()),
            "rotation_error_max_deg": float(angle.max()),
        }
        for name, (distance, angle) in object_errors(run).items()
    }
    for name, error, unit in _joint_errors(run):
        joints = figures.setdefault(run.layout.object_joints[name].object, {}).setdefault("joints", {})
        joints[name] = {"mean": float(error.mean()), "max": float(error.max()), "unit": unit}
    return figures


def check_objects(run: Run, limit: float) -> Iterator[Finding]:
    """Yield at most one finding for each object and each object joint.

    A position error takes precedence. Rotation is checked only in hand clips and whole-body motions.
    """
    kind, hint, most_deg, lasting = FindingKind.OBJECT, "", np.inf, LASTING_SECONDS
    if run.reference.is_hand_clip:
        hint, limit, most_deg, lasting = run.header.grasp_remedy, min(limit, MAX_HELD_ERROR_M), MAX_HELD_ERROR_DEG, 0.0
    elif run.reference.whole_body:
        hint, most_deg = " (try --controller planner)" * (run.header.controller.name != PLANNER), MAX_CARRIED_ERROR_DEG
    for name, (distance, angle) in object_errors(run).items():
        text = "is {} from its recorded path" + hint
        moved = past_limit(kind, name, text, distance, run.time, limit, "m", lasting)
        turned = past_limit(kind, name, text, angle, run.time, most_deg, "deg", lasting)
        yield from islice(chain(moved, turned), 1)
    hint = hint if run.reference.is_hand_clip else ""
    for name, error, unit in _joint_errors(run):
        most = MAX_HELD_ERROR_M if unit == "m" else MAX_HELD_ERROR_DEG
        yield from past_limit(
            kind, name, "is {} from its recorded position" + hint, error, run.time, most, unit, lasting
        )


def _joint_errors(run: Run) -> Iterator[tuple[str, Array, str]]:
    """Yield the name, the error (T,) and the unit of each recorded object joint."""
    for name, wanted in run.reference.object_joints.items():
        if joint := run.layout.object_joints.get(name):
            error = np.abs(run.qpos[:, joint.qpos] - wanted[: len(run.qpos)])
            slides = run.model.joint(name).type[0] == mujoco.mjtJoint.mjJNT_SLIDE
            yield (name, error, "m") if slides else (name, np.degrees(error), "deg")
