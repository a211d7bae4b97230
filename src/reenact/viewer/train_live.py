"""The source that mirrors one environment of a running trainer."""

from pathlib import Path

import msgspec
import mujoco
import numpy as np

from reenact.data import Array
from reenact.errors import InputError, ReenactError, UnknownNameError
from reenact.robots import check_stored_robot, layout_of, load_robot
from reenact.scenes import Scene
from reenact.telemetry import Sample, scene_file
from reenact.viewer.freshness import Freshness
from reenact.viewer.snapshot import Rows, ShownScene, Snapshot, numbers
from reenact.viewer.terrain import TILES, terrain_scene

STALE_SECONDS = 5.0
MAX_BYTES = 1 << 20
_LONGEST_BLEND = 1.0


class LiveFile:
    """Polls a trainer's file. `sample` is the last valid sample, and `problem` says why there is no newer one."""

    def __init__(self, path: Path) -> None:
        self.path, self._signature, self._unreadable = path, (0, 0, 0), ""
        self.sample: Sample | None = None
        self._freshness = Freshness()

    def poll(self) -> None:
        try:
            stat = self.path.stat()
            if (signature := (stat.st_ino, stat.st_mtime_ns, stat.st_size)) == self._signature:
                return
            self._signature = signature
            if stat.st_size > MAX_BYTES or not self.path.is_file():
                raise msgspec.ValidationError(f"it is not a file of at most {MAX_BYTES >> 20} MiB")
            if (sample := msgspec.json.decode(self.path.read_text(encoding="utf-8-sig"), type=Sample)) != self.sample:
                self.sample = sample
                self._freshness.renew(stat.st_mtime)
            self._unreadable = ""
        except OSError as error:
            cause = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
            self._signature, self._unreadable = (0, 0, 0), f"{self.path} {cause}. Waiting for a trainer."
        except msgspec.ValidationError as error:
            self._unreadable = f"{self.path} is not a TRAIN LIVE sample: {error}."
        except (ValueError, RecursionError):
            self._unreadable = f"{self.path} is half-written, or not JSON in UTF-8."

    @property
    def age(self) -> float:
        return self._freshness.age

    @property
    def is_stale(self) -> bool:
        return self.age > STALE_SECONDS

    @property
    def problem(self) -> str:
        return self._unreadable or (f"The sample is stale: {self.age:.0f} s old." if self.is_stale else "")


class TrainLive:
    """Shows a trainer's samples one sample late, interpolating from the previous one to the newest."""

    def __init__(self, file: LiveFile, robot: str | None = None) -> None:
        """`robot` is the one that the user named."""
        self._given_robot = robot
        self._file, self._refusal, self._take = file, "", 0
        self._seen: Sample | None = None
        self._shown: Sample | None = None
        self._built_for: object = None
        self._share, self._span, self._interval = 0.0, 0.0, 1.0

    def advance(self, seconds: float) -> Snapshot:
        if (sample := self._file.sample) and sample is not self._seen:
            self._seen = sample
            try:
                self._arrive(sample)
                self._refusal = ""
            except (ReenactError, OSError) as error:
                self._refusal = str(error)
        alert = self._file.problem or self._refusal
        if not self._shown:
            return Snapshot(alert=alert)
        self._share = min(1.0, self._share + seconds / self._interval)
        return Snapshot(
            setup=self._setup,
            qpos=self._pose(),
            qvel=self._change / self._span if self._span > 0 else None,
            time=self._shown.clock - (1 - self._share) * self._span,
            origin=_tile_of(self._shown),
            take=self._take,
            left=self._rows(self._shown),
            right={"task": self._shown.task, "robot": self._shown.robot, "train device": self._shown.device},
            alert=alert,
            is_stale=self._file.is_stale,
        )

    def _pose(self) -> Array:
        qpos = self._from.copy()
        mujoco.mj_integratePos(self._model, qpos, self._change, self._share)
        return qpos

    def _arrive(self, sample: Sample) -> None:
        models = sample.robot, sample.hands, sample.task, sample.has_scene, sample.joint_names
        if models != self._built_for:
            self._shown = self._built_for = None
            self._build(sample)
            self._built_for = models
        goal, last = self._qpos(sample), self._shown
        if last and _is_same_episode(last, sample):
            clock = last.clock - (1 - self._share) * self._span
            self._from, self._span = self._pose(), sample.clock - clock
            self._interval = min(max(sample.written - last.written, 1e-3), _LONGEST_BLEND)
        else:
            self._from, self._span, self._interval, self._take = goal, 0.0, 1.0, self._take + 1
        self._shown, self._share, self._change = sample, 0.0, np.zeros(self._model.nv)
        mujoco.mj_differentiatePos(self._model, self._change, 1.0, self._from, goal)

    def _build(self, sample: Sample) -> None:
        if sample.has_scene:
            path = scene_file(self._file.path)
            try:
                scene = msgspec.json.decode(path.read_bytes(), type=Scene)
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot read the trainer's scene {path}: {error}.") from error
        else:
            check_stored_robot(sample.robot, self._file.path, self._given_robot)
            scene = terrain_scene(load_robot(sample.robot, sample.hands))
        self._setup, self._model = ShownScene(scene), scene.physics_model()
        self._layout = layout_of(self._model, scene.base)
        places = dict(zip(self._layout.joint_names, self._layout.joint_qpos, strict=True))
        for name in (name for name in sample.joint_names if name not in places):
            raise UnknownNameError(f"joint of {sample.robot}", name, places, where=str(self._file.path))
        self._joints = [places[name] for name in sample.joint_names]

    def _qpos(self, sample: Sample) -> Array:
        if len(sample.joint_pos) != len(self._joints):
            raise InputError(f"{self._file.path} has {len(sample.joint_pos)} positions for {len(self._joints)} joints.")
        qpos, layout = self._model.qpos0.copy(), self._layout
        qpos[self._joints] = sample.joint_pos
        shift = np.subtract(_tile_of(sample), sample.origin)
        free = [(layout.root, sample.root_pose), *((layout.objects.get(n), p) for n, p in sample.objects.items())]
        for body, pose in free:
            if body and pose:
                qpos[body.pose] = (*(pose[:3] + shift), *pose[3:])
        mujoco.mj_normalizeQuat(self._model, qpos)
        return qpos

    def _rows(self, sample: Sample) -> Rows:
        stand_in = "" if sample.terrain in TILES or sample.has_scene else " (no such tile: shown on flat)"
        return {
            "source": f"environment {sample.env}",
            "sample age": f"{self._file.age:.1f} s",
            "episode clock": f"{sample.clock:.2f} s",
            "command": numbers(sample.command),
            "terrain": f"{sample.terrain}, level {sample.level}{stand_in}",
            "mass": "" if sample.mass is None else f"{sample.mass:.2f} kg",
            "friction": " / ".join(f"{value:.2f}" for value in sample.friction),
        }


def _tile_of(sample: Sample) -> tuple[float, float, float]:
    """Return the centre of the viewer's tile on which the sample is shown."""
    return TILES["flat"] if sample.has_scene else TILES.get(sample.terrain, TILES["flat"])


def _is_same_episode(last: Sample, new: Sample) -> bool:
    same = all(getattr(last, name) == getattr(new, name) for name in ("episode", "env", "terrain", "origin"))
    return same and new.clock >= last.clock
