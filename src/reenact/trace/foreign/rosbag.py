"""Any ROS 2 bag with joint states: MCAP or SQLite, in one file or many, with its metadata.yaml or without."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mcap.reader import make_reader

from reenact.data import Layout
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of
from reenact.robots import Coupling, Couplings, Urdf, layout_of, with_followers
from reenact.settings import ImportSettings
from reenact.trace.bag import DATA_FILE, METADATA_FILE, read_messages
from reenact.trace.foreign.finder import AssetFinder
from reenact.trace.foreign.recording import ImportedEpisode, Sample, users_scene
from reenact.trace.foreign.urdf import urdf_scene
from reenact.wire import topics
from reenact.wire.displays import jazzy_types

_JOINTS, _TEXT, _TF = "sensor_msgs/msg/JointState", "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"


class Rosbag:
    episodes = (0,)

    @staticmethod
    def recognises(path: Path) -> bool:
        files = _storage_files(path)
        return bool(files) and not (len(files) == 1 and _is_a_trace(files[0]))

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self._path, self._settings = path.parent if path.name == METADATA_FILE else path, settings
        self._files = _storage_files(path)

    def read(self, episode: int) -> ImportedEpisode:
        with self._opened() as bag:
            types = {c.topic: c.msgtype for c in bag.connections}
        joints = self._joint_topic(types)
        description = next(
            (t for t in (joints.rpartition("/")[0] + "/robot_description", *types) if _is_urdf(t, types)), ""
        )
        tf = [topic for topic, kind in types.items() if kind == _TF]
        names, placed, urdf, stamps_rise, last = dict[str, None](), set[str](), "", True, 1
        for topic, _, message in self._messages([joints, description, *tf]):
            if topic == joints:
                names |= dict.fromkeys(message.name[: len(message.position)])
                stamps_rise, last = stamps_rise and _stamp(message) >= last - 1, max(_stamp(message), 1)
            elif topic == description:
                urdf = message.data
            else:
                placed |= {transform.child_frame_id.lstrip("/") for transform in message.transforms}
        stamps_rise &= last > 1

        settings, mimics = self._settings, dict[str, Coupling]()
        notes = (
            [] if stamps_rise else [f"The stamps of {joints} are unset or out of order, so the bag's times are used."]
        )
        if settings.robot:
            scene = users_scene(settings)
        elif settings.model or urdf:
            file = Path(settings.model).expanduser() if settings.model else None
            finder = AssetFinder(file.parent if file else self._files[0].parent, settings.assets)
            robot = Urdf(file) if file else Urdf(self._path / "robot_description", urdf)
            scene, mimics = urdf_scene(robot, finder, placed, notes), robot.mimics
        else:
            raise InputError(f"{self._path} has no /robot_description. Give --robot, or a URDF with --model.")
        model = scene.physics_model()
        return ImportedEpisode(
            path=self._path,
            episode=0,
            scene=scene,
            samples=self._samples(_Pose(model, mimics), joints, tf, stamps_rise),
            inputs={file.name: sha256_of(file) for file in self._files},
            robot=settings.robot or "",
            notes=(*notes, *self._match(layout_of(model, None), list(names), set(mimics), placed)),
        )

    def _joint_topic(self, types: dict[str, str]) -> str:
        found = [topic for topic, kind in types.items() if kind == _JOINTS]
        wanted = self._settings.topic or ("/joint_states" if len(found) != 1 else found[0])
        if (wanted := "/" + wanted.lstrip("/")) in found:
            return wanted
        if found:
            raise InputError(f"{self._path} has joint states on {', '.join(found)}. Choose one with --topic.")
        listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(types.items())) or "none"
        raise InputError(
            f"{self._path} holds no robot state. Its topics: {listed}. "
            f"Drawing a bag needs /joint_states ({_JOINTS}), and /robot_description or --robot."
        )

    def _match(self, layout: Layout, names: list[str], mimics: set[str], placed: set[str]) -> Iterator[str]:
        own = layout.joint_names
        if not set(own) & set(names):
            raise InputError(
                f"{self._path}: none of its joints ({', '.join(names[:6])}) is one of the robot's "
                f"({', '.join(own[:6])}). Name the right robot with --robot or --model."
            )
        if unknown := [name for name in names if name not in own]:
            yield f"The robot lacks these joints of the bag, which are left out: {', '.join(unknown)}."
        if still := [name for name in own if name not in names and name not in mimics]:
            yield f"The bag lacks these joints, which stay at rest: {', '.join(still)}."
        for body in layout.objects:
            yield f"{body} is placed by /tf." if body in placed else f"/tf does not place {body}, so it stays at rest."

    def _samples(self, pose: "_Pose", joints: str, tf: list[str], use_stamps: bool) -> Iterator[Sample]:
        """A sample is held back until the next time comes, as other messages of its moment may follow."""
        first = now = None
        for topic, logged, message in self._messages([joints, *tf]):
            if topic == joints:
                time = _stamp(message) if use_stamps else logged
                if first is not None and now is not None and time > now:
                    yield (now - first) / 1e9, pose.qpos.copy(), None
                first, now = time if first is None else first, max(time, now or 0)
                pose.set_joints(message)
            else:
                pose.set_bodies(message)
        if first is not None and now is not None:
            yield (now - first) / 1e9, pose.qpos, None

    def _messages(self, wanted: list[str]) -> Iterator[tuple[str, int, Any]]:
        with self._opened() as bag:
            for connection, logged, data in bag.messages([c for c in bag.connections if c.topic in wanted]):
                yield connection.topic, logged, bag.deserialize(data, connection.msgtype)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from rosbags.highlevel import AnyReader

        paths = [self._path] if (self._path / METADATA_FILE).is_file() else self._files
        try:
            with AnyReader(paths, default_typestore=jazzy_types()) as bag:
                yield bag
        except ReenactError:
            raise
        except Exception as error:  # Each storage and codec has errors of its own.
            raise InputError(
                f"{self._path} cannot be read as a bag ({error}). If it was cut off, try `mcap recover` or "
                "`ros2 bag reindex`."
            ) from error


class _Pose:
    """The newest value of every joint."""

    def __init__(self, model: mujoco.MjModel, mimics: Couplings) -> None:
        self.qpos, self._mimics = model.qpos0.copy(), mimics
        layout = layout_of(model, None)
        self._joints, self._bodies = dict(zip(layout.joint_names, layout.joint_qpos, strict=True)), layout.objects

    def set_joints(self, message: Any) -> None:
        values = {
            name: value for name, value in zip(message.name, message.position, strict=False) if np.isfinite(value)
        }
        for name, value in with_followers(values, self._mimics).items():
            if name in self._joints:
                self.qpos[self._joints[name]] = value

    def set_bodies(self, message: Any) -> None:
        for stamped in message.transforms:
            if body := self._bodies.get(stamped.child_frame_id.lstrip("/")):
                p, q = stamped.transform.translation, stamped.transform.rotation
                self.qpos[body.pose] = p.x, p.y, p.z, q.w, q.x, q.y, q.z


def _stamp(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def _is_urdf(topic: str, types: dict[str, str]) -> bool:
    return types.get(topic) == _TEXT and topic.endswith("/robot_description")


def _storage_files(path: Path) -> list[Path]:
    """In the order of their numbers."""
    path = path.parent if path.name == METADATA_FILE else path
    files = [
        f for f in (path.iterdir() if path.is_dir() else [path]) if re.fullmatch(r"[^.].*\.(mcap|db3)(\.zstd)?", f.name)
    ]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), file.name))


def _is_a_trace(file: Path) -> bool:
    if file.suffix != ".mcap":
        return False
    try:
        with file.open("rb") as stream:
            if next(read_messages(file))[0] == topics.SCENE.name:
                return True
            summary = make_reader(stream).get_summary()
    except Exception:  # The library has no one error for a broken file. The trace reader says what is wrong.
        return file.name == DATA_FILE
    return summary is not None and f"/{topics.SCENE.name}" in (channel.topic for channel in summary.channels.values())
