"""The rendered view: a renderer's frames, made in a low-priority process so that driving never waits."""

import base64
import multiprocessing
import os
import signal
import time
from collections import deque
from multiprocessing.connection import Connection
from typing import Any

from reenact.data import Array
from reenact.errors import ReenactError, require
from reenact.pipeline.jpeg import jpeg_of
from reenact.render import check_render
from reenact.render.checked_renderer import CheckedRenderer
from reenact.render.checks import chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.describe.gait import Gait
from reenact.render.describe.gait_overlay import GaitOverlay, mark_meshes
from reenact.render.describe.overlays import overlays_of
from reenact.render.description import Image, Mesh
from reenact.render.renderer import load_renderer
from reenact.settings import RenderSettings, ViewSettings
from reenact.viewer.rate import RateMeter
from reenact.viewer.snapshot import Rows, ShownScene, Snapshot

_QUALITY = 85
_LONGEST_FLOW = 0.25  # seconds; between frames further apart, limbs have moved too far to be followed


class RenderedView:
    """`picture` is a JPEG in base64, or empty."""

    picture: str
    problem: str

    def __init__(self, settings: ViewSettings) -> None:
        self._settings = RenderSettings(renderer=settings.renderer, camera=settings.camera, size=settings.size)
        self._interpolates = settings.interpolate
        picture_size(self._settings)
        if settings.rendered:
            check_render(self._settings)
        if settings.interpolate:
            require("--interpolate", "flow", "cv2")
        self._pipe: Connection | None = None
        self._process: Any = None
        self.close()

    @property
    def rows(self) -> Rows:
        return {"render device": self._device, "rendered": f"{self._rate.value:.1f} frames/s"} if self._device else {}

    def update(self, snapshot: Snapshot, gait: Gait | None) -> None:
        now = time.monotonic()
        try:
            if self._pipe and self._pipe.poll():
                self._take(self._pipe.recv(), now)
            if not (self._is_busy or self.problem) and snapshot.setup and snapshot.qpos is not None:
                self._ask(snapshot, gait, now)
        except (EOFError, OSError):
            self.close()
            self.problem = "The renderer's process has died. Switch the rendered view off and on."
        while self._due and self._due[0][0] <= now:
            self.picture = self._due.popleft()[1]

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
            self._process.kill()
            self._process.join()
        self._pipe = None
        self._setup: ShownScene | None = None
        self._asked: object = None
        self._is_busy, self._rate = False, RateMeter()
        self.picture = self.problem = self._device = ""
        self._due: deque[tuple[float, str]] = deque()

    def _ask(self, snapshot: Snapshot, gait: Gait | None, now: float) -> None:
        setup = snapshot.setup
        if not self._pipe:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_work, args=(theirs, self._settings, self._interpolates))
            self._process.start()
            theirs.close()
            # Wait until the child reports in. A scene overfills the pipe, so sending it now would block on its imports.
            self._is_busy = True
        elif (asked := (setup, snapshot.take, snapshot.time)) != self._asked:
            marks = (list(gait.prints), list(gait.trail)) if gait else ([], [])
            self._pipe.send(
                (None if setup is self._setup else setup, snapshot.take, snapshot.time, snapshot.qpos, marks)
            )
            self._setup, self._asked, self._asked_at, self._is_busy = setup, asked, now, True

    def _take(self, answer: tuple[list[str], str, str], now: float) -> None:
        pictures, self._device, self.problem = answer
        self._is_busy = False
        if pictures:
            self._rate.add(1)
            gap = (now - self._asked_at) / len(pictures)
            self._due = deque((now + index * gap, picture) for index, picture in enumerate(pictures))


class _GivenMarks(GaitOverlay):
    """Shows the viewer's footprints and trail, which come from every pose and not only the rendered ones."""

    given: Any = [], [], 0.0

    def meshes(self, time: float, data: Any) -> dict[int, Mesh]:
        return mark_meshes(*self.given)


class _RenderProcess:
    def __init__(self, setup: ShownScene, settings: RenderSettings) -> None:
        size, kind, scene = picture_size(settings), load_renderer(settings.renderer), setup.scene
        self._camera, self._marks = chosen_cameras(settings, scene.cameras)[0], _GivenMarks(scene.base)
        overlays = [*overlays_of(setup.reference), self._marks]
        self._poser = Poser(
            scene, setup.folders, [self._camera], size[0] / size[1], light=kind.light_meshes, overlays=overlays
        )
        self.renderer = CheckedRenderer(kind, self._poser.description, size, settings, keep=False)
        self._last: tuple[object, float, Image] | None = None
        self._clock = 0.0

    def draw(self, take: object, now: float, qpos: Array, marks: Any, interpolates: bool) -> list[Image]:
        last = self._last if self._last and self._last[0] == take else None
        # Following cameras need a rising time. A gap of 10 s at a cut resets their smoothing.
        self._clock += max(0.0, now - last[1]) if last else 10.0
        self._marks.given = *marks, now
        image = self.renderer.draw(self._poser.frame(self._clock, qpos))[self._camera]
        self._last = take, now, image
        if interpolates and last and now - last[1] <= _LONGEST_FLOW:
            from reenact.viewer.flow import between

            if (middle := between(last[2], image)) is not None:
                return [middle, image]
        return [image]


def _work(pipe: Connection, settings: RenderSettings, interpolates: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    drawing = None
    try:
        pipe.send(([], "", ""))
        while True:
            setup, take, now, qpos, marks = pipe.recv()
            try:
                if setup and drawing:
                    drawing.renderer.close()
                drawing = _RenderProcess(setup, settings) if setup else drawing
                assert drawing
                images = drawing.draw(take, now, qpos, marks, interpolates)
                pictures = [base64.b64encode(jpeg_of(image, _QUALITY)).decode() for image in images]
                pipe.send((pictures, ", ".join(drawing.renderer.sections()["renderer"].values()), ""))
            except ReenactError as error:
                pipe.send(([], "", str(error)))
    except (EOFError, ConnectionError):  # The viewer has ended.
        return
