"""TRAIN LIVE: one environment of a running trainer, in a small JSON file that `reenact view` mirrors.

    live = Publisher("run/live.json", robot="g1", hands="dex3", joint_names=names)
    if live.due:  # at every step
        live.publish(root_pose=pose, joint_pos=joints, episode=resets, clock=seconds)

and, to fill the HUD, `live.report(iteration=..., value_loss=..., reward=...)` after each update.
"""

import json
import math
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from reenact.files import staged

FILE_NAME = "live.json"
"""What `reenact view RUN` looks for in a training run's folder."""
_SHARE = 0.005
_MOST_LOSSES = 256

type Pose = tuple[float, float, float, float, float, float, float]


class Progress(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    iteration: int | None = None
    checkpoint: str | None = None
    reward: float | None = None
    horizon: float | None = None
    """The mean length of an episode, in seconds."""
    tracking: float | None = None
    fall_rate: float | None = None
    value_loss: float | None = None


class Sample(msgspec.Struct, frozen=True, kw_only=True):
    """The file's content. Poses are a position in metres and a wxyz quaternion, with Z up."""

    format: Literal[1] = 1
    written: float
    """Seconds on the trainer's clock. Only differences are used, to interpolate between two samples."""
    robot: str
    hands: str = "none"
    task: str = ""
    device: str = ""
    env: int = 0
    has_scene: bool = False
    joint_names: tuple[str, ...]
    joint_pos: tuple[float, ...]
    joint_vel: tuple[float, ...] = ()
    root_pose: Pose | None = None
    objects: dict[str, Pose] = {}
    episode: int = 0
    """Any number that changes at each reset."""
    clock: float = 0.0
    """Seconds since the reset."""
    command: tuple[float, ...] = ()
    terrain: str = "flat"
    level: int = 0
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The centre of the environment's terrain tile, in the frame of the poses."""
    mass: float | None = None
    friction: tuple[float, ...] = ()
    """The static coefficient, then the dynamic one if the simulator has both."""
    progress: Progress = Progress()
    losses: tuple[tuple[int, float], ...] = ()
    """Pairs of iteration and value loss, subsampled as the list grows."""


def scene_file(path: Path) -> Path:
    return path.with_suffix(".scene.json")


class Publisher:
    """Writes samples for the viewer. A failed write gives one warning and never stops the trainer."""

    def __init__(
        self,
        path: Path | str,
        *,
        robot: str,
        joint_names: Sequence[str],
        hands: str = "none",
        task: str = "",
        device: str = "",
        env: int = 0,
        scene: Any = None,
        hz: float = 10.0,
    ) -> None:
        """`robot` and `hands` are as for `--robot` and `--hands`; `env` is the index of the sampled environment.

        If `scene` (a `reenact.scenes.Scene`) is given, the viewer shows it in place of its own terrain.
        """
        self._path, self._period, self._next, self._cost = Path(path), 1 / hz, 0.0, 0.0
        self._fixed = {"robot": robot, "hands": hands, "task": task, "device": device, "env": env}
        self._fixed |= {"format": 1, "joint_names": list(joint_names), "has_scene": scene is not None}
        self._progress: dict[str, Any] = {}
        self._losses: list[tuple[int, float]] = []
        self._reports, self._stride, self._has_warned = 0, 1, False
        if scene is not None:
            self._write(scene_file(self._path), json.dumps(msgspec.to_builtins(scene)).encode())

    @property
    def due(self) -> bool:
        """Whether to publish: `hz` times a second, or less often if writing would take over 0.5% of the time."""
        return time.monotonic() >= self._next

    def publish(
        self,
        *,
        joint_pos: Any,
        episode: int,
        clock: float,
        root_pose: Any = None,
        joint_vel: Any = (),
        objects: Mapping[str, Any] | None = None,
        command: Any = (),
        terrain: str = "flat",
        level: int = 0,
        origin: Any = (0.0, 0.0, 0.0),
        mass: float | None = None,
        friction: Any = (),
    ) -> None:
        """Write a sample (see `Sample`). Vectors may be lists, NumPy arrays or tensors on any device."""
        began = time.monotonic()
        vectors = {"joint_pos": joint_pos, "joint_vel": joint_vel, "command": command, "origin": origin}
        sample = self._fixed | {name: _floats(vector) for name, vector in vectors.items()}
        sample |= {
            "written": time.time(),
            "root_pose": None if root_pose is None else _floats(root_pose),
            "objects": {name: _floats(pose) for name, pose in (objects or {}).items()},
            "episode": int(episode),
            "clock": float(clock),
            "terrain": terrain,
            "level": int(level),
            "mass": None if mass is None else float(mass),
            "friction": _floats(friction),
            "progress": self._progress,
            "losses": self._losses,
        }
        self._write(self._path, msgspec.json.encode(sample))
        # The cost is averaged, so that one disk stall does not pause publishing for many seconds.
        self._cost += (0.2 if self._cost else 1.0) * (time.monotonic() - began - self._cost)
        self._next = began + max(self._period, self._cost / _SHARE)

    def report(self, **progress: Any) -> None:
        """Set fields of `Progress`, which are written with the next sample."""
        if unknown := set(progress) - set(Progress.__struct_fields__):
            raise TypeError(f"report() takes {', '.join(Progress.__struct_fields__)}; not {', '.join(unknown)}.")
        for name, value in progress.items():
            kind = {"iteration": int, "checkpoint": str}.get(name, float)
            self._progress[name] = None if value is None else kind(value)
        if progress.get("value_loss") is not None and math.isfinite(loss := self._progress["value_loss"]):
            if self._reports % self._stride == 0:
                self._losses.append((self._progress.get("iteration") or self._reports, loss))
            self._reports += 1
            if len(self._losses) > _MOST_LOSSES:
                self._losses, self._stride = self._losses[::2], 2 * self._stride

    def _write(self, path: Path, content: bytes) -> None:
        try:
            with staged(path) as draft:
                draft.write_bytes(content)
        except OSError as error:
            if not self._has_warned:
                warnings.warn(f"TRAIN LIVE cannot write {path}: {error.strerror}. Training continues.", stacklevel=3)
            self._has_warned = True


def _floats(vector: Any) -> list[float]:
    values = vector.tolist() if hasattr(vector, "tolist") else vector
    return [float(values)] if isinstance(values, int | float) else [float(value) for value in values]
