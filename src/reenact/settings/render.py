"""Settings of the renderer."""

import math

from reenact.errors import InputError
from reenact.settings.option import Options, option
from reenact.settings.scope import Scope


class RenderSettings(Options):
    renderer: str = option(
        "preview", "preview, studio, isaac, ovrtx, or your own class as my_package:Class", plugin=True
    )
    camera: str | None = option(
        None,
        "cameras to draw, separated by commas: the scene's (default: all), overview, orbit, closeup, track",
        many=True,
    )
    body: str | None = option(None, "the body that overview, orbit, closeup and track look at")
    size: str = option("640x360", "picture size, WIDTHxHEIGHT, both even")
    fps: float | None = option(
        None, "frames per second of the video (default: 25, or 20 path-traced)", above=0, most=1000
    )
    pilot: bool = option(False, "draw only the first, middle and last frames, as stills")
    at: str | None = option(None, "draw stills at these seconds, separated by commas, and no video", many=True)
    strobe: int | None = option(None, "draw so many poses in one picture; --at START,END limits them", least=2, most=30)
    ghost: bool = option(False, "draw the reference too, translucent")
    background: str | None = option(
        None, "in place of the floor and sky; shadows stay", choices=("white", "transparent")
    )
    quality: str = option(
        "standard", "of path tracing", Scope.PATH_TRACING, choices=("draft", "standard", "high", "final")
    )
    depth: bool = option(False, "also write each camera's depth")
    segmentation: bool = option(False, "also write which shape each pixel shows")
    stage: bool = option(False, "also write the USD stage, as the path tracers always do")
    plain: bool = option(False, "leave out the drawn paths, the skeleton and the approach to the first pose")
    trails: bool = option(False, "draw a walking robot's fading footprints and the trail of its centre of mass")
    source_video: bool = option(False, "also write the robot beside the dataset's own videos, or over them")
    source_dataset: str | None = option(None, "where that dataset is, if it has moved", path="any")
    worker_python: str | None = option(
        None,
        "the Python that has Isaac Sim or OVRTX (default: this one)",
        Scope.RTX,
        path="any",
        danger="runs a program",
    )

    @property
    def times(self) -> list[float]:
        """Of --at, rising."""
        try:
            times = sorted({round(float(word), 3) + 0.0 for word in (self.at or "").split(",") if word.strip()})
        except ValueError:
            times = [math.nan]
        if not all(0 <= time < math.inf for time in times) or (self.at and not times):
            raise InputError(f"--at {self.at}: give seconds from 0, separated by commas, as in --at 0,1.5,3.")
        return times

    @property
    def is_figure(self) -> bool:
        """Whether it asks for pictures in place of videos."""
        return bool(self.at or self.strobe)

    @property
    def absent_scopes(self) -> set[Scope]:
        """A user's own renderer may heed any setting."""
        return {"preview": {Scope.PATH_TRACING, Scope.RTX}, "studio": {Scope.RTX}}.get(self.renderer, set())
