"""Calibrating the table's pose from points on it that the robot's tools have touched."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from reenact.config import Config, read_config, read_yaml
from reenact.data import Array
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of, write_text
from reenact.hardware.rig import rig_path
from reenact.kinematics.arms import arms_of
from reenact.robots import Robot
from reenact.robots.calibration import pose_mapping, table_yaml

MAX_ERROR_M = 0.005
MIN_SPREAD_M = 0.03
MIN_TOUCHES = 4


class TouchedPoint(Config, frozen=True):
    table: tuple[float, float, float]
    """The point, in the table's frame."""
    arm: str
    joints: tuple[float, ...]
    """The joint positions while the tool's centre point was on the point, from the shoulder outwards."""


def calibrate(robot: Robot, points: Path, rig: str | None, out: Path | None) -> str:
    """Fit and write the table's pose. It is `verified` only if every leave-one-out error is within 5 mm."""
    content = read_yaml(rig_path(rig))
    lab = (content.get("deployment") or {}).get("lab") if isinstance(content, dict) else None
    if not lab:
        raise InputError(f"{rig_path(rig)} names no lab. Add `deployment: {{lab: NAME}}`.")
    out = out or rig_path(rig).parent / f"calibration/table/local/{robot.name}.yaml"
    if out.exists():
        raise InputError(f"{out} exists, and a measurement is never overwritten. Move it away, or pass --out.")
    touches, arms = read_config(points, list[TouchedPoint]), arms_of(robot)
    for number, touch in enumerate(touches, 1):
        if (
            touch.arm not in arms
            or len(touch.joints) != len(arms[touch.arm].joints)
            or not np.isfinite([*touch.joints, *touch.table]).all()
        ):
            raise InputError(
                f"{points}: touch {number} does not have a finite number for each joint of the {touch.arm} arm."
            )
    on_table = np.array([touch.table for touch in touches])
    others = [np.delete(np.arange(len(touches)), left_out) for left_out in range(len(touches))]
    if len(touches) < MIN_TOUCHES or min(_width(on_table[rows]) for rows in others) < MIN_SPREAD_M:
        raise InputError(
            f"{points} needs {MIN_TOUCHES} touches or more, not near one line: say, the corners of a 20 cm square."
        )
    in_robot = np.array([arms[touch.arm].tool_pose(np.array(touch.joints))[:3] for touch in touches])

    errors = []
    for point, (rotation, shift) in enumerate(_fit(on_table[rows], in_robot[rows]) for rows in others):
        errors.append(float(np.linalg.norm(rotation.apply(on_table[point]) + shift - in_robot[point])))
    rotation, shift = _fit(on_table, in_robot)
    verified, worst = max(errors) <= MAX_ERROR_M, f"{1000 * max(errors):.1f} mm, at touch {np.argmax(errors) + 1}"
    pose = pose_mapping(np.r_[shift, rotation.as_quat(scalar_first=True)])
    measured = {"sha256": sha256_of(points), "errors_m": [round(error, 6) for error in errors]}
    write_text(out, table_yaml(robot.name, pose, lab=lab, scope="physical", verified=verified, touches=measured))
    if not verified:
        raise ReenactError(
            f"{out} is not verified: the worst error is {worst}, and {1000 * MAX_ERROR_M:g} mm is allowed."
        )
    return f"{out} is verified; the worst error is {worst}."


def _fit(on_table: Array, in_robot: Array) -> tuple[Rotation, Array]:
    rotation, _ = Rotation.align_vectors(in_robot - in_robot.mean(axis=0), on_table - on_table.mean(axis=0))
    return rotation, in_robot.mean(axis=0) - rotation.apply(on_table.mean(axis=0))


def _width(points: Array) -> float:
    """Return the spread of the points across their principal direction."""
    return float(np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[1])
