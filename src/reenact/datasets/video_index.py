"""When each frame of a video is shown, and which frame belongs to each row of an episode. Nothing is decoded."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, VideoClip
from reenact.datasets.limits import ANY_BYTES, check_file
from reenact.errors import InputError

CONTAINERS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
"""FFmpeg options that forbid playlists and other formats through which a file could open further files."""
SLACK_SECONDS = 1e-3
"""Timestamps are rounded, so a frame that is this much later than a row still counts as the row's."""
_DROPPED_FRAME_PERIODS = 1.5
_HELD_SECONDS = 1.0


@dataclass(frozen=True)
class VideoIndex:
    times: Array
    """(F,) the second at which each frame is shown, ascending."""
    key_times: Array
    """The times of the key frames."""
    period: float
    """The usual time between two frames."""
    is_stamped: bool
    """Whether packets have presentation times. AVI gives only the decoding order, which differs with B-frames."""

    @property
    def seconds(self) -> float:
        return float(self.times[-1] + self.period)

    def describe(self, clip: VideoClip) -> str:
        """Describe the episode's stated interval and the video's length, for a message."""
        until = f" and its to_timestamp {clip.to_timestamp:.6g} s" if clip.to_timestamp else ""
        length = f"the video is {self.seconds:.6g} s long"
        return f"the episode's from_timestamp is {clip.from_timestamp:.6g} s{until}, and {length}"

    def key_frame_for(self, time: float) -> float:
        """Return the time of the last key frame at or before `time`."""
        return float(self.key_times[max(0, int(np.searchsorted(self.key_times, time, "right")) - 1)])

    def frames_of(self, clip: VideoClip) -> Array:
        """Return the times of the frames between an episode's `from_timestamp` and its `to_timestamp`."""
        span = np.array([clip.from_timestamp, clip.to_timestamp or np.inf])
        first, after = np.searchsorted(self.times, span - self.period / 2)
        return self.times[first:after]

    def has_frame_per_row(self, clip: VideoClip) -> bool:
        return len(self.frames_of(clip)) == clip.rows > 1

    def pictures(self, clip: VideoClip, time: Array, rows: NDArray[np.intp]) -> tuple[Array, NDArray[np.bool_]]:
        """Return the time of the frame for each of an episode's `rows` at `time`, and whether it is that row's own.

        A row that has no frame of its own gets the episode's last frame before it, or NaN if that is over 1 s old.
        """
        frames, wanted = self.frames_of(clip), clip.start + clip.speed * time + SLACK_SECONDS
        if self.has_frame_per_row(clip):
            return frames[rows], np.ones(len(rows), bool)
        if not len(frames):
            return np.full(len(rows), np.nan), np.zeros(len(rows), bool)
        shown = np.maximum(np.searchsorted(frames, wanted, "right") - 1, 0)
        period = min(self.period, clip.speed * clip.seconds / (clip.rows - 1)) if clip.rows > 1 else self.period
        age, gap = wanted - frames[shown], frames[np.minimum(shown + 1, len(frames) - 1)] - frames[shown]
        is_own = (np.abs(age) < period) | ((age >= 0) & (gap > 0) & (gap < _DROPPED_FRAME_PERIODS * period))
        return np.where(is_own | (age <= _HELD_SECONDS), frames[shown], np.nan), is_own


def read_index(path: Path, label: str, remedy: str = "Copy it again.") -> VideoIndex:
    """Return the index of a video's intact packets. It is cached until the file changes."""
    check_file(path, label, ANY_BYTES, remedy)
    status = path.stat()
    if isinstance(index := _scanned(path, status.st_size, status.st_mtime_ns), str):
        raise unreadable(label, index)
    return index


def unreadable(label: str, cause: object) -> InputError:
    return InputError(f"{label} is cut off, or is not an MP4, MKV or AVI video ({cause}). Get the whole file.")


@functools.lru_cache(maxsize=64)
def _scanned(path: Path, _size: int, _modified: int) -> VideoIndex | str:
    """Return the index, or the reason why there is none."""
    import av

    stamps, keys = list[int](), list[int]()
    try:
        with av.open(str(path), container_options=CONTAINERS) as file:
            stream = file.streams.video[0]
            tick, rate = float(stream.time_base or 0), float(stream.average_rate or 1)
            is_stamped = file.format.name != "avi" or not stream.codec_context.has_b_frames
            with contextlib.suppress(av.FFmpegError):  # The frames before the damage are good.
                for packet in file.demux(stream):
                    stamp = packet.pts if is_stamped and packet.pts is not None else packet.dts
                    if packet.size and stamp is not None and not (packet.is_corrupt or packet.is_discard):
                        stamps.append(stamp)
                        keys += [stamp] * packet.is_keyframe
    except (av.FFmpegError, IndexError) as error:
        return getattr(error, "strerror", None) or "it has no video stream"
    if not stamps:
        return "it has no frames"
    times = np.unique(stamps) * tick
    period = float(np.median(np.diff(times))) if len(times) > 1 else 1 / rate
    return VideoIndex(times, np.unique(keys or stamps[:1]) * tick, period, is_stamped)
