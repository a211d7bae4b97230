"""Writing videos in the right colours: H.264 that any browser plays, or the codec of a dataset."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from reenact.render.description import Image

_BT709, _SRGB_TRANSFER, _LIMITED_RANGE = 1, 13, 1  # FFmpeg's numbers
# By codec: the encoder and its options.
ENCODERS = {
    "h264": ("libx264", {"crf": "18", "preset": "superfast", "bf": "0"}),
    "hevc": ("libx265", {"crf": "18", "preset": "superfast", "x265-params": "bframes=0:log-level=none"}),
    "av1": ("libsvtav1", {"crf": "20", "preset": "12"}),
    "vp9": ("libvpx-vp9", {"crf": "20", "b": "0", "deadline": "realtime"}),
    "mpeg4": ("mpeg4", {"qmin": "2", "qmax": "2"}),
}


class VideoWriter(AbstractContextManager["VideoWriter"]):
    def __init__(
        self, path: Path, size: tuple[int, int], fps: float, *, seekable: bool = False, codec: str = "h264"
    ) -> None:
        """In a `seekable` video every second frame is a key frame, for random access in training."""
        import av

        self._file = av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"})
        rate = Fraction(fps).limit_denominator(1001)
        encoder, options = ENCODERS[codec]
        options = options | ({"g": "2"} if seekable else {})
        if codec == "h264":  # With so many key frames, a slower preset takes three times as long and saves a seventh.
            options |= {"crf": "20", "preset": "ultrafast" if seekable else "superfast"}
        self._stream: Any = self._file.add_stream(encoder, rate=rate, options=options)
        context: Any = self._stream.codec_context
        (context.width, context.height), context.pix_fmt = size, "yuv420p"
        # x264's output depends on its number of threads, which would make it differ between machines.
        context.thread_count = 1
        context.colorspace = context.color_primaries = _BT709
        context.color_trc, context.color_range = _SRGB_TRANSFER, _LIMITED_RANGE
        with quiet_encoders():
            context.open()
        self._convert = av.video.reformatter.VideoReformatter()
        self._count = 0
        # One frame is encoded while the next is rendered.
        self._encoder = ThreadPoolExecutor(1)
        self._pending: Future[None] = self._encoder.submit(lambda: None)

    def __exit__(self, *_: object) -> None:
        """Close the file. The video is complete only if `finish` was called."""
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


@contextmanager
def quiet_encoders() -> Iterator[None]:
    """Stop SVT-AV1 from printing its settings for each file, unless the user has set SVT_LOG."""
    is_set = "SVT_LOG" in os.environ
    os.environ.setdefault("SVT_LOG", "1")
    try:
        yield
    finally:
        if not is_set:
            del os.environ["SVT_LOG"]
