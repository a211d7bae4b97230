"""provenance.json. Per-frame values are buffered on disk, so that memory does not grow with the video."""

import json
import shutil
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from reenact import __version__
from reenact.render.description import Frame
from reenact.settings import RenderSettings


class Column:
    """A JSON list that grows in a file."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self.count = 0

    def append(self, value: Any) -> None:
        self.file.write(", " * bool(self.count) + json.dumps(value))
        self.count += 1


class FrameLog:
    def __init__(self, cameras: tuple[str, ...]) -> None:
        self._ticks, self._times = Column(), Column()
        self._poses, self._fovy = {name: Column() for name in cameras}, dict[str, float]()

    @property
    def count(self) -> int:
        return self._ticks.count

    def add(self, tick: int, frame: Frame) -> None:
        self._ticks.append(tick)
        self._times.append(frame.time)
        for name, view in frame.views.items():
            self._poses[name].append(view.world_from_camera.round(9).tolist())
            self._fovy[name] = view.fovy

    def sections(self) -> dict[str, Any]:
        cameras = {
            name: {"fovy_deg": fovy, "world_from_camera": self._poses[name]} for name, fovy in self._fovy.items()
        }
        return {"frames": {"count": self.count, "ticks": self._ticks, "times": self._times}, "cameras": cameras}

    def close(self) -> None:
        for column in (self._ticks, self._times, *self._poses.values()):
            column.file.close()


def versions_and_settings(
    settings: RenderSettings, fps: float, cameras: Sequence[str], began: float, *packages: str
) -> dict[str, Any]:
    """Return the provenance's settings, versions and wall time. `began` is a `time.perf_counter` value."""
    return {
        "settings": settings.values() | {"camera": ",".join(cameras), "fps": fps},
        "versions": {"reenact": __version__} | {name: version(name) for name in ("mujoco", *packages)},
        "wall_seconds": round(time.perf_counter() - began, 3),
    }


def write_provenance(path: Path, record: dict[str, Any]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        _write(file, record, "\n")
        file.write("\n")


def _write(file: IO[str], value: Any, newline: str) -> None:
    if isinstance(value, Column):
        value.file.seek(0)
        file.write("[")
        shutil.copyfileobj(value.file, file)
        file.write("]")
    elif isinstance(value, dict) and value:
        for index, (key, item) in enumerate(value.items()):
            file.write(f"{',' if index else '{'}{newline}  {json.dumps(key, ensure_ascii=False)}: ")
            _write(file, item, newline + "  ")
        file.write(newline + "}")
    else:
        file.write(json.dumps(value, ensure_ascii=False, allow_nan=False))
