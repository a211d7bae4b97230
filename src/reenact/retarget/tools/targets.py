"""An episode's targets under the mode and the placement that the settings choose."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reenact.data import Array, Episode, Placement, ToolPaths
from reenact.errors import InputError
from reenact.geometry.rotations import angle_deg
from reenact.kinematics.arms import IDENTITY, Arm
from reenact.retarget.tools import modes
from reenact.retarget.tools.fit import FITTED_FILE, fit_placement, table_facing
from reenact.retarget.tools.table import TableCalibration, find_table, sim_table
from reenact.robots import Robot
from reenact.robots.calibration import pose_in
from reenact.settings import RetargetSettings


@dataclass(frozen=True)
class Targets:
    poses: dict[str, Array]
    """(T, 7) target poses by side, in the robot's world."""
    table: TableCalibration | None
    report: dict[str, Any]
    notes: list[str]
    placement: Placement | None = None


def targets_of(episode: Episode, robot: Robot, arms: dict[str, Arm], settings: RetargetSettings) -> Targets:
    mode, tools = modes.choose_mode(episode, settings), episode.tool_paths
    assert tools
    points = np.vstack([tools.poses[side][:, :3] for side in arms])
    report: dict[str, Any] = {
        "mode": mode,
        "workspace_bounds_m": [points.min(axis=0).tolist(), points.max(axis=0).tolist()],
    }
    reason = f", as the recording's workspace is {tools.workspace}" if settings.retarget_mode == "auto" else ""
    notes = [f"retarget mode: {mode}{reason}", f"source TCP workspace bounds: {describe_bounds(report)}"]
    homes = {side: arm.tool_pose(arm.home) for side, arm in arms.items()}
    paths = tools.poses
    if mode == "absolute-base":
        lift = np.array([0, 0, robot.lift, 0, 0, 0, 0])
        return Targets({side: paths[side] + lift for side in arms}, None, report, notes)
    if mode == "anchored":
        return Targets({side: modes.anchored(paths[side], homes[side]) for side in arms}, None, report, notes)
    if mode == "local-relative":
        turn, axes = _workspace_axes(tools, robot)
        poses = {side: modes.local_relative(paths[side], homes[side], turn) for side in arms}
        return Targets(poses, None, report, [*notes, f"The recording's axes are taken as {axes}."])

    table, fitted = _table(episode, robot, settings)
    report["deployment"] = table.report()
    notes.append(table.note())
    if table.scope == "physical" and not table.verified:
        notes.append(f"{table.file} is not verified: touch known points on the table before relying on it.")
    if (lowest := points[:, 2].min()) > 0.1:
        notes.append(
            f"The tools never come nearer to the table than {100 * lowest:.1f} cm. If they did, correct the "
            "controller-to-TCP calibration, not the table's."
        )
    poses, turned = {}, {}
    for side in arms:
        home = homes[side] if settings.absolute_orientation == "relative-start" else None
        poses[side], adapter = modes.absolute_table(paths[side], table.robot_from_table, home)
        turned[side] = float(angle_deg(adapter, IDENTITY[3:]))
    angles = ", ".join(f"{angle:.1f}° {side}".removesuffix(" arm") for side, angle in turned.items())
    notes.append(f"orientation: {settings.absolute_orientation}, which turns every grasp by {angles}")
    return Targets(poses, table, report | {"grasp_turn_deg": turned}, notes, fitted)


def describe_bounds(report: dict[str, Any]) -> str:
    ranges = zip("xyz", *report["workspace_bounds_m"], strict=True)
    return " ".join(f"{axis}=[{low:.3f}, {high:.3f}]" for axis, low, high in ranges) + " m"


def _table(episode: Episode, robot: Robot, settings: RetargetSettings) -> tuple[TableCalibration, Placement | None]:
    if settings.placement == "auto":
        fitted = episode.placement or fit_placement([episode], robot, settings)
        pose = pose_in(vars(fitted), "robot_from_table", "The fitted placement")
        return TableCalibration(robot_from_table=pose, profile="fitted", file=FITTED_FILE), fitted
    if table := find_table(robot, settings):
        return table, None
    raise InputError(
        f"{robot.path} names no `table` calibration. Pass --placement auto, or --deployment-calibration FILE."
    )


def _workspace_axes(tools: ToolPaths, robot: Robot) -> tuple[Array, str]:
    if tools.workspace == "table":
        table = sim_table(robot)
        return (table.robot_from_table if table else table_facing(robot))[3:], "those of a table in front of the robot"
    if tools.source_tool.get("device") == "pico":
        return modes.ROBOT_FROM_PICO, "a PICO's: X right, Y up, Z backwards"
    return IDENTITY[3:], "the robot's"
