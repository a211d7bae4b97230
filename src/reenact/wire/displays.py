"""Messages for people and their tools: the clock, camera pictures, paths and diagnostics."""

import math
import struct
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.wire.cdr import CdrWriter

_MAX_PATH_POINTS = 5000
_PATH_COLOURS = [(0.1, 0.75, 0.9, 1), (1, 0.55, 0.1, 1), (0.3, 0.8, 0.3, 1), (0.8, 0.4, 0.9, 1)]
_LINE_STRIP = 4


def encode_clock(seconds: float) -> bytes:
    writer = CdrWriter()
    writer.time(seconds)
    return bytes(writer)


def encode_image(seconds: float, frame: str, rgb: NDArray[np.uint8]) -> bytes:
    height, width, _ = rgb.shape
    writer = CdrWriter()
    writer.header(seconds, frame)
    writer.uint32(height)
    writer.uint32(width)
    writer.string("rgb8")
    writer.raw(b"\0")  # is_bigendian
    writer.uint32(3 * width)
    writer.uint32(rgb.size)
    writer.raw(rgb.tobytes())
    return bytes(writer)


def encode_camera_info(seconds: float, frame: str, width: int, height: int, intrinsics: Array) -> bytes:
    """A pinhole camera with the (3, 3) matrix K."""
    writer = CdrWriter()
    writer.header(seconds, frame)
    writer.uint32(height)
    writer.uint32(width)
    writer.string("plumb_bob")
    writer.float64_sequence(np.zeros(5))
    writer.float64s(intrinsics)
    writer.float64s(np.eye(3))
    writer.float64s(intrinsics @ np.eye(3, 4))
    writer.raw(bytes(6 * 4 + 1), 4)  # No binning, and the whole image as the region of interest.
    return bytes(writer)


def encode_paths(frame: str, paths: Mapping[str, Array]) -> bytes:
    """A `MarkerArray` with a line through each (T, 3) series of points."""
    writer = CdrWriter()
    writer.uint32(len(paths))
    for place, (name, points) in enumerate(paths.items()):
        shown = points[:: math.ceil(len(points) / _MAX_PATH_POINTS)]
        writer.header(0, frame)
        writer.string(name)
        writer.raw(struct.pack("<3i", 0, _LINE_STRIP, 0), 4)  # id, type, action
        writer.float64s((0, 0, 0, 0, 0, 0, 1, 0.005, 0, 0))  # pose, scale
        writer.raw(struct.pack("<4f8x?", *_PATH_COLOURS[place % len(_PATH_COLOURS)], False), 4)  # and lifetime, locked
        writer.uint32(len(shown))
        writer.float64s(shown)
        _write_unused_marker_fields(writer)
    return bytes(writer)


def _write_unused_marker_fields(writer: CdrWriter) -> None:
    writer.uint32(0)  # colors
    writer.string("")  # texture_resource
    writer.header(0, "")  # texture
    writer.string("")
    writer.uint32(0)
    writer.uint32(0)  # uv_coordinates
    for _ in ("text", "mesh_resource", "mesh_file.filename"):
        writer.string("")
    writer.uint32(0)  # mesh_file.data
    writer.raw(b"\0")  # mesh_use_embedded_materials


def encode_diagnostics(name: str, message: str, values: Mapping[str, str]) -> bytes:
    """A `DiagnosticArray` with one status, at level OK."""
    writer = CdrWriter()
    writer.header(0, "")
    writer.uint32(1)
    writer.raw(b"\0")
    for text in (name, message, ""):
        writer.string(text)
    writer.uint32(len(values))
    for key, value in values.items():
        writer.string(key)
        writer.string(value)
    return bytes(writer)
