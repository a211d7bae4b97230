"""From a tool's path in the recording's workspace to targets in the robot's world. Paths are (T, 7)."""

import numpy as np

from reenact.data import Array, Episode
from reenact.errors import InputError
from reenact.geometry.poses import compose
from reenact.geometry.rotations import conjugate, multiply, rotate
from reenact.settings import RetargetSettings

# A PICO's world has X right, Y up and Z backwards; a robot's has X forwards, Y left and Z up.
ROBOT_FROM_PICO = np.array([0.5, 0.5, -0.5, -0.5])


def choose_mode(episode: Episode, settings: RetargetSettings) -> str:
    workspace, mode = episode.tool_paths and episode.tool_paths.workspace, settings.retarget_mode
    if mode == "auto" and workspace == "base":  # Another robot may need those poses placed, as on a table.
        mode = "absolute-table" if settings.placement == "auto" else "absolute-base"
    elif mode == "auto":
        mode = "absolute-table" if workspace == "table" else "local-relative"
    if mode == "absolute-table" and workspace not in ("table", "base"):
        raise InputError(f"{episode.source} was not recorded in a table's frame. Use --retarget-mode local-relative.")
    table_options = {
        "--placement auto": settings.placement == "auto",
        "--deployment-calibration": settings.deployment_calibration,
        "--deployment-profile local": settings.deployment_profile == "local",
        "--absolute-orientation": settings.absolute_orientation != "relative-start",
    }
    if mode != "absolute-table" and (unused := [flag for flag, given in table_options.items() if given]):
        raise InputError(f"{episode.source} is played {mode}, which places no table. Leave out {unused[0]}.")
    return mode


def absolute_table(table_from_tcp: Array, robot_from_table: Array, home: Array | None) -> tuple[Array, Array]:
    """Return the targets, and the tool-frame rotation that aligns the first target with `home`, if that is given."""
    robot_from_tcp = compose(robot_from_table, table_from_tcp)
    adapter = np.array([1.0, 0, 0, 0]) if home is None else multiply(conjugate(robot_from_tcp[0, 3:]), home[3:])
    return np.hstack([robot_from_tcp[:, :3], multiply(robot_from_tcp[:, 3:], adapter)]), adapter


def anchored(path: Array, home: Array) -> Array:
    """Apply the motion since the start to `home`: translations in the robot's axes, and rotations in the tool's."""
    return np.hstack([home[:3] + path[:, :3] - path[0, :3], multiply(home[3:], _turns(path))])


def local_relative(path: Array, home: Array, robot_from_workspace: Array) -> Array:
    """Apply the frame-to-frame motions to `home`. Their product is computed in closed form, so it does not drift."""
    turns = multiply(multiply(robot_from_workspace, _turns(path)), conjugate(robot_from_workspace))
    return np.hstack([home[:3] + rotate(robot_from_workspace, path[:, :3] - path[0, :3]), multiply(turns, home[3:])])


def _turns(path: Array) -> Array:
    return multiply(path[:, 3:], conjugate(path[0, 3:]))
