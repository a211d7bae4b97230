"""The simulated robot beside or over the dataset's own videos."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from reenact.data import Origin
from reenact.data.parts import Demonstration
from reenact.datasets.video import videos_of
from reenact.errors import InputError
from reenact.files import check_new, sha256_of, staged
from reenact.pipeline.rendering.overlay import is_calibrated, laid_over
from reenact.render.checks import LARGEST_SIDE, picture_size
from reenact.render.description import Image
from reenact.render.outputs import SOURCE_VIDEO
from reenact.render.panels import decoded, grid, join_videos
from reenact.render.provenance import write_provenance
from reenact.settings import RenderSettings
from reenact.trace import Trace


def check_source_video(motion: Demonstration | None, settings: RenderSettings, where: object) -> Origin:
    """Check that --source-video can work before anything is rendered, and return the motion's origin."""
    if not motion or not (origin := motion.origin).videos:
        raise InputError(f"{where} has no recorded video here. Leave out --source-video, or get the dataset's videos.")
    if settings.pilot:
        raise InputError("--source-video makes a video, and --pilot only stills. Leave one out.")
    (columns, rows), (width, height) = grid(1 + len(origin.videos)), picture_size(settings)
    if max(columns * width, rows * height) > LARGEST_SIDE:
        raise InputError(f"{1 + len(origin.videos)} panels of {settings.size} are too large. Lower --size.")
    for video in videos_of(origin, settings.source_dataset):
        with contextlib.closing(video):
            video.frame_at(0)
    return origin


def add_source_video(trace: Trace, settings: RenderSettings, files: list[Path]) -> list[Path]:
    """Add the side-by-side video to `files`, the outputs of a render with no lead-in and the provenance last."""
    provenance = json.loads(files[-1].read_bytes())
    origin, size = check_source_video(trace.reference(), settings, trace.file), picture_size(settings)
    fps, frames = provenance["settings"]["fps"], provenance["frames"]["count"]
    check_new(out := files[-1].with_name(SOURCE_VIDEO))
    with contextlib.ExitStack() as stack, staged(out) as draft:
        videos = [stack.enter_context(contextlib.closing(each)) for each in videos_of(origin, settings.source_dataset)]
        times = [n / fps for n in range(frames)]
        recorded: list[Iterator[Image]] = [map(video.picture, times, [size] * frames) for video in videos]
        simulated = decoded(next(file for file in files if file.suffix == ".mp4"))
        labels = [f"{trace.header.robot}, {trace.header.controller.name}", *(f"recorded: {v.name}" for v in videos)]
        for place, video in enumerate(videos):
            if is_calibrated(trace, video.name):
                laid = laid_over(trace, video.name, provenance["frames"]["ticks"], recorded[place])
                recorded[place] = stack.enter_context(contextlib.closing(laid))
                labels[1 + place] = f"simulated over recorded: {video.name}"
        join_videos([simulated, *recorded], labels, size, fps, draft)
    provenance["outputs"][out.name] = sha256_of(out)
    with staged(files[-1]) as draft:
        write_provenance(draft, provenance)
    return [*files[:-1], out, files[-1]]
