"""The episodes that a run played, as a LeRobot dataset of the source's own values and videos."""

import contextlib
import itertools
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Array, Episode, Reference
from reenact.datasets import Dataset, load_episode, open_reader
from reenact.datasets.formats import format_of
from reenact.datasets.lerobot.modality import MODALITY
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.locate import locate_dataset
from reenact.datasets.motion_folder import MotionFolder
from reenact.datasets.video import RecordedVideo
from reenact.errors import InputError
from reenact.pipeline.export.lerobot_writer import INDICES, LeRobotWriter
from reenact.progress import Notes, progress_bar
from reenact.settings import DatasetSettings, LeRobotSettings, select_episodes
from reenact.trace import Trace

_SAMPLED_PICTURES = 24
_FOR_DRAWING = ("renderer", "camera", "size", "variations", "seed")


@dataclass(frozen=True)
class _Rows:
    time: Array
    fps: float
    columns: dict[str, Any]
    features: dict[str, Any]
    tasks: list[str]
    robot_type: str | None
    videos: list[str] = field(default_factory=list)


def export_source(traces: Sequence[Trace], out: Path, settings: LeRobotSettings) -> None:
    if drawing := [each.flag for each in settings.changed() if each.name in _FOR_DRAWING]:
        raise InputError(f"--keep-source draws nothing. Leave out {drawing[0]}.")
    source, notes, writer = _Source(traces[0], settings.source_dataset), Notes(), None
    for trace in progress_bar("export", len(traces), "episode", iterable=traces):
        reference, outcome = _reference_of(trace), trace.contents.outcome
        rows = _of_tools(trace, reference) if reference.targets else source.rows(trace, reference, notes)
        writer = writer or LeRobotWriter(out, rows.robot_type, settings.fps or rows.fps)
        kept, is_as_recorded = _nearest_rows(rows.time, writer.fps)
        if not is_as_recorded:
            notes.say([f"At {writer.fps:g} rows a second, each is the source's nearest, and videos are encoded anew."])
        for key in rows.videos:
            with contextlib.closing(RecordedVideo(reference.origin, key, settings.source_dataset)) as video:
                write = _copy_video if is_as_recorded and video.clip.speed == 1 else _encode_video
                write(writer, key, video, rows.time[kept])
        columns = {key: v[kept] if isinstance(v, np.ndarray) else v.take(kept) for key, v in rows.columns.items()}
        about = {"source_episode": reference.episode, "verdict": outcome.verdict if outcome else "cut off"}
        writer.add_rows(columns, rows.features, [rows.tasks[row] for row in kept], about)
    assert writer
    writer.finish()
    source.copy_modality(out)


class _Source:
    """The dataset of a run, opened when a joint recording needs it."""

    def __init__(self, first: Trace, moved_to: str | None) -> None:
        stored = first.header.settings
        dataset = moved_to or _reference_of(first).origin.dataset or stored.get("dataset")
        # A trace may come from anyone, and must not choose code to import.
        format = None if ":" in str(stored.get("format")) else stored.get("format")
        self._settings = DatasetSettings.picked_from(stored, dataset=dataset, duration=None, format=format)
        self._opened: tuple[Dataset, LeRobotStore | None] | None = None

    def rows(self, trace: Trace, reference: Reference, notes: Notes) -> _Rows:
        reader, store = self._opened = self._opened or self._open()
        if isinstance(reader, MotionFolder):
            reader.keep_numbers({reference.episode: list(reference.inputs)})
        select_episodes(str(index := reference.episode), reader.episodes, self._settings.dataset)
        episode = store.read(index, ["timestamp"])[0] if store else load_episode(reader, index, self._settings)
        if changed := [name for name, digest in episode.inputs.items() if reference.inputs.get(name, digest) != digest]:
            raise InputError(f"{changed[0]} of {self._settings.dataset} has changed since the run. Replay it again.")
        if trace.header.settings.get("duration"):
            notes.say(["The run played only the start of its episodes, and they are written whole."])
        return _of_lerobot(store, episode, notes) if store else self._of_episode(episode, trace.header.robot, notes)

    def copy_modality(self, out: Path) -> None:
        """GR00T's names of the columns, which are kept as they are."""
        if self._opened and (store := self._opened[1]) and (file := store.files.location.file(MODALITY)).is_file():
            shutil.copyfile(file, out / MODALITY)

    def _open(self) -> tuple[Dataset, LeRobotStore | None]:
        try:
            reader = open_reader(self._settings)
        except InputError as error:
            raise InputError(f"{error} If the run's dataset has moved, say where with --source-dataset.") from error
        is_lerobot = format_of(reader) in ("lerobot", "simple")
        return reader, LeRobotStore(locate_dataset(self._settings.dataset, ()), self._settings) if is_lerobot else None

    def _of_episode(self, played: Episode, robot: str, notes: Notes) -> _Rows:
        """Of a bag, an HDF5 file or a motion. Where no action was recorded, it is the next state."""
        if not (episode := self._as_recorded(played, "state")):
            episode = played
            notes.say(["The values are written as they were played, in radians and metres."])
        if episode.root_pose is not None or not episode.joint_names:
            raise InputError(f"{episode.source} is no arm's recording. Leave out --keep-source.")
        names, state, action = episode.joint_names, episode.joint_pos, _next_rows(episode.joint_pos)
        if (commanded := self._as_recorded(played, "action")) and commanded.measured:
            action = commanded.joint_pos
        else:
            notes.say(["The source has no action of these joints, so each row's is the next row's state."])
        series = {"observation.state": state, "action": action, "observation.velocity": episode.joint_vel}
        if episode.efforts.keys() == set(names):
            series["observation.effort"] = np.column_stack([episode.efforts[name] for name in names])
        return _of_arrays(episode.time, series, names, episode.task, robot)

    def _as_recorded(self, played: Episode, source: str) -> Episode | None:
        """With no map and no change of units. None where it cannot be read so, or where only a map names its joints."""
        plain = self._settings.updated(source=source, columns=None, angle_unit=None)
        if isinstance(reader := open_reader(plain), MotionFolder):
            reader.keep_numbers({played.index: list(played.inputs)})
        with contextlib.suppress(InputError):
            episode = load_episode(reader, played.index, plain)
            return episode if episode.origin.feature or plain == self._settings else None
        return None


