"""Reading the render settings, and refusing bad ones before any work."""

import re
from collections.abc import Sequence

from reenact.data import Layout
from reenact.errors import InputError, UnknownNameError, require
from reenact.plugins import has_hook
from reenact.render.describe.camera_presets import CAMERA_PRESETS, DEFAULT_PRESET
from reenact.render.renderer import ChecksSettings, load_renderer
from reenact.scenes import Scene
from reenact.settings import RenderSettings

SMALLEST_SIDE, LARGEST_SIDE, MOST_PIXELS = 16, 4096, 4096 * 2160
_FOR_VIDEOS = ("pilot", "fps", "depth", "segmentation", "stage", "trails", "source_video")


def check_render(settings: RenderSettings, cameras: Sequence[str] | None = None) -> None:
    """Validate the settings. `cameras` are the scene's camera names, if already known."""
    picture_size(settings)
    if has_hook(renderer := load_renderer(settings.renderer), ChecksSettings):
        renderer.check(settings)
    if len(settings.times) not in (0, 2) and settings.strobe:
        raise InputError("With --strobe, --at takes two times: those of the first and the last pose.")
    for_videos = [each.flag for each in settings.changed() if each.name in _FOR_VIDEOS]
    if settings.is_figure and for_videos:
        raise InputError(f"{for_videos[0]} is for videos, and --at and --strobe make stills. Leave one out.")
    if settings.background == "transparent" and not settings.is_figure:
        raise InputError("A video cannot be transparent. Give --at or --strobe, or use --background white.")
    if settings.stage:
        require("Writing a USD stage", "usd", "pxr")
    if cameras is not None:
        chosen_cameras(settings, cameras)


def check_live(settings: RenderSettings) -> None:
    """Reject settings that need a finished trace."""
    if settings.is_figure:
        raise InputError("--at and --strobe pick moments of a finished trace. Use them with --render offline.")


def picture_size(settings: RenderSettings) -> tuple[int, int]:
    """Return the width and height in pixels."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", settings.size)
    if not match:
        raise InputError(f"Cannot read the size {settings.size!r}. Write it as WIDTHxHEIGHT, such as 1280x720.")
    width, height = int(match[1]), int(match[2])
    if min(width, height) < SMALLEST_SIDE or max(width, height) > LARGEST_SIDE or width * height > MOST_PIXELS:
        raise InputError(
            f"The size {width}x{height} is out of range. "
            f"Keep each side from {SMALLEST_SIDE} to {LARGEST_SIDE}, and the area within that of 4096x2160."
        )
    if width % 2 or height % 2:
        even = f"{width + width % 2}x{height + height % 2}"
        raise InputError(f"The size {width}x{height} has an odd side, which browsers cannot play. Try {even}.")
    return width, height


def chosen_cameras(settings: RenderSettings, cameras: Sequence[str]) -> tuple[str, ...]:
    names = [name.strip() for name in (settings.camera or "").split(",") if name.strip()] or cameras or [DEFAULT_PRESET]
    for name in names:
        if name not in cameras and name not in CAMERA_PRESETS:
            raise UnknownNameError("camera", name, [*cameras, *CAMERA_PRESETS])
        # A trace is untrusted input, and the camera name becomes a file name.
        if not re.fullmatch(r"\w[\w. -]*", name):
            raise InputError(f"The camera name {name!r} cannot be a file's name. Pick other cameras with --camera.")
    return tuple(dict.fromkeys(names))


def drawn_cameras(settings: RenderSettings, scene: Scene, layout: Layout) -> tuple[str, ...]:
    """Return the cameras to render. A floating-base robot's strobe defaults to a built-in camera, seen side-on."""
    return chosen_cameras(settings, () if settings.strobe and layout.root and not settings.camera else scene.cameras)
