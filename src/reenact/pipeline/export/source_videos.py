"""Copying each exported row's frame from the source's video to the export's."""

import itertools
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, FindingKind
from reenact.datasets.video import VideoFile, camera_name
from reenact.errors import InputError
from reenact.pipeline.export.lerobot_pictures import is_depth_map, sample_of_frame, sampled_rows
from reenact.pipeline.export.lerobot_writer import LeRobotWriter
from reenact.pipeline.export.rows import UnwritableError
from reenact.pipeline.export.selection import Candidate
from reenact.pipeline.export.source_rows import Source, SourceRows
from reenact.render.video import ENCODERS, quiet_encoders

# LeRobot's loader refuses a frame that is further from its row.
_TOLERANCE_SECONDS = 1e-4
_LOSSLESS = "libx265", {"preset": "superfast", "x265-params": "lossless=1:bframes=0:log-level=none"}
_COLOUR_TAGS = ("colorspace", "color_primaries", "color_trc", "color_range")


@dataclass(frozen=True)
class Footage:
    """One camera of one episode."""

    key: str
    feature: dict[str, Any]
    file: VideoFile
    times: Array
    """(T,) when each row's frame is shown in the file."""
    skips_rows: bool
    """Whether the episode's first rows are left out."""

    def write(self, writer: LeRobotWriter) -> None:
        for time in self.times[sampled_rows(len(self.times))]:
            writer.count_picture(self.key, sample_of_frame(self.file.frame(time), self.feature))
        (self._copy if self._can_be_copied(writer.fps) else self._encode)(writer)

    def _can_be_copied(self, fps: float) -> bool:
        index, count = self.file.index, len(self.times)
        key_frame, first, last = np.searchsorted(
            index.times, (index.key_frame_for(self.times[0]), *self.times[[0, -1]])
        )
        is_even = np.abs(self.times - self.times[0] - np.arange(count) / fps).max() < _TOLERANCE_SECONDS / 2
        # A copy begins with a key frame, and so would still hold the frames that were cut.
        keeps_cut_frames = self.skips_rows and first - key_frame > 1
        return bool(index.is_stamped and is_even and last - first + 1 == count and not keeps_cut_frames)

    def _copy(self, writer: LeRobotWriter) -> None:
        """Copy the encoded frames losslessly, starting at the key frame before the episode."""
        import av

        stream, packets = self.file.stream, self.file.packets(self.times)
        shift = (first := next(packets)).pts
        file = writer.video_file(self.key, {}, float(self.times[0] - shift * stream.time_base))
        with av.open(str(file), "w", format="mp4") as out:
            copy = out.add_stream_from_template(stream, opaque=True)
            for packet in itertools.chain([first], packets):
                packet.pts, packet.dts = packet.pts - shift, None if packet.dts is None else packet.dts - shift
                packet.stream = copy
                out.mux(packet)

    def _encode(self, writer: LeRobotWriter) -> None:
        """Re-encode the frames, in the source's codec and pixel format where possible. Depth maps are lossless."""
        import av

        first, recorded = self.file.frame(self.times[0]), self.file.stream.codec_context.codec.canonical_name
        name, options = _LOSSLESS if is_depth_map(self.feature) else ENCODERS.get(recorded, ENCODERS["h264"])
        encoder, pixels, size = av.Codec(name, "w"), first.format.name, (first.width, first.height)
        changes: dict[str, Any] = {} if encoder.canonical_name == recorded else {"codec": encoder.canonical_name}
        if pixels not in [each.name for each in encoder.video_formats or ()]:
            pixels = changes["pix_fmt"] = "gray12le" if is_depth_map(self.feature) else "yuv420p"
        if pixels.startswith(("yuv42", "yuvj42")) and (size[0] % 2 or size[1] % 2):
            pixels = changes["pix_fmt"] = "yuv444p"  # Colour at half the resolution needs even sides.
        rate = Fraction(writer.fps).limit_denominator(1001)
        with quiet_encoders(), av.open(str(writer.video_file(self.key, changes)), "w", format="mp4") as out:
            stream: Any = out.add_stream(name, rate=rate, options=options | {"g": "2"})
            codec = stream.codec_context
            (codec.width, codec.height), codec.pix_fmt, codec.thread_count = size, pixels, 1
            for tag in _COLOUR_TAGS:
                setattr(codec, tag, getattr(self.file.stream.codec_context, tag))
            for number, time in enumerate(self.times):
                frame = self.file.frame(time).reformat(*size, format=pixels)
                # The decoder may return this frame again, so its timestamp is restored afterwards.
                own = frame.pts, frame.time_base
                frame.pts, frame.time_base, frame.pict_type = number, 1 / rate, av.video.frame.PictureType.NONE
                out.mux(stream.encode(frame))
                frame.pts, frame.time_base = own
            out.mux(stream.encode(None))


class SourceVideos:
    """The source's videos. Each camera's last file stays open, since one file holds many episodes."""

    def __init__(self, source: Source) -> None:
        self._source, self._open = source, dict[str, VideoFile]()

    def footage(self, candidate: Candidate, rows: SourceRows, key: str, kept: NDArray[np.intp]) -> Footage:
        """Return one camera's footage for the `kept` rows. Raise `UnwritableError` if a row has no frame."""
        camera = f"its camera {camera_name(key)}"
        if not (clip := rows.origin.videos.get(key)):
            raise UnwritableError(f"the video of {camera} is missing. Get the dataset's videos.")
        file = self._file(key, clip.file)
        try:
            index = file.index
        except InputError as error:
            raise UnwritableError(str(error)) from error
        times, is_own = index.pictures(clip, rows.start + rows.time[kept], rows.first_row + kept)
        is_allowed = candidate.is_named or FindingKind.VIDEO in candidate.objections
        if np.isnan(times).any() or not (is_own.all() or is_allowed):
            raise UnwritableError(
                f"{camera} has no frame for {(~is_own).sum()} of {len(kept)} rows: {index.describe(clip)}. "
                f"Correct the list of episodes, or get the whole of {clip.file}."
            )
        return Footage(key, rows.declared[key], file, times, bool(rows.first_row + kept[0]))

    def close(self) -> None:
        for file in self._open.values():
            file.close()

    def _file(self, key: str, name: str) -> VideoFile:
        if key in self._open and self._open[key].name != name:
            self._open.pop(key).close()
        if key not in self._open:
            self._open[key] = VideoFile(self._source.store.files.location, name)
        return self._open[key]
