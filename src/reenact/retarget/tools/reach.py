"""Altering targets on request, so that the arms can reach them."""

from typing import Any

import numpy as np

from reenact.data import Array
from reenact.geometry.series import runs
from reenact.kinematics.arms import Arm
from reenact.retarget.tools.residuals import describe_runs
from reenact.settings import RetargetSettings


def alter_targets(
    targets: dict[str, Array], arms: dict[str, Arm], settings: RetargetSettings, *, shared: bool
) -> tuple[dict[str, Array], dict[str, Any], list[str]]:
    """Return new targets, a report and notes. `shared` paths shrink about one point, so that the hands still meet."""
    if settings.reach_limit is None and settings.workspace_scale == 1:
        return targets, {}, []
    points = np.vstack([poses[:, :3] for poses in targets.values()])
    # At the height of the lowest point, so that a grasp on the table stays on it.
    middle = np.append((points.min(axis=0) + points.max(axis=0))[:2] / 2, points[:, 2].min())
    altered, report, notes = {}, {}, []
    for side, poses in targets.items():
        centre = middle if shared else poses[0, :3]
        position = centre + (poses[:, :3] - centre) * settings.workspace_scale
        if settings.reach_limit is not None:
            shoulder, reach = reach_of(arms[side])
            distance = np.linalg.norm(position - shoulder, axis=1, keepdims=True)
            position = shoulder + (position - shoulder) / np.maximum(1, distance / (settings.reach_limit * reach))
        altered[side] = np.hstack([position, poses[:, 3:]])
        shift = np.linalg.norm(position - poses[:, :3], axis=1)
        frames = runs(shift > 1e-9)
        report[side] = {"frames": [list(run) for run in frames], "shift_max_m": float(shift.max())}
        moved = f"by up to {100 * shift.max():.1f} cm in frames {describe_runs(frames)}" if frames else "in no frame"
        notes.append(f"Altered the {side} targets {moved}. The IK figures are against the unaltered ones.")
    return altered, {"altered": report}, notes


def reach_of(arm: Arm) -> tuple[Array, float]:
    """Return the shoulder (3,), the second joint's mean position, and the tool's greatest distance from it."""
    joints = arm.spread(4096)
    shoulder = arm.joint_poses(joints)[:, min(1, len(arm.home) - 1), :3].mean(axis=0)
    return shoulder, float(np.linalg.norm(arm.tool_pose(joints)[:, :3] - shoulder, axis=1).max())
