"""One episode's videos, from a stream of states."""

import os
import time
import uuid
from array import array
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from reenact import __version__
from reenact.data import State
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of, write_json
from reenact.progress import progress_bar, say
from reenact.render.checks import chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.description import Frame
from reenact.render.renderer import Picture, Renderer, load_renderer
from reenact.render.schedule import Schedule
from reenact.render.video import Video
from reenact.scenes import Scene
from reenact.settings import RenderSettings

PROVENANCE = "provenance.json"
STILLS = ("first", "middle", "last")


class Filming:
    """`add` the states in time order, then `finish`. Leaving the `with` block before that leaves no file.

    `seconds` is the time of the last state, or None if that is not known yet.
    """

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        settings: RenderSettings,
        out: Path,
        *,
        seconds: float | None = None,
    ) -> None:
        self._began = time.perf_counter()
        self.cameras = chosen_cameras(settings, scene.cameras)
        self._size, kind = picture_size(settings), load_renderer(settings.renderer)
        if settings.pilot and seconds is None:
            raise InputError("--pilot picks frames of a finished trace. Use it with offline rendering, not live.")
        self._settings, self._out, self._seconds = settings, out, seconds
        self._refuse_overwriting()
        self._schedule = Schedule(settings.fps or kind.default_fps)
        self._poser = Poser(scene, folders, self.cameras, self._size[0] / self._size[1], light=kind.light_meshes)
        self._ticks, self._times = array("q"), array("d")
        self._notes: list[str] = []
        self._pictures: dict[str, Picture] = {}
        self._last: tuple[Frame, int] | None = None
        self._drafts: dict[tuple[str, str], Path] = {}
        self._videos: dict[str, Video] = {}
        self._stills = 0
        with ExitStack() as stack:
            self._renderer: Renderer = kind(self._poser.description, self._size)
            stack.callback(self._renderer.close)
            stack.callback(self._remove_drafts)
            _make_folder(out)
            for camera in () if settings.pilot else self.cameras:
                self._videos[camera] = Video(self._draft(camera, ".mp4"), self._size, self._schedule.fps)
                stack.callback(self._videos[camera].abandon)
            self._bar = stack.enter_context(progress_bar("render", None, disable=seconds is None or settings.pilot))
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def add(self, state: State) -> dict[str, Picture]:
        """The pictures of this state by camera, or none if no frame is due."""
        due = self._schedule.advance(state.time)
        if not due:
            return {}
        frame = self._pose(state)
        if self._settings.pilot:
            middle = self._schedule.frame_at(self._seconds or 0) // 2
            is_wanted = self._stills == 0 or (self._stills == 1 and self._schedule.frames > middle)
            return self._still() if is_wanted else {}
        for _ in range(due - 1):
            self._write(self._ticks[-1], self._times[-1])
        self._pictures = self._draw(frame)
        self._write(state.tick, state.time)
        if self._seconds is not None:
            self._bar.total = self._schedule.frame_at(self._seconds) + 1
            self._bar.update(due)
        return self._pictures

    def finish(self, *, failed: bool, provenance: dict[str, Any]) -> list[Path]:
        """Give the videos or stills their names and write the provenance, which comes last in the list."""
        if self._last is None:
            raise ReenactError(f"{self._out}: no state arrived, so there is nothing to draw.")
        while self._settings.pilot and self._stills < len(STILLS):
            self._still()
        for video in self._videos.values():
            video.finish()
        self._refuse_overwriting()
        label = "_failed" if failed else ""
        files = {self._out / f"{stem}{label}{suffix}": draft for (stem, suffix), draft in self._drafts.items()}
        record = provenance | self._record() | {"notes": [*provenance.get("notes", ()), *self._notes]}
        record["outputs"] = {path.name: sha256_of(draft) for path, draft in files.items()}
        write_json(self._draft("provenance", ".json"), record)
        files[self._out / PROVENANCE] = self._drafts["provenance", ".json"]
        for path, draft in files.items():
            draft.replace(path)
        self.close()
        return list(files)

    def _pose(self, state: State) -> Frame:
        qpos = state.qpos
        if not np.all(np.abs(qpos) < 1e6):
            qpos = self._poser.qpos
            if not self._notes:
                self._notes.append(f"The state at {state.time:.2f} s has blown up; the last good pose is shown.")
                say(self._notes[0])
        self._last = self._poser.frame(state.time, qpos), state.tick
        return self._last[0]

    def _draw(self, frame: Frame) -> dict[str, Picture]:
        images, shape = self._renderer.draw(frame), (self._size[1], self._size[0], 3)
        pictures = {}
        for camera, view in frame.views.items():
            if camera not in images or images[camera].shape != shape or images[camera].dtype != np.uint8:
                raise ReenactError(f"The renderer {self._settings.renderer} gave no {shape} uint8 image for {camera}.")
            rgb = np.ascontiguousarray(images[camera])
            pictures[camera] = Picture(rgb=rgb, fovy=view.fovy, world_from_camera=view.world_from_camera)
        return pictures

    def _write(self, tick: int, seconds: float) -> None:
        for camera, video in self._videos.items():
            video.write(self._pictures[camera].rgb)
        self._ticks.append(tick)
        self._times.append(seconds)

    def _still(self) -> dict[str, Picture]:
        from PIL import Image

        assert self._last
        frame, tick = self._last
        pictures = self._draw(frame)
        for camera, picture in pictures.items():
            Image.fromarray(picture.rgb).save(self._draft(f"{camera}_{STILLS[self._stills]}", ".png"))
        self._stills += 1
        self._ticks.append(tick)
        self._times.append(frame.time)
        return pictures

    def _record(self) -> dict[str, Any]:
        used = {"camera": ",".join(self.cameras), "fps": self._schedule.fps}
        return {
            "renderer": {"name": self._settings.renderer, **self._renderer.about()},
            "settings": self._settings.values(RenderSettings) | used,
            "versions": {"reenact": __version__} | {name: version(name) for name in ("mujoco", "av")},
            "frames": {"count": len(self._ticks), "ticks": self._ticks.tolist(), "times": self._times.tolist()},
            "wall_seconds": round(time.perf_counter() - self._began, 3),
        }

    def _draft(self, stem: str, suffix: str) -> Path:
        self._drafts[stem, suffix] = self._out / f".partial-{os.getpid()}-{uuid.uuid4().hex[:6]}{suffix}"
        return self._drafts[stem, suffix]

    def _remove_drafts(self) -> None:
        for draft in self._drafts.values():
            draft.unlink(missing_ok=True)

    def _refuse_overwriting(self) -> None:
        patterns = [f"_{still}{{}}.png" for still in STILLS] if self._settings.pilot else ["{}.mp4"]
        names = [c + pattern.format(label) for c in self.cameras for pattern in patterns for label in ("", "_failed")]
        for name in (*names, PROVENANCE):
            if os.path.lexists(self._out / name):
                raise InputError(f"{self._out / name} exists, and results are never overwritten. Choose another --out.")


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Choose another --out.") from error