def _reference_of(trace: Trace) -> Reference:
    if not (reference := trace.reference()):
        raise InputError(f"{trace.file} played no dataset, so it has no source to keep. Leave out --keep-source.")
    return reference


def _of_lerobot(store: LeRobotStore, episode: Episode, notes: Notes) -> _Rows:
    info, (table, tasks) = store.metadata.info, store.table(episode.index)
    listed = [key for key, feature in info.features.items() if feature.dtype == "video"]
    if absent := [key for key in listed if key not in episode.origin.videos]:
        notes.say([f"These videos are not there, and are left out: {', '.join(absent)}."])
    columns = {key: table[key] for key in table.column_names if key in info.features and key not in INDICES}
    features = store.metadata.raw_info["features"]
    fps = store.settings.source_fps or info.fps
    return _Rows(episode.time, fps, columns, features, tasks, info.robot_type, list(episode.origin.videos))


def _of_tools(trace: Trace, reference: Reference) -> _Rows:
    """The joints that IK found at each recorded frame, and each gripper's opening from 0 (closed) to 1."""
    ik, keys = reference.ik, list(reference.origin.videos)
    assert ik
    if "arm_joints" not in ik.details:
        raise InputError(f"{trace.file} does not say which joints are its arms'. Replay the recording again.")
    names, parts = list[str](), []
    for column, (arm, joints) in enumerate(ik.details["arm_joints"].items()):
        names += [*joints, "gripper" if len(ik.tools) == 1 else f"{arm}_gripper"]
        places = [reference.joint_names.index(joint) for joint in joints]
        parts += [ik.series["qpos"][:, places], ik.series["opening"][:, [column]]]
    series = {"observation.state": (state := np.hstack(parts)), "action": _next_rows(state)}
    rows = _of_arrays(ik.time, series, names, reference.task, trace.header.robot)
    # Any other camera shows the person or robot that made the recording.
    rows.videos.extend([key for key in keys if "wrist" in key.lower()] or keys)
    return rows


def _of_arrays(time: Array, series: dict[str, Any], names: Sequence[str], task: str, robot: str) -> _Rows:
    columns = {key: np.asarray(values, np.float32) for key, values in series.items() if values is not None}
    fps, features = max(1, round((len(time) - 1) / time[-1])), {key: {"names": list(names)} for key in columns}
    return _Rows(time, fps, columns, features, [task or f"{robot} motion"] * len(time), robot)


def _next_rows(state: Array) -> Array:
    return np.vstack([state[1:], state[-1:]])


def _nearest_rows(time: Array, fps: float) -> tuple[Any, bool]:
    """The source's row for each of the export's, and whether they are simply all of them."""
    if np.abs(time * fps - np.arange(len(time))).max() < 0.01:
        return np.arange(len(time)), True
    wanted = np.arange(int(time[-1] * fps + 1e-6) + 1) / fps
    return np.rint(np.interp(wanted, time, np.arange(len(time)))).astype(int), False


def _copy_video(writer: LeRobotWriter, key: str, video: RecordedVideo, time: Array) -> None:
    """The encoded frames as they are, from the key frame before the episode, so that no picture changes."""
    import av

    for moment in time[np.unique(np.linspace(0, len(time) - 1, _SAMPLED_PICTURES).astype(int))]:
        writer.count_picture(key, video.picture(moment))
    stream, start, packets = video.stream, video.frame_at(0).time, video.packets(time[-1])
    first, codec = next(packets), stream.codec_context
    shift, size, start = first.pts, (codec.width, codec.height), start - float(first.pts * stream.time_base)
    file = writer.video_file(key, size, codec.codec.canonical_name, codec.pix_fmt, start)
    with av.open(str(file), "w", format="mp4") as out:
        copy = out.add_stream_from_template(stream, opaque=True)
        for packet in itertools.chain([first], packets):
            packet.pts, packet.dts = packet.pts - shift, None if packet.dts is None else packet.dts - shift
            packet.stream = copy
            out.mux(packet)


def _encode_video(writer: LeRobotWriter, key: str, video: RecordedVideo, time: Array) -> None:
    height, width = (side - side % 2 for side in video.picture(0).shape[:2])
    with writer.encoding(key, (width, height)) as write:
        for moment in time:
            write(np.ascontiguousarray(video.picture(moment)[:height, :width]))
