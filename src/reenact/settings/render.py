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
        "cameras to render, separated by commas: the scene's (default: all), overview, orbit, closeup, track",
        many=True,
    )
    body: str | None = option(None, "body that the cameras overview, orbit, closeup and track look at")
    size: str = option("640x360", "image size, WIDTHxHEIGHT, both even")
    fps: float | None = option(
        None, "frames per second of the video (default: 25, or 20 with a path tracer)", above=0, most=1000
    )
    pilot: bool = option(False, "render only the first, middle and last frames, as stills")
    at: str | None = option(
        None, "render stills at these times instead of a video: seconds, separated by commas", many=True
    )
    strobe: int | None = option(
        None, "render this many poses in one image; --at START,END selects the interval", least=2, most=30
    )
    ghost: bool = option(False, "also show the reference, as a translucent robot")
    background: str | None = option(
        None, "replace the floor and the sky, but keep the shadows", choices=("white", "transparent")
    )
    quality: str = option(
        "standard", "quality of path tracing", Scope.PATH_TRACING, choices=("draft", "standard", "high", "final")
    )
    depth: bool = option(False, "also write each camera's depth")
    segmentation: bool = option(False, "also write each camera's segmentation")
    stage: bool = option(False, "also write the USD stage, as the path tracers always do")
    plain: bool = option(False, "hide the tool paths, the person's skeleton and the approach to the first pose")
    trails: bool = option(False, "show a walking robot's fading footprints and the trail of its centre of mass")
    source_video: bool = option(False, "also write a video of the robot beside or over the dataset's own videos")
    source_dataset: str | None = option(
        None, "location of the source dataset, if it has moved since the run", path="any"
    )
    worker_python: str | None = option(
        None,
        "Python interpreter that has Isaac Sim or OVRTX (default: reenact's own)",
        Scope.RTX,
        path="any",
        danger="runs a program",
    )

    @property
    def times(self) -> list[float]:
        """The times of --at in seconds, sorted."""
        try:
            times = sorted({round(float(word), 3) + 0.0 for word in (self.at or "").split(",") if word.strip()})
        except ValueError:
            times = [math.nan]
        if not all(0 <= time < math.inf for time in times) or (self.at and not times):
            raise InputError(f"--at {self.at}: give seconds from 0, separated by commas, as in --at 0,1.5,3.")
        return times

    @property
    def is_figure(self) -> bool:
        """Whether the settings ask for images instead of videos."""
        return bool(self.at or self.strobe)

    @property
    def absent_scopes(self) -> set[Scope]:
        """The scopes that the renderer ignores. A user's own renderer may use any setting."""
        return {"preview": {Scope.PATH_TRACING, Scope.RTX}, "studio": {Scope.RTX}}.get(self.renderer, set())
