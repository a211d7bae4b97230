"""The rows that a run played, read again from its dataset with their own names and units."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, Origin, Reference
from reenact.datasets import Dataset, load_episode, open_reader
from reenact.datasets.crop import first_frame
from reenact.datasets.formats import format_of
from reenact.datasets.lerobot.modality import MODALITY
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.load import NotFiniteError
from reenact.datasets.locate import locate_dataset
from reenact.datasets.motion_folder import MotionFolder
from reenact.datasets.roles import is_rate
from reenact.errors import InputError
from reenact.pipeline.export.judging import changed_files, source_settings
from reenact.pipeline.export.lerobot_writer import INDICES, numbers_of
from reenact.pipeline.export.rows import UnwritableError
from reenact.pipeline.export.selection import Candidate
from reenact.progress import Notes
from reenact.robots import robot_name
from reenact.settings import DatasetSettings, select_episodes
from reenact.trace import Trace
from reenact.wire.header import dataset_files

_DESCRIPTIONS = (MODALITY, "meta/subtasks.parquet")
_STATE, _ACTION = "observation.state", "action"


@dataclass(frozen=True, kw_only=True)
class SourceRows:
    """The part of an episode that the run played."""

    time: Array
    """(T,) times on the run's clock."""
    start: float
    """The time in the recorded episode, in seconds, at which the run's clock is 0."""
    fps: float
    columns: dict[str, Any]
    """NumPy or Arrow arrays."""
    tasks: list[str]
    robot_type: str | None
    names: dict[str, Sequence[str]] = field(default_factory=dict)
    """The names of each column's values."""
    declared: dict[str, Any] = field(default_factory=dict)
    """The source's own entries of `features`."""
    cameras: Sequence[str] = ()
    origin: Origin = field(default_factory=Origin)
    """The recorded episode's origin, which locates its videos."""
    first_row: int = 0
    """The index of the first of these rows in the recorded episode."""

    def motion(self) -> list[Array]:
        """Return the positions and actions.

        Velocities and efforts are excluded, since they are never quite constant.
        """
        numeric = {key: each for key, column in self.columns.items() if (each := numbers_of(column)) is not None}
        floats = [key for key, each in numeric.items() if each.dtype.kind == "f" and not is_rate(key)]
        keys = [key for key in floats if "state" in key or "qpos" in key or key.startswith(_ACTION)] or floats
        series = []
        for key in keys:
            rows, names = numeric[key].reshape(len(self.time), -1), self.names.get(key, ())
            is_position = [not is_rate(name) for name in names]
            series.append(rows[:, is_position] if len(names) == rows.shape[1] and any(is_position) else rows)
        return series


