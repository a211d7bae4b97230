"""Comparing traces side by side."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path

from reenact.errors import InputError
from reenact.files import sha256_of, staged, write_json
from reenact.pipeline.importing import TraceSet
from reenact.pipeline.output import check_free
from reenact.pipeline.rendering.episode import draw_trace
from reenact.render import check_render
from reenact.render.checks import LARGEST_SIDE, chosen_cameras, picture_size
from reenact.render.describe.camera_presets import CAPTIONED, DEFAULT_PRESET
from reenact.render.outputs import PROVENANCE, figure_endings
from reenact.render.panels import decoded, grid, join_pictures, join_videos
from reenact.settings import RenderJobSettings


def render_panels(settings: RenderJobSettings, run: Callable[[], Path]) -> list[Path]:
    """Render each panel under `panel_K/`, and then join the videos or images."""
    if settings.video.pilot or settings.reference or settings.resume or settings.video.source_video:
        raise InputError("--pilot, --reference, --resume and --source-video do not work with panels. Use one trace.")
    look = dataclasses.replace(
        settings.video, camera=settings.video.camera or (DEFAULT_PRESET if settings.video.is_figure else CAPTIONED)
    )
    paths = [settings.trace or "", *filter(None, map(str.strip, (settings.beside or "").split(",")))]
    sources = [TraceSet(Path(path), settings.episode, settings.importer, dresses=True) for path in paths]
    panels = [(source, episode) for source in sources for episode in source.numbers]
    labels = [label.strip() for label in settings.labels.split(",")] if settings.labels else None
    labels = labels or [f"{source.path.absolute().name}, episode {episode}" for source, episode in panels]
    if len(labels) != len(panels):
        raise InputError(f"There are {len(panels)} panels and {len(labels)} labels. Give one label for each.")
    size, (columns, rows) = picture_size(look), grid(len(panels))
    if max(columns * size[0], rows * size[1]) > LARGEST_SIDE:
        raise InputError(f"{len(panels)} panels of {look.size} are wider than {LARGEST_SIDE}. Lower --size.")
    for source, episode in panels:
        if episode in source.traces:
            check_render(look, source.traces[episode].drawn_scene.cameras)
    cameras = chosen_cameras(look, [name.strip() for name in (look.camera or "").split(",")])
    folders = [run() / f"panel_{index}" for index in range(len(panels))]
    endings = figure_endings(look) or [".mp4"]
    videos = [run() / f"{camera}{ending}" for camera in cameras for ending in endings]
    check_free(run(), [*folders, *videos, run() / PROVENANCE])

    parts = []
    for (source, episode), folder in zip(panels, folders, strict=True):
        trace = source.trace(episode, folder.absolute, lambda scene: check_render(look, scene.cameras))
        parts.append(draw_trace(trace, look, folder / f"episode_{episode}", lead_in=False))
    fps = json.loads(parts[0][-1].read_bytes())["settings"]["fps"]
    for index, video in enumerate(videos):
        with staged(video) as draft:
            if look.is_figure:
                frames = join_pictures([files[index] for files in parts], labels, draft)
                continue
            drawn = [decoded([f for f in files if f.suffix == ".mp4"][index]) for files in parts]
            frames = join_videos(drawn, labels, size, fps, draft)
    listed = [
        {"label": label, "provenance": str(files[-1].relative_to(run())), "sha256": sha256_of(files[-1])}
        for label, files in zip(labels, parts, strict=True)
    ]
    outputs = {video.name: sha256_of(video) for video in videos}
    write_json(run() / PROVENANCE, {"panels": listed, "fps": fps, "frames": {"count": frames}, "outputs": outputs})
    return [*videos, run() / PROVENANCE]
