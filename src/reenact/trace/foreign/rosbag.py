"""Any ROS bag with joint states, as states to render."""

from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np
from mcap.reader import make_reader

from reenact.data import Array, Layout
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.robots import Couplings, Urdf, layout_of, with_followers
from reenact.robots.couplings import couplings_of
from reenact.robots.finder import AssetFinder
from reenact.settings import ImportSettings
from reenact.trace.bag import DATA_FILE, read_messages
from reenact.trace.foreign.recording import ImportedEpisode, Sample, users_scene
from reenact.trace.foreign.urdf import urdf_scene
from reenact.wire import topics
from reenact.wire.bags.joint_states import TF, JointLog, read_joint_log
from reenact.wire.bags.storage import Bag, storage_files


class Rosbag:
    episodes = (0,)

    @staticmethod
    def recognises(path: Path) -> bool:
        files = storage_files(path)
        return bool(files) and not (len(files) == 1 and _is_a_trace(files[0]))

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self._bag, self._settings = Bag(path), settings

    def read(self, episode: int) -> ImportedEpisode:
        bag, settings = self._bag, self._settings
        log = read_joint_log(bag, settings.topic)
        placed, notes = {name for _, name, _ in self._transforms()}, list(log.notes)
        if not log.has_clock:
            raise InputError(f"{log.no_clock(bag)} Play it with `reenact replay` and --source-fps.")
        notes += settings.no_effect_notes("a bag has its own timestamps", "source_fps")
        if settings.robot:
            notes += settings.no_effect_notes("--robot gives the model", "model", "assets")
            scene, mimics = users_scene(settings), None
        elif settings.model or log.urdf:
            notes += settings.no_effect_notes("it is for --robot", "hands")
            file = Path(settings.model).expanduser() if settings.model else None
            finder = AssetFinder(file.parent if file else bag.files[0].parent, settings.assets)
            try:
                robot = Urdf(file) if file else Urdf(bag.path / "robot_description", log.urdf)
            except InputError as error:
                raise InputError(f"{error} Or give --robot, or another URDF with --model.") from error
            scene, mimics = urdf_scene(robot, finder, placed, notes), robot.mimics
        else:
            raise InputError(f"{bag.path} has no /robot_description. Give --robot, or a URDF with --model.")
        model = scene.physics_model()
        couplings = couplings_of(model) if mimics is None else mimics
        moved = with_followers(dict.fromkeys(log.joints, 0.0), couplings)
        return ImportedEpisode(
            path=bag.path,
            episode=0,
            scene=scene,
            samples=self._samples(log, model, couplings),
            inputs={file.name: sha256_of(file) for file in bag.files},
            robot=settings.robot or "",
            notes=(*notes, *self._match(layout_of(model, None), list(log.joints), set(moved), placed)),
        )

    def _match(self, layout: Layout, names: list[str], moved: set[str], placed: set[str]) -> Iterator[str]:
        own = layout.joint_names
        if not set(own) & set(names):
            raise InputError(
                f"{self._bag.path}: none of its joints ({', '.join(names[:6])}) is one of the robot's "
                f"({', '.join(own[:6])}). Name the right robot with --robot or --model."
            )
        if unknown := [name for name in names if name not in own]:
            yield f"The robot lacks these joints of the bag, which are left out: {', '.join(unknown)}."
        if still := [name for name in own if name not in moved]:
            yield f"The bag lacks these joints, which stay at rest: {', '.join(still)}."
        for body in layout.objects:
            yield f"{body} is placed by /tf." if body in placed else f"/tf does not place {body}, so it stays at rest."

    def _samples(self, log: JointLog, model: mujoco.MjModel, couplings: Couplings) -> Iterator[Sample]:
        """Yield a sample per message time, with each joint's latest value and the transforms logged before the next."""
        layout, qpos, qvel = layout_of(model, None), model.qpos0.copy(), np.zeros(model.nv)
        positions, velocities = {}, {}
        for name, series in log.joints.items():
            newest = np.searchsorted(series.time, log.time, "right") - 1
            positions[name] = np.where(newest < 0, np.nan, series.position[newest])
            velocities[name] = np.nan_to_num(np.where(newest < 0, 0, series.velocity[newest]))
        positions = with_followers(positions, couplings)
        places = [place for place, name in enumerate(layout.joint_names) if name in positions]
        names, at, speed_at = np.take(layout.joint_names, places), layout.qpos_index[places], layout.qvel_index[places]
        rows = np.column_stack([positions[name] for name in names])
        speeds = np.column_stack([velocities.get(name, 0 * log.time) for name in names])
        transforms = self._transforms() if layout.objects else iter(())
        pending = next(transforms, None)
        for time, row, speed, until in zip(log.time, rows, speeds, [*log.logged[1:], np.inf], strict=True):
            qpos[at], qvel[speed_at] = np.where(np.isnan(row), qpos[at], row), speed
            while pending and pending[0] < until:
                if body := layout.objects.get(pending[1]):
                    qpos[body.pose] = pending[2]
                pending = next(transforms, None)
            yield time, qpos.copy(), qvel.copy()

    def _transforms(self) -> Iterator[tuple[int, str, Array]]:
        """Yield the log time, the child frame and the pose of each transform."""
        for _, logged, message in self._bag.messages(lambda _, kind: kind in (TF, "tf/msg/tfMessage")):
            for stamped in message.transforms:
                p, q = stamped.transform.translation, stamped.transform.rotation
                yield logged, stamped.child_frame_id.lstrip("/"), np.array([p.x, p.y, p.z, q.w, q.x, q.y, q.z])


def _is_a_trace(file: Path) -> bool:
    if file.suffix != ".mcap":
        return False
    try:
        with file.open("rb") as stream:
            if next(read_messages(file))[0] == topics.SCENE.name:
                return True
            summary = make_reader(stream).get_summary()
    except Exception:  # The library has no common error type. The trace reader reports what is wrong.
        return file.name == DATA_FILE
    return summary is not None and f"/{topics.SCENE.name}" in (channel.topic for channel in summary.channels.values())
