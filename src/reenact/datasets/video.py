"""A dataset's own videos, by the episode's time. Only the frames that are asked for are decoded and kept."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Origin
from reenact.datasets.dataset import Location
from reenact.datasets.limits import ANY_BYTES, check_file
from reenact.datasets.locate import locate_dataset
from reenact.datasets.video_index import CONTAINERS, SLACK_SECONDS, VideoIndex, read_index, unreadable
from reenact.errors import InputError

_NEAR_SECONDS = 0.5


def camera_name(key: str) -> str:
    """Return the short name of a video feature: `front` for observation.images.front."""
    return key.rpartition(".")[2]


class VideoFile:
    """One video file, addressed by its own clock. It may hold many episodes."""

    def __init__(self, location: Location, name: str) -> None:
        """A file on the hub is downloaded now."""
        self.name, self.label = name, f"{location.name.rstrip('/')}/{name}"
        self._path, self._remedy = location.file(name), location.remedy
        self._file: Any = None
        self._frames: Iterator[Any] = iter(())
        self._shown: Any = None
        self._next: Any = None

    @cached_property
    def index(self) -> VideoIndex:
        return read_index(self._path, self.label, self._remedy)

    @property
    def stream(self) -> Any:
        """PyAV's video stream. The file is opened on first use."""
        if self._file is None:
            import av

            check_file(self._path, self.label, ANY_BYTES, self._remedy)
            with self._reading():
                self._file = av.open(str(self._path), container_options=CONTAINERS)
                self._file.streams.video[0].codec_context.thread_type = "AUTO"
        return self._file.streams.video[0]

    def frame(self, time: float) -> Any:
        """Return the PyAV frame that is shown at one of the index's times."""
        wanted = time + SLACK_SECONDS
        with self._reading():
            if self._shown is None or not self._shown.time <= wanted <= self._shown.time + _NEAR_SECONDS:
                self._seek(wanted)
            while self._next is not None and (self._shown is None or self._next.time <= wanted):
                # Far from the goal, the frames that no other refers to need not be decoded.
                is_far = self.index.is_stamped and wanted - self._next.time > 1
                self.stream.codec_context.skip_frame = "NONREF" if is_far else "DEFAULT"
                self._shown, self._next = self._next, next(self._frames, None)
        if self._shown is None or (self._next is None and wanted - self._shown.time > _NEAR_SECONDS):
            self._shown = None
            raise unreadable(self.label, f"its frame at {time:.2f} s cannot be decoded")
        return self._shown

    def packets(self, times: Array) -> Iterator[Any]:
        """Yield the packets that hold the frames at these consecutive times, starting at the preceding key frame."""
        stream, key_frame, left = self.stream, self.index.key_frame_for(times[0]) - SLACK_SECONDS, len(times)
        tick = float(stream.time_base)
        with self._reading():
            self._file.seek(int(max(0, key_frame - _NEAR_SECONDS) / tick), stream=stream)
            self._shown = None
            later = (each for each in self._file.demux(stream) if each.size and each.pts * tick >= key_frame)
            for packet in itertools.dropwhile(lambda each: not each.is_keyframe, later):
                left -= times[0] - SLACK_SECONDS <= packet.pts * tick <= times[-1] + SLACK_SECONDS
                yield packet
                if not left:
                    return
        raise unreadable(self.label, f"frames after {times[0]:.2f} s are missing")

    def close(self) -> None:
        if self._file is not None:
            self._frames, self._shown, self._next = iter(()), None, None
            self._file.close()
        self._file = None

    def _seek(self, wanted: float) -> None:
        stream = self.stream
        stream.codec_context.skip_frame = "DEFAULT"
        # Some containers seek by the time of decoding, and so land on a key frame that is shown too late.
        for earlier in (0, _NEAR_SECONDS):
            self._file.seek(int(max(0, wanted - earlier) / stream.time_base), stream=stream)
            self._frames = self._file.decode(stream) if self.index.is_stamped else self._counted_frames()
            self._shown, self._next = None, next(self._frames, None)
            if self._next is not None and self._next.time <= wanted:
                return

    def _counted_frames(self) -> Iterator[Any]:
        """Yield frames from the sought key frame, timed by counting, as the decoder emits them in display order."""
        tick, packets = float(self.stream.time_base), self._file.demux(self.stream)
        first = next(packets)
        frames = (frame for packet in itertools.chain([first], packets) for frame in packet.decode())
        times = self.index.times[np.searchsorted(self.index.times, first.dts * tick - SLACK_SECONDS) :]
        for frame, time in zip(frames, times, strict=False):
            frame.pts = round(time / tick)
            yield frame

    @contextmanager
    def _reading(self) -> Iterator[None]:
        import av

        try:
            yield
        except (av.FFmpegError, IndexError, TypeError) as error:
            self.close()
            raise unreadable(self.label, error) from error


class RecordedVideo:
    """One camera of one episode, by the time of the part that is played."""

    def __init__(self, origin: Origin, key: str, dataset: str | None = None) -> None:
        """`dataset` is the dataset's new location, if it has moved. Nothing is opened or downloaded yet."""
        self.clip, self._dataset, self.name = origin.videos[key], dataset or origin.dataset, camera_name(key)
        self._start = origin.start
        self._file: VideoFile | None = None

    def frame_at(self, time: float) -> Any:
        """Return the last PyAV frame at or before an episode's time. The final frame is held after the end."""
        clip, time = self.clip, self._start + max(0.0, time)
        self._file = file = self._file or self._open()
        row = min(clip.rows - 1, int((time + SLACK_SECONDS) / clip.seconds * (clip.rows - 1))) if clip.seconds else 0
        [shown], _ = file.index.pictures(clip, np.array([time]), np.array([row]))
        if np.isnan(shown):
            raise InputError(
                f"{file.label} has no frame for the episode's time {time:.2f} s: {file.index.describe(clip)}. "
                "Correct the list of episodes, or get the whole file."
            )
        return file.frame(shown)

    def picture(self, time: float, within: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """Return the RGB image (height, width, 3) at an episode's time, scaled to fit `within` a width and height."""
        frame = self.frame_at(time)
        scale = min(within[0] / frame.width, within[1] / frame.height) if within else 1
        width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
        return np.ascontiguousarray(frame.to_ndarray(width=width, height=height, format="rgb24"))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self) -> VideoFile:
        if not self._dataset.startswith("hf://") and not Path(self._dataset).expanduser().is_dir():
            raise InputError(f"The dataset {self._dataset} is not there. Say where it is now with --source-dataset.")
        return VideoFile(locate_dataset(self._dataset, ()), self.clip.file)


def videos_of(origin: Origin, dataset: str | None = None) -> list[RecordedVideo]:
    return [RecordedVideo(origin, key, dataset) for key in origin.videos]
