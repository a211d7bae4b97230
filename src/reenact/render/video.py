"""Writing H.264 that any browser plays, in the right colours."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from reenact.render.description import Image

_BT709, _SRGB_TRANSFER, _LIMITED_RANGE = 1, 13, 1  # FFmpeg's numbers


class VideoWriter(AbstractContextManager["VideoWriter"]):
    def __init__(self, path: Path, size: tuple[int, int], fps: float, *, seekable: bool = False) -> None:
        """A `seekable` video has a key frame in every two, for training on frames at random."""
        import av

        self._file = av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"})
        rate = Fraction(fps).limit_denominator(1001)
        options = {"crf": "20", "preset": "superfast", "bf": "0"} | ({"g": "2"} if seekable else {})
        self._stream = self._file.add_stream("libx264", rate=rate, options=options)
        codec = self._stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        # x264's output depends on its number of threads, which would make it differ between machines.
        codec.thread_count = 1
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc, codec.color_range = _SRGB_TRANSFER, _LIMITED_RANGE
        self._convert = av.video.reformatter.VideoReformatter()
        self._count = 0
        # One frame is encoded while the next is drawn.
        self._encoder = ThreadPoolExecutor(1)
        self._pending: Future[None] = self._encoder.submit(lambda: None)

    def __exit__(self, *_: object) -> None:
        """The video is whole only if `finish` came first."""
        self._encoder.shutdown()
        # The error that led here, such as a full disk, would be raised a second time.
        with suppress(OSError):
            self._file.close()

    def write(self, rgb: Image) -> None:
        import av

        frame = av.VideoFrame.from_numpy_buffer(rgb, format="rgb24")
        frame = self._convert.reformat(frame, format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
        frame.pts = self._count
        self._count += 1
        self._pending.result()
        self._pending = self._encoder.submit(self._encode, frame)

    def finish(self) -> None:
        self._pending.result()
        self._encode(None)
        self._file.close()

    def _encode(self, frame: Any) -> None:
        self._file.mux(self._stream.encode(frame))
