"""The dataset's own videos, in step with the timeline. They are decoded in a thread, so that the page never waits."""

import base64
from concurrent.futures import Future, ThreadPoolExecutor

from reenact.data import Origin
from reenact.datasets.video import RecordedVideo, videos_of
from reenact.errors import InputError
from reenact.pipeline.jpeg import jpeg_of

_SIZE, _QUALITY, _MOST_CAMERAS = (480, 360), 80, 4


class RecordedView:
    def __init__(self, dataset: str | None = None) -> None:
        """`dataset` is where the episodes' dataset is now, if it has moved."""
        self.pictures: dict[str, str] = {}
        """A JPEG in base64, by camera."""
        self.problem = ""
        self._dataset, self._decoder = dataset, ThreadPoolExecutor(1)
        self._work: Future[tuple[dict[str, str], str]] | None = None
        self._asked: tuple[Origin | None, float] = None, 0.0
        self._origin: Origin | None = None
        self._videos: dict[RecordedVideo, tuple[object, str]] = {}

    def update(self, origin: Origin | None, time: float) -> None:
        """Request the frames at `time`. Requests made during a decode are dropped, except the newest."""
        if self._work and self._work.done():
            (self.pictures, self.problem), self._work = self._work.result(), None
        origin = origin if origin and origin.videos else None
        if not self._work and (origin is not self._asked[0] or (origin and time != self._asked[1])):
            self._asked, self._work = (origin, time), self._decoder.submit(self._decode, origin, time)

    def close(self) -> None:
        self._decoder.submit(self._decode, None, 0.0)
        self._decoder.shutdown()

    def _decode(self, origin: Origin | None, time: float) -> tuple[dict[str, str], str]:
        if origin is not self._origin:
            for video in self._videos:
                video.close()
            videos = videos_of(origin, self._dataset)[:_MOST_CAMERAS] if origin else []
            self._origin, self._videos = origin, dict.fromkeys(videos, (None, ""))
        pictures, problem = {}, ""
        for video, (last, jpeg) in self._videos.items():
            try:
                if (frame := video.frame_at(time)) is not last:
                    jpeg = base64.b64encode(jpeg_of(video.picture(time, _SIZE), _QUALITY)).decode()
                    self._videos[video] = frame, jpeg
                pictures[video.name] = jpeg
            except InputError as error:
                problem = str(error)
        return pictures, problem
