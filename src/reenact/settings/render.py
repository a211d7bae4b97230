"""Settings of the renderer."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class RenderSettings(Options):
    renderer: str = option("preview", "preview, or your own class as my_package:Class")
    camera: str | None = option(None, "cameras to draw, separated by commas (default: all of the scene's)")
    size: str = option("640x360", "picture size, WIDTHxHEIGHT, both even")
    fps: float | None = option(None, "frames per second of the video (default: 25)", above=0, most=1000)
    pilot: bool = option(False, "draw only the first, middle and last frames, as stills")
