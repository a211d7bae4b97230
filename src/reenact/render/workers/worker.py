"""The parent's side of a render worker process."""

import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from reenact.errors import ReenactError, require
from reenact.render.description import Description, Frame, Image
from reenact.render.renderer import Drawn
from reenact.render.workers.scripts.exchange import receive, send
from reenact.settings import RenderSettings

if TYPE_CHECKING:
    from reenact.render.usd.prims import Prims

SAMPLES = {"draft": 8, "standard": 32, "high": 128, "final": 512}
# A first start compiles shaders, which takes many minutes.
PATIENCE_SECONDS = 1800


class Worker:
    """A renderer in a child process, which opens the stage once and is then sent each frame, live or offline."""

    default_fps = 20.0
    light_meshes = False
    traces_paths = True
    title: ClassVar[str]
    script: ClassVar[Path]
    environment: ClassVar[dict[str, str]] = {}
    """Environment variables for the child process, unless the user has set them."""

    @classmethod
    def check(cls, settings: RenderSettings) -> None:
        require(f"Rendering with {cls.title}", "usd", "pxr")

    @classmethod
    def open(cls, description: Description, size: tuple[int, int], settings: RenderSettings) -> Self:
        return cls(description, size, settings)

    def __init__(self, description: Description, size: tuple[int, int], settings: RenderSettings | None = None) -> None:
        settings = settings or RenderSettings()
        self._description, self._size, self._samples = description, size, SAMPLES[settings.quality]
        self._about = {"samples": str(self._samples)}
        self._prims: Prims | None = None
        self._frames = 0
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reenact-")))
            (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
            self._answers, self._requests = stack.enter_context(os.fdopen(our_in, "rb")), os.fdopen(our_out, "wb")
            with (self._folder / "log").open("wb") as log, os.fdopen(their_in), os.fdopen(their_out, "w"):
                command = [python_of(settings), str(self.script), str(their_in), str(their_out)]
                streams: Any = {
                    "stdin": subprocess.DEVNULL,
                    "stdout": log,
                    "stderr": log,
                    "pass_fds": (their_in, their_out),
                }
                environment = self.environment | dict(os.environ)
                self._process = subprocess.Popen(command, env=environment, start_new_session=True, **streams)
            stack.callback(self._stop)
            self._open = stack.pop_all()

    def draw(self, frame: Frame) -> dict[str, Image]:
        self._prims = prims = self._prims or self._start(frame)
        poses = prims.poses(frame)
        layer = self._layer(prims, frame) if frame.deformed else None
        rows = np.ascontiguousarray(np.array(list(poses.values())).swapaxes(1, 2))
        answer = self._ask({"prims": list(poses), "layer": layer and str(layer)}, {"poses": rows})
        if layer:
            layer.unlink()
        if answer["poses"].shape != rows.shape:
            raise self._failure("did not read every pose back")
        held = answer["poses"].swapaxes(1, 2)
        self._drawn = Drawn(held[: len(prims.shapes)], dict(zip(frame.views, held[len(prims.shapes) :], strict=False)))
        images = {name: answer.get(f"image_{index}", np.empty(0)) for index, name in enumerate(frame.views)}
        if missing := [name for name, image in images.items() if image.ndim != 3]:
            raise self._failure(f"gave no picture for {missing[0]} at {frame.time:.2f} s")
        return {name: image[..., :3] for name, image in images.items()}

    def read_back(self) -> Drawn:
        return self._drawn

    def about(self) -> dict[str, str]:
        return self._about

    def close(self) -> None:
        self._open.close()

    def _start(self, first: Frame) -> "Prims":
        from reenact.render.usd.prims import Prims

        prims = Prims(self._folder / "scene.usdc", self._description, self._size, first)
        job = {"stage": str(self._folder / "scene.usdc"), "size": self._size, "samples": self._samples}
        self._about |= self._ask(job | {"cameras": prims.cameras, "products": prims.products})["about"]
        return prims

    def _layer(self, prims: "Prims", frame: Frame) -> Path:
        from pxr import Sdf

        from reenact.render.usd.prims import set_units

        # A new name each time, as USD keeps layers by name.
        self._frames += 1
        file = self._folder / f"frame_{self._frames}.usdc"
        layer = Sdf.Layer.CreateNew(str(file))
        set_units(layer)
        layer.subLayerPaths = ["./scene.usdc"]
        for path, value in prims.values(frame).items():
            prims.declare(layer, path).default = value
        layer.Save()
        return file

    def _ask(self, facts: dict[str, Any], arrays: dict[str, Any] | None = None) -> dict[str, Any]:
        with suppress(BrokenPipeError):
            send(self._requests, facts, arrays)
        if not select.select([self._answers], [], [], PATIENCE_SECONDS)[0]:
            raise self._failure(f"gave no answer in {PATIENCE_SECONDS} s")
        if (answer := receive(self._answers)) is None:
            self._stop()
            raise self._failure(f"ended with status {self._process.returncode}")
        if "error" in answer:
            raise self._failure(f"raised {answer['error']}")
        return answer

    def _failure(self, what: str) -> ReenactError:
        tail = (self._folder / "log").read_text(errors="replace").splitlines()[-15:]
        return ReenactError("\n  ".join([f"{self.title} {what}." + " Its log ends:" * bool(tail), *tail]))

    def _stop(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        try:
            self._process.wait(20)
        except subprocess.TimeoutExpired:
            # Kill the whole group, as Isaac Sim's python.sh is a wrapper around the real process.
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


def python_of(settings: RenderSettings) -> str:
    return str(Path(settings.worker_python).expanduser()) if settings.worker_python else sys.executable
