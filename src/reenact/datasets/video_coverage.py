"""Whether an episode's videos have a frame for each of its rows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reenact.data import Episode, Finding, FindingKind, VideoClip
from reenact.datasets.dataset import Location
from reenact.datasets.video import camera_name
from reenact.datasets.video_index import VideoIndex, read_index
from reenact.errors import InputError
from reenact.geometry.series import runs


def video_findings(episode: Episode) -> list[Finding]:
    """Return at most one finding per camera for the episode's rows. A video on the hub is checked only if cached."""
    origin = episode.origin
    is_on_hub = origin.dataset.startswith("hf://")
    findings = [
        _throughout(episode, key, clip, f"{clip.file} is missing, although other episodes have this camera's video")
        for key, clip in origin.missing_videos.items()
        if not is_on_hub  # The cache holds only the files that were asked for.
    ]
    for key, clip in origin.videos.items():
        try:
            if path := _local_path(origin.dataset, clip.file):
                findings += _coverage(episode, key, clip, read_index(path, clip.file))
        except InputError as error:
            findings.append(_throughout(episode, key, clip, str(error).rstrip(".")))
    return findings


def _local_path(dataset: str, file: str) -> Path | None:
    if not dataset.startswith("hf://"):
        return Location(dataset, Path(dataset)).file(file)
    from huggingface_hub import try_to_load_from_cache

    repository, _, commit = dataset.removeprefix("hf://").partition("@")
    cached = try_to_load_from_cache(repository, file, revision=commit or None, repo_type="dataset")
    return Path(cached) if isinstance(cached, str) else None


def _coverage(episode: Episode, key: str, clip: VideoClip, index: VideoIndex) -> Iterator[Finding]:
    time = episode.time
    if index.has_frame_per_row(clip):
        filmed, stamped = float(np.ptp(index.frames_of(clip))), clip.speed * clip.seconds
        if abs(stamped - filmed) > index.period:
            percent = 100 * abs(stamped / filmed - 1)
            shown = f"{percent:.0f}" if percent >= 1 else f"{percent:.1g}"
            text = f"each row has its frame, but the clocks of rows and video differ by {shown}%"
            yield _finding(key, text, percent, "%", ((0.0, float(time[-1])),), minor=True)
    elif (lacking := ~index.pictures(clip, episode.origin.start + time, np.arange(len(time)))[1]).any():
        ranges = tuple((float(time[first]), float(time[last])) for first, last in runs(lacking))
        count = int(lacking.sum())
        yield _finding(key, f"{count} of {len(time)} rows have no frame: {index.describe(clip)}", count, "rows", ranges)


def _throughout(episode: Episode, key: str, clip: VideoClip, cause: str) -> Finding:
    text = f"no row has a frame from the episode's from_timestamp of {clip.from_timestamp:.6g} s on: {cause}"
    return _finding(key, text, episode.frames, "rows", ((0.0, float(episode.time[-1])),))


def _finding(
    key: str, text: str, value: float, unit: str, ranges: tuple[tuple[float, float], ...], *, minor: bool = False
) -> Finding:
    name = camera_name(key)
    return Finding(
        kind=FindingKind.VIDEO,
        subject=name,
        value=float(value),
        unit=unit,
        worst_time=ranges[0][0],
        ranges=ranges,
        text=f"camera {name}: {text}",
        minor=minor,
    )
