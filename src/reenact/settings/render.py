"""Settings of the renderer."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class RenderSettings(Options):
    renderer: str = option("preview", "preview, studio, isaac, ovrtx, or your own class as my_package:Class")
    camera: str | None = option(
        None, "cameras to draw, separated by commas: the scene's (default: all), overview, orbit, closeup, track"
    )
    body: str | None = option(None, "the body that overview, orbit, closeup and track look at")
    size: str = option("640x360", "picture size, WIDTHxHEIGHT, both even")
    fps: float | None = option(
        None, "frames per second of the video (default: 25, or 20 path-traced)", above=0, most=1000
    )
    pilot: bool = option(False, "draw only the first, middle and last frames, as stills")
    quality: str = option("standard", "of path tracing", choices=("draft", "standard", "high", "final"))
    depth: bool = option(False, "also write each camera's depth")
    segmentation: bool = option(False, "also write which shape each pixel shows")
    stage: bool = option(False, "also write the USD stage, as the path tracers always do")
    plain: bool = option(False, "leave out the drawn paths and the approach to the first pose")
    trails: bool = option(False, "draw a walking robot's fading footprints and the trail of its centre of mass")
    worker_python: str | None = option(None, "the Python that has Isaac Sim or OVRTX (default: this one)")
