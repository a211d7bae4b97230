"""A dataset's own videos, by the episode's time. Only the frames that are asked for are decoded and kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Origin
from reenact.datasets.limits import ANY_BYTES, check_file
from reenact.datasets.locate import locate_dataset
from reenact.errors import InputError

# No playlist or other format by which a file could make FFmpeg open further files.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
_SLACK_SECONDS, _NEAR_SECONDS, _OVERRUN_SECONDS = 1e-3, 0.5, 1.0


def camera_name(key: str) -> str:
    """`front` for observation.images.front."""
    return key.rpartition(".")[2]


class RecordedVideo:
    def __init__(self, origin: Origin, key: str, dataset: str | None = None) -> None:
        """`dataset` is where the episode's dataset is now, if it has moved. Nothing is opened or downloaded yet."""
        self.clip, self._dataset, self.name = origin.videos[key], dataset or origin.dataset, camera_name(key)
        self._file: Any = None
        self._frames: Iterator[Any] = iter(())
        self._shown: Any = None
        self._next: Any = None

    @property
    def stream(self) -> Any:
        """PyAV's, of the opened file."""
        if self._file is None:
            import av

            with self._reading():
                self._file = av.open(str(self._path()), container_options=_CONTAINERS)
                self._file.streams.video[0].codec_context.thread_type = "AUTO"
        return self._file.streams.video[0]

    def frame_at(self, time: float) -> Any:
        """PyAV's frame that is on show at an episode's time: the last one that is not later. The last one holds."""
        wanted = self.clip.start + self.clip.speed * max(0.0, time) + _SLACK_SECONDS
        with self._reading():
            if self._shown is None or not self._shown.time <= wanted <= self._shown.time + _NEAR_SECONDS:
                self._seek(wanted)
            while self._next is not None and (self._shown is None or self._next.time <= wanted):
                # Far from the goal, the frames that no other refers to need not be decoded.
                self.stream.codec_context.skip_frame = "NONREF" if wanted - self._next.time > 1 else "DEFAULT"
                self._shown, self._next = self._next, next(self._frames, None)
        if self._shown is None or (self._next is None and wanted - self._shown.time > _OVERRUN_SECONDS):
            self._shown = None
            raise InputError(f"{self._label} ends before {wanted:.1f} s, which the episode needs. Get the whole file.")
        return self._shown

    def picture(self, time: float, within: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """(height, width, 3) RGB. Given a width and height, it is scaled to fit `within` them."""
        frame = self.frame_at(time)
        scale = min(within[0] / frame.width, within[1] / frame.height) if within else 1
        width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
        return np.ascontiguousarray(frame.to_ndarray(width=width, height=height, format="rgb24"))

    def packets(self, seconds: float) -> Iterator[Any]:
        """The encoded ones that hold the episode's first `seconds`, from the key frame at or before its start."""
        stream, end = self.stream, self.clip.start + self.clip.speed * seconds + _SLACK_SECONDS
        with self._reading():
            self._file.seek(int((self.clip.start + _SLACK_SECONDS) / stream.time_base), stream=stream)
            self._shown = None
            for packet in self._file.demux(stream):
                if not packet.size or (packet.pts if packet.dts is None else packet.dts) * stream.time_base > end:
                    return
                yield packet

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
            self._frames = self._file.decode(stream)
            self._shown, self._next = None, next(self._frames, None)
            if self._next is not None and self._next.time <= wanted:
                return

    @property
    def _label(self) -> str:
        return f"{self._dataset}/{self.clip.file}"

    def _path(self) -> Path:
        if not self._dataset.startswith("hf://") and not Path(self._dataset).expanduser().is_dir():
            raise InputError(f"The dataset {self._dataset} is not there. Say where it is now with --source-dataset.")
        location = locate_dataset(self._dataset, ())
        check_file(path := location.file(self.clip.file), self._label, ANY_BYTES, location.remedy)
        return path

    @contextmanager
    def _reading(self) -> Iterator[None]:
        import av

        try:
            yield
        except (av.FFmpegError, IndexError, TypeError) as error:
            self.close()
            raise InputError(f"{self._label} is cut off, or is no MP4, MKV or AVI video ({error}).") from error


def videos_of(origin: Origin, dataset: str | None = None) -> list[RecordedVideo]:
    return [RecordedVideo(origin, key, dataset) for key in origin.videos]
