"""Standard messages that are sent now and then, made by `rosbags`: pictures, paths, transforms and diagnostics."""

import itertools
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.wire.cdr import nanoseconds
from reenact.wire.topics import Topic

_MAX_PATH_POINTS = 5000
_PATH_COLOURS = [(0.1, 0.75, 0.9, 1), (1, 0.55, 0.1, 1), (0.3, 0.8, 0.3, 1), (0.8, 0.4, 0.9, 1)]
_LINE_STRIP = 4


@cache
def jazzy_types() -> Any:
    """Return the type store of ROS 2 Jazzy. It is loaded on first use, as that takes 0.2 s."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)


@cache
def definition_of(message_type: str) -> str:
    """Return a type's definition in rosbag2's `ros2msg` form, so that a trace carries its own definitions."""
    return str(jazzy_types().generate_msgdef(message_type, ros_version=2)[0])


def open_channel(topic: Topic, context: Any, **metadata: str) -> Any:
    """Open a channel of Foxglove's SDK, for an MCAP file or a server."""
    import foxglove

    schema = foxglove.Schema(name=topic.type, encoding="ros2msg", data=definition_of(topic.type).encode())
    return foxglove.Channel(f"/{topic.name}", schema=schema, message_encoding="cdr", context=context, metadata=metadata)


def encode_image(seconds: float, frame: str, rgb: NDArray[np.uint8]) -> bytes:
    """Encode an `Image` from RGB pixels (height, width, 3)."""
    size = {"height": rgb.shape[0], "width": rgb.shape[1], "step": 3 * rgb.shape[1]}
    return _encode("sensor_msgs/msg/Image", header=_header(seconds, frame), encoding="rgb8", data=rgb.ravel(), **size)


def encode_camera_info(seconds: float, frame: str, width: int, height: int, intrinsics: Array) -> bytes:
    """Encode the `CameraInfo` of a pinhole camera with the (3, 3) matrix K."""
    lens = {"distortion_model": "plumb_bob", "d": np.zeros(5), "k": intrinsics.ravel(), "r": np.eye(3).ravel()}
    lens["p"] = (intrinsics @ np.eye(3, 4)).ravel()
    return _encode("sensor_msgs/msg/CameraInfo", header=_header(seconds, frame), width=width, height=height, **lens)


def encode_transforms(seconds: float, parent: str, poses: Mapping[str, Array]) -> bytes:
    """Encode a `TFMessage` of the named poses (7,) in the frame `parent`."""
    stamped = [
        {"header": _header(seconds, parent), "child_frame_id": child, "transform": (pose[:3], np.roll(pose[3:], -1))}
        for child, pose in poses.items()
    ]
    return _encode("tf2_msgs/msg/TFMessage", transforms=stamped)


def encode_paths(frame: str, paths: Mapping[str, Array]) -> bytes:
    """Encode a `MarkerArray` with a line through each (T, 3) series of points."""
    line = {"header": _header(0, frame), "type": _LINE_STRIP, "pose": ((), (0, 0, 0, 1)), "scale": {"x": 0.005}}
    markers = [
        line | {"ns": name, "color": colour, "points": points[:: math.ceil(len(points) / _MAX_PATH_POINTS)].tolist()}
        for (name, points), colour in zip(paths.items(), itertools.cycle(_PATH_COLOURS))
    ]
    return _encode("visualization_msgs/msg/MarkerArray", markers=markers)


def encode_diagnostics(name: str, message: str, values: Mapping[str, str]) -> bytes:
    """Encode a `DiagnosticArray` with one status, at level OK."""
    status = {"name": name, "message": message, "values": values.items()}
    return _encode("diagnostic_msgs/msg/DiagnosticArray", status=[status])


def _header(seconds: float, frame: str) -> tuple[tuple[int, int], str]:
    return divmod(nanoseconds(seconds), 10**9), frame


def _encode(kind: str, /, **fields: Any) -> bytes:
    return bytes(jazzy_types().serialize_cdr(_message(kind, fields), kind))


def _message(kind: str, given: Any) -> Any:
    """Build a message from fields given by name or in order. Omitted fields are zero or empty."""
    definitions, fields = jazzy_types().fielddefs[kind][1], {}
    given = given if isinstance(given, dict) else dict(zip((name for name, _ in definitions), given, strict=False))
    for name, (node, detail) in definitions:
        if node.name == "BASE":
            fields[name] = given.get(name, "" if detail[0] == "string" else 0)
        elif node.name == "NAME":
            fields[name] = _message(detail, given.get(name, ()))
        elif detail[0][0].name == "NAME":
            fields[name] = [_message(detail[0][1], each) for each in given.get(name, ())]
        else:
            fields[name] = np.asarray(given.get(name, ()), detail[0][1][0])
    return jazzy_types().types[kind](**fields)
