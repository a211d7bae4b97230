"""The joint states of a ROS 1 or ROS 2 bag, as one episode."""

import contextlib
import hashlib
import json
import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from reenact.data import Array, Episode, Origin
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.dataset import Location
from reenact.datasets.limits import ANY_BYTES, DamagedFileError, check_file
from reenact.datasets.timing import rescaled
from reenact.errors import InputError
from reenact.files import sha256_of, write_text
from reenact.paths import cache_dir
from reenact.robots import Urdf
from reenact.robots.finder import AssetFinder
from reenact.robots.layouts import robot_with_joints
from reenact.settings import DatasetSettings
from reenact.wire import topics
from reenact.wire.bags.joint_states import JointLog, read_joint_log
from reenact.wire.bags.storage import Bag


class JointStateBag:
    episodes = (0,)

    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._location, self._settings, self._bag = location, settings, Bag(location.path)
        for file in self._bag.files:
            with contextlib.suppress(DamagedFileError):  # An empty file does not stop the others from being read.
                check_file(file, str(file), ANY_BYTES)

    def robot(self) -> str | None:
        return self._description[0] or robot_with_joints(self._log.joints)

    def read(self, index: int) -> Episode:
        joints, robot = self._log.joints, self.robot()
        notes = [f"Following {self._log.topic} (--topic to change).", *self._log.notes, *self._description[1]]
        if not self._log.has_clock and not self._settings.source_fps:
            raise InputError(f"{self._log.no_clock(self._bag)} Pass --source-fps with the rate of the motion.")
        # Several publishers may each send some joints. The most frequent one sets the frames.
        stamps = max((series.time for series in joints.values()), key=len, default=np.zeros(1))

        def column(part: str) -> dict[str, Array]:
            parts = {name: getattr(series, part) for name, series in joints.items()}
            return {name: np.interp(stamps, joints[name].time, v) for name, v in parts.items() if np.isfinite(v).all()}

        positions, time = column("position"), stamps - stamps[0]
        joint_pos = np.array(list(positions.values())).reshape(-1, len(time)).T
        joint_vel = _velocities(time, positions, column("velocity"), notes) if len(time) > 2 else None
        if rate := self._settings.source_fps:
            if joint_vel is not None:
                joint_vel = rescaled(joint_vel, (len(time) - 1) / time[-1], self._settings)
            time = np.arange(len(time)) / rate
            notes.append(f"Times ignored: read at {rate:g} messages a second, as --source-fps says.")
        episode = Episode(
            source=self._location.name,
            time=time,
            joint_names=tuple(positions),
            joint_pos=joint_pos,
            joint_vel=joint_vel,
            efforts=column("effort"),
            origin=Origin(
                dataset=self._location.address, robot=robot, feature="position", doubt=" ".join(self._description[1])
            ),
            inputs={file.name: sha256_of(file) for file in self._bag.files},
            notes=tuple(notes),
        )
        if self._settings.source == "action" and self._settings.command_topic:
            return self._commanded(episode, stamps)
        if self._settings.source == "action" or self._settings.command_topic:
            note = "The states are followed. To follow commands, give both --source action and --command-topic."
            episode = replace(episode, notes=(*episode.notes, note))
        if not self._settings.columns:
            return episode
        mapped = MappedColumns(self._settings, dict.fromkeys(positions, ()) | {"position": tuple(positions)})
        table = {name: values[:, None] for name, values in positions.items()} | {"position": joint_pos}
        return mapped.fill(replace(episode, joint_vel=None, efforts={}), table)

    def _commanded(self, episode: Episode, stamps: Array) -> Episode:
        """Return the episode with the commands, each held until the next, as joints and the states as `measured`."""
        if self._settings.columns:
            raise InputError("--columns does not go with --command-topic. Name the joints in the robot's `aliases`.")
        log = read_joint_log(self._bag, self._settings.command_topic, "--command-topic")
        if not (names := [name for name in episode.joint_names if name in log.joints]):
            raise InputError(f"{episode.source}: {log.topic} names no joint of {self._log.topic}. Check the topics.")
        # The two publishers' stamps may come from different clocks, and the bag's own is common to both.
        logged = np.interp(stamps, self._log.time, self._log.logged - self._log.logged[0])
        sent = log.logged - self._log.logged[0]
        joint_pos = episode.joint_pos.copy()
        for name in names:
            series, column = log.joints[name], episode.joint_names.index(name)
            latest = np.searchsorted(np.interp(series.time, log.time, sent), logged, "right") - 1
            joint_pos[:, column] = np.where(latest < 0, joint_pos[:, column], series.position[latest])
        return replace(
            episode,
            joint_pos=joint_pos,
            joint_vel=None,
            measured={name: episode.joint_pos[:, episode.joint_names.index(name)] for name in names},
            notes=(
                f"Following the commands on {log.topic}, against {self._log.topic}.",
                *episode.notes[1:],
                *log.notes,
            ),
        )

    @cached_property
    def _log(self) -> JointLog:
        log = read_joint_log(self._bag, self._settings.topic)
        if f"/{topics.SCENE.name}" in self._bag.topics:
            raise InputError(f"{self._location.name} is a trace of reenact's own. View, render, verify or export it.")
        return log

    @cached_property
    def _description(self) -> tuple[str | None, list[str]]:
        """A cached robot file for the bag's own URDF, with the meshes that were found, and notes."""
        if not self._log.urdf:
            return None, []
        try:
            urdf = Urdf(self._bag.path / "robot_description", self._log.urdf)
        except InputError as error:
            return None, [f"The bag's own robot is not used. {error}"]
        finder = AssetFinder(self._bag.files[0].parent, self._settings.assets)
        finder.packages = urdf.packages
        urdf.keep_found_meshes(finder.find, to_collide=True)
        text, name = urdf.text(), re.sub(r"\W", "_", urdf.name, flags=re.ASCII)[:40] or "robot"
        lacking = f"The bag's own robot lacks {len(set(finder.missing))} meshes. Name their folder with --assets"
        lacking += f", or pass --robot {twin}." if (twin := robot_with_joints(self._log.joints)) else "."
        # As the robot's note, it is printed only in a run on that robot.
        config = json.dumps({"model": f"{name}.urdf", "scene": "bench", "notes": [lacking] * bool(finder.missing)})
        folder = cache_dir() / "robots" / hashlib.sha256((text + config).encode()).hexdigest()
        write_text(folder / f"{name}.urdf", text)
        write_text(folder / f"{name}.yaml", config)
        return str(folder / f"{name}.yaml"), []


def _velocities(time: Array, positions: dict[str, Array], sent: dict[str, Array], notes: list[str]) -> Array | None:
    """Return the recorded velocities, or derived ones where they do not fit: drivers may send 0 or other units."""
    if not sent:
        return None
    columns, unfit = [], []
    for name, position in positions.items():
        derived, velocity = np.gradient(np.unwrap(position), time), sent.get(name)
        travel = np.abs(np.diff(np.unwrap(position))).sum()
        # Noise adds to the length of a path, so the velocities are judged by their integral.
        led = np.r_[0, np.cumsum(np.diff(time) * (velocity[1:] + velocity[:-1]) / 2)] if velocity is not None else None
        fits = led is not None and np.abs(position[0] + led - np.unwrap(position)).max() <= 0.1 + 0.2 * travel
        fits = fits and (travel < 0.1 or bool(np.any(velocity)))
        unfit += [name] * (velocity is not None and not fits)
        columns.append(velocity if fits else derived)
    if unfit:
        notes.append(f"The velocities of these joints do not fit their positions, and are derived: {', '.join(unfit)}.")
    return np.array(columns).T