class Source:
    """The dataset of a run, opened when it is first needed."""

    def __init__(self, traces: Sequence[Trace], moved_to: str | None, notes: Notes) -> None:
        self._settings = source_settings(traces[0], moved_to or _reference_of(Candidate(traces[0])).origin.dataset)
        self._files = {trace.header.episode: dataset_files(trace.header.inputs) for trace in traces}
        self._notes, self._readers = notes, dict[DatasetSettings, Dataset]()
        self._keeps_columns = False

    @cached_property
    def store(self) -> LeRobotStore:
        with self._opening():
            return LeRobotStore(locate_dataset(self._settings.dataset, ()), self._settings)

    def rows(self, candidate: Candidate) -> SourceRows:
        trace, reference = candidate.trace, _reference_of(candidate)
        seconds = min(reference.frames / CONTROL_HZ, trace.header.settings.get("duration") or np.inf)
        if reference.scene and reference.scene.robot:
            raise InputError(
                "--keep-source would pair this run with another motion's videos and actions. Leave it out."
            )
        if reference.targets and not reference.is_hand_clip:
            return self._of_tools(trace, reference, seconds)
        if format_of(self._reader(self._settings)) in ("lerobot", "simple"):
            return self._of_lerobot(reference, seconds)
        return self._of_episode(reference, seconds, trace.header.robot)

    def copy_descriptions(self, out: Path) -> None:
        """Copy the files that describe the columns, such as GR00T's names for them."""
        if self._keeps_columns:
            for name in _DESCRIPTIONS:
                if (file := self.store.files.location.file(name)).is_file():
                    shutil.copyfile(file, out / name)

    def _of_lerobot(self, reference: Reference, seconds: float) -> SourceRows:
        store, info, self._keeps_columns = self.store, self.store.metadata.info, True
        episode = self._recorded(reference)
        table, tasks = store.table(episode.index)
        cameras = [*episode.origin.videos, *episode.origin.missing_videos]
        listed = [key for key, feature in info.features.items() if feature.dtype == "video"]
        if absent := [key for key in listed if key not in cameras]:
            self._notes.say([f"These videos are not there, and are left out: {', '.join(absent)}."])
        first = first_frame(episode.time, reference.origin.start)
        time = _before(episode.time[first:] - episode.time[first], seconds)
        keys = [key for key in table.column_names if key in info.features and key not in INDICES]
        return SourceRows(
            time=time,
            start=float(episode.time[first]),
            fps=store.settings.source_fps or info.fps,
            columns={key: table[key].slice(first, len(time)) for key in keys},
            tasks=tasks[first : first + len(time)],
            robot_type=info.robot_type,
            names={key: store.names(key) for key in keys},
            declared=store.metadata.raw_info["features"],
            cameras=cameras,
            origin=episode.origin,
            first_row=first,
        )

    def _of_tools(self, trace: Trace, reference: Reference, seconds: float) -> SourceRows:
        """Return the IK joints at each recorded frame, and each gripper's opening from 0 (closed) to 1."""
        ik = reference.ik
        assert ik
        if "arm_joints" not in ik.details:
            raise InputError(f"{trace.file} does not list the joints of its arms. Replay the recording again.")
        names, parts = list[str](), []
        for column, (arm, joints) in enumerate(ik.details["arm_joints"].items()):
            names += [*joints, "gripper" if len(ik.tools) == 1 else f"{arm}_gripper"]
            places = [reference.joint_names.index(joint) for joint in joints]
            parts += [ik.series["qpos"][:, places], ik.series["opening"][:, [column]]]
        series = {_STATE: (state := np.hstack(parts)), _ACTION: _next_rows(state)}
        rows = _of_arrays(ik.time, series, names, reference, trace.header.robot, seconds)
        if not (keys := [*reference.origin.videos, *reference.origin.missing_videos]):
            return rows
        if shown := _other_robot_filmed(reference, played := trace.header.robot):
            self._notes.say([f"The videos show a {shown} and the joints are {played}'s, so no video is written."])
            return rows
        # Any other camera shows the person or robot that made the recording.
        cameras, episode = [key for key in keys if "wrist" in key.lower()] or keys, self._recorded(reference)
        declared = {key: self.store.metadata.raw_info["features"][key] for key in cameras}
        first = first_frame(episode.time, rows.start)
        return replace(rows, cameras=cameras, declared=declared, origin=episode.origin, first_row=first)

    def _of_episode(self, reference: Reference, seconds: float, robot: str) -> SourceRows:
        """Return the rows of a bag, an HDF5 file or a motion. Without a recorded action, the next state is used."""
        part = {"start": reference.origin.start, "duration": self._settings.duration or seconds}
        played = load_episode(self._reader(self._settings), reference.episode, self._settings.updated(**part))
        self._check_unchanged(played, reference)
        if not (episode := self._as_recorded(played.index, "state", part)):
            episode = played
            self._notes.say(["The values are written as they were played, in radians and metres."])
        if episode.root_pose is not None or not episode.joint_names:
            raise InputError(f"{episode.source} is not a recording of an arm. Leave out --keep-source.")
        names, state, action = episode.joint_names, episode.joint_pos, _next_rows(episode.joint_pos)
        if (commanded := self._as_recorded(played.index, "action", part)) and commanded.measured:
            action = commanded.joint_pos
        else:
            self._notes.say(["The source has no action for these joints, so each action is the next row's state."])
        series = {_STATE: state, _ACTION: action, "observation.velocity": episode.joint_vel}
        if episode.efforts.keys() == set(names):
            series["observation.effort"] = np.column_stack([episode.efforts[name] for name in names])
        return _of_arrays(episode.time, series, names, reference, robot, seconds)

    def _as_recorded(self, index: int, source: str, part: dict[str, float]) -> Episode | None:
        """Read an episode without a column map or unit conversion. Return None if it cannot be read that way."""
        plain = self._settings.updated(source=source, columns=None, angle_unit=None)
        reader = self._reader(plain)
        try:
            episode = load_episode(reader, index, plain.updated(**part))
        except NotFiniteError as error:
            raise UnwritableError(f"NaN and infinite values are never written (non_finite). {error}") from error
        except InputError:
            return None
        return episode if episode.origin.feature or not self._settings.columns else None

    def _recorded(self, reference: Reference) -> Episode:
        """Read the whole episode of a LeRobot dataset, with its times and videos."""
        if reference.episode not in self.store.metadata.entries:
            select_episodes(str(reference.episode), self.store.episodes, self._settings.dataset)  # This raises.
        self.store.hold_file_of(reference.episode)
        self._check_unchanged(episode := self.store.read(reference.episode, ["timestamp"])[0], reference)
        return episode

    def _check_unchanged(self, episode: Episode, reference: Reference) -> None:
        if changed := changed_files(episode, reference):
            raise InputError(f"{changed[0]} of {self._settings.dataset} has changed since the run. Replay it again.")

    def _reader(self, settings: DatasetSettings) -> Dataset:
        if settings not in self._readers:
            with self._opening():
                reader = self._readers[settings] = open_reader(settings)
            if isinstance(reader, MotionFolder):
                reader.keep_numbers(self._files)
        return self._readers[settings]

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{error} If the run's dataset has moved, say where with --source-dataset.") from error


def _other_robot_filmed(reference: Reference, played: str) -> str | None:
    """Return the robot that recorded these tool paths, or None if that was a person or the robot `played`."""
    origin = reference.origin
    if origin.robot:
        return robot_name(origin.robot) if robot_name(origin.robot) != played else None
    is_of_robot = reference.ik and reference.ik.details.get("mode") == "absolute-base"
    return origin.robot_type if is_of_robot and played.lower() not in str(origin.robot_type).lower() else None


def _reference_of(candidate: Candidate) -> Reference:
    if not (reference := candidate.reference):
        raise InputError(
            f"{candidate.trace.file} played no dataset, so it has no source to keep. Leave out --keep-source."
        )
    return reference


def _of_arrays(
    time: Array, series: dict[str, Any], names: Sequence[str], reference: Reference, robot: str, seconds: float
) -> SourceRows:
    played = _before(time, seconds)
    columns = {key: np.asarray(rows[: len(played)], np.float32) for key, rows in series.items() if rows is not None}
    return SourceRows(
        time=played,
        start=reference.origin.start,
        fps=max(1, round((len(time) - 1) / time[-1])),
        columns=columns,
        tasks=[reference.task or f"{robot} motion"] * len(played),
        robot_type=robot,
        names=dict.fromkeys(columns, names),
    )


def _before(time: Array, seconds: float) -> Array:
    return time[: max(1, int(np.searchsorted(time, seconds - 1e-9)))]


def _next_rows(state: Array) -> Array:
    return np.vstack([state[1:], state[-1:]])
