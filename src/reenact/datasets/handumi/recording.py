"""A HandUMI recording as tool paths."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Episode, ToolPaths
from reenact.datasets.crop import first_frame
from reenact.datasets.dataset import Location
from reenact.datasets.handumi.metadata import read_handumi_info
from reenact.datasets.handumi.tcp import SIDES, choose_tcp, identity_of
from reenact.datasets.lerobot.joints import COLUMNS
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.load import checked_poses
from reenact.errors import InputError
from reenact.geometry.poses import compose
from reenact.geometry.series import interpolate_poses, runs
from reenact.settings import DatasetSettings

VALID = "observation.valid"
OPENINGS = {side: f"observation.feetech.{side}_normalized" for side in SIDES}
_NAMES = (
    *(f"{side}_{part}" for side in SIDES for part in ("x", "y", "z", "qx", "qy", "qz", "qw")),
    *(f"{side}_gripper_width" for side in SIDES),
)
_FLAGS = 8
_MAX_WIDTH_M = 0.5


class HandUmiRecording:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._settings, self._column = settings, COLUMNS[settings.source]
        self._store = LeRobotStore(location, settings)
        self.episodes = self._store.episodes
        self._where = where = self._store.files.label(INFO)
        self._block = read_handumi_info(self._store.metadata.raw_info, where)
        self._identity = identity_of(self._block, settings, where)
        self._features = self._store.metadata.info.features
        if self._column not in self._features or self._features[self._column].flat_names() not in (None, _NAMES):
            raise InputError(f"{where}: unknown HandUMI layout. {self._column} must hold {', '.join(_NAMES)}.")
        if settings.quat_order == "wxyz" or settings.length_unit not in (None, "m"):
            raise InputError(f"{where}: HandUMI records metres and xyzw. Leave out --quat-order and --length-unit.")

    def read(self, index: int) -> Episode:
        tcp = choose_tcp(self._block, self._identity, self._settings, self._where)
        sizes = {self._column: len(_NAMES)} | ({VALID: _FLAGS} if VALID in self._features else {})
        if all(name in self._features for name in OPENINGS.values()):
            sizes |= dict.fromkeys(OPENINGS.values(), 1)
        episode, stored = self._store.read(index, list(sizes))
        source, frames = episode.source, len(episode.time)
        if self._settings.duration is not None:
            frames = int(np.searchsorted(episode.time, self._settings.duration)) + 1
        time, columns = episode.time[:frames], {name: rows[:frames] for name, rows in stored.items()}
        for name, width in sizes.items():
            if (found := columns[name].shape[1]) != width:
                raise InputError(
                    f"{source}: unknown HandUMI layout: {name} has {found} values, not {width}. Record it again."
                )

        offsets = (f"{side} {100 * np.linalg.norm(pose[:3]):.1f} cm" for side, pose in tcp.controller_from_tcp.items())
        notes = [
            *episode.notes,
            f"source tool: {' '.join(f'{key}={value}' for key, value in self._identity.items())}",
            f"TCP calibration: {tcp.origin}, sha256={tcp.sha256 or 'unknown'}; controller to TCP: {', '.join(offsets)}",
        ]
        poses, widths_m, openings, gaps = {}, {}, {}, {}
        for number, side in enumerate(SIDES):
            workspace_from_controller, gaps[side] = self._controller(columns, number, time, source, notes)
            poses[side] = compose(workspace_from_controller, tcp.controller_from_tcp[side])
            widths_m[side] = columns[self._column][:, 14 + number]
            if (widest := widths_m[side].max()) > _MAX_WIDTH_M:
                raise InputError(f"{source}: the {side} gripper opens to {widest:g}. Store its width in metres.")
            if OPENINGS[side] in columns:
                openings[side] = columns[OPENINGS[side]][:, 0]
            if gaps[side]:
                spans = ", ".join(f"{first}-{last}" for first, last in gaps[side])
                notes.append(f"Bridged the {side} controller's tracking loss in frames {spans}.")
        tools = ToolPaths(
            poses=poses,
            widths=widths_m,
            openings=openings,
            workspace=self._block.tracking_workspace,
            source_tool=self._identity,
            tcp_calibration={"origin": tcp.origin, "sha256": tcp.sha256},
            bridged_frames=gaps,
        )
        return replace(episode, time=time, joint_pos=episode.joint_pos[:frames], tool_paths=tools, notes=tuple(notes))

    def describe(self) -> dict[str, Any]:
        tools = {"workspace": self._block.tracking_workspace, "source_tool": self._identity}
        return self._store.describe() | {"whole_body": False, "joints": [], **tools}

    def _controller(
        self, columns: dict[str, Array], number: int, time: Array, source: str, notes: list[str]
    ) -> tuple[Array, list[tuple[int, int]]]:
        name = f"{SIDES[number]} controller"
        poses = columns[self._column][:, 7 * number + np.array([0, 1, 2, 6, 3, 4, 5])]  # From xyzw.
        tracked = np.ones(len(poses), bool)
        if VALID in columns:
            # The first four flags are each side's `device_tracked` and `pose_valid`.
            tracked = (columns[VALID][:, 2 * number : 2 * number + 2] > 0).all(axis=1)
        first = first_frame(time, self._settings.start or 0)
        tracked[:first] &= np.isfinite(poses[:first]).all(axis=1)
        # Untracked frames may hold anything, so they must not fail the checks.
        poses[~tracked] = (0, 0, 0, 1, 0, 0, 0)
        poses = checked_poses(source, name, poses, notes)
        return bridge_gaps(poses, tracked, time, self._settings.max_gap_seconds, f"{source}: the {name}", first)


def bridge_gaps(
    poses: Array, tracked: NDArray[np.bool_], time: Array, longest: float, what: str, start: int = 0
) -> tuple[Array, list[tuple[int, int]]]:
    """Return the poses with gaps interpolated, or held at either end, and the first and last frame of each gap.

    Gaps that end before the frame `start` are not played, so they are neither listed nor refused.
    """
    gaps = [(first, last) for first, last in runs(~tracked) if last >= start]
    if not tracked.any():
        raise InputError(f"{what} was never tracked (frames 0-{len(time) - 1}). Leave this episode out.")
    ends = np.append(time, 2 * time[-1] - time[-2]) if gaps else time
    seconds = {(first, last): ends[last + 1] - time[first] for first, last in gaps}
    # Timestamps are stored in single precision.
    if long := [gap for gap, lasts in seconds.items() if lasts > longest + 1e-4]:
        frames = ", ".join(f"{first}-{last} ({seconds[first, last]:.2f} s)" for first, last in long[:10])
        raise InputError(
            f"{what} was not tracked in frames {frames}; only {longest:g} s is bridged. "
            "Leave this episode out, play another part with --start or --duration, or raise --max-gap-seconds."
        )
    bridged = poses.copy()
    bridged[~tracked] = interpolate_poses(time[~tracked], time[tracked], poses[tracked])
    return bridged, gaps
