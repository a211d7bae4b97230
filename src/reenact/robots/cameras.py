"""Cameras as robot and scene files describe them."""

import re
from typing import Annotated

import msgspec
import mujoco
import numpy as np

from reenact.config import Config
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import to_matrix

type Vector = tuple[float, float, float]

_PIXEL_M = 4e-6
"""The pixel size. MuJoCo requires a sensor size, but the image does not depend on it."""


class Intrinsics(Config, frozen=True):
    """A pinhole camera in pixels, as OpenCV and ROS have it: the centre of the first pixel is at (0, 0)."""

    width: Annotated[int, msgspec.Meta(ge=2, le=100_000)]
    height: Annotated[int, msgspec.Meta(ge=2, le=100_000)]
    fx: Annotated[float, msgspec.Meta(ge=1, le=1e6)]
    fy: Annotated[float, msgspec.Meta(ge=1, le=1e6)]
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (0 <= self.cx <= self.width and 0 <= self.cy <= self.height):
            raise ValueError("`cx` and `cy` are in pixels, and must lie within `width` and `height`")

    @property
    def to_middle(self) -> tuple[float, float]:
        """The offset in pixels from the principal point to the image centre, to the right and down."""
        return (self.width - 1) / 2 - self.cx, (self.height - 1) / 2 - self.cy

    @classmethod
    def of(cls, model: mujoco.MjModel, camera: int) -> "Intrinsics | None":
        """Return the intrinsics of a model's camera, or None if it has none."""
        if not model.cam_sensorsize[camera].all():
            return None
        size = model.cam_resolution[camera]
        focal, middle = (model.cam_intrinsic[camera].reshape(2, 2) * size / model.cam_sensorsize[camera]).astype(float)
        return cls(*size.tolist(), *focal.tolist(), *((size - 1) / 2 - middle).clip(0, size).tolist())


class CameraConfig(Config, frozen=True):
    """A camera that is fixed at a pose in the frame of `body`, or that follows a body from a distance."""

    body: str = "world"
    position: Vector | None = None
    look_at: Vector | None = None
    quaternion: tuple[float, float, float, float] | None = None
    """Replaces `look_at`: the orientation (wxyz) of the optical frame, which has +Z ahead and +Y down."""
    intrinsics: Intrinsics | None = None
    """Replaces `fovy_deg`."""
    follow: str | None = None
    """The body to follow, or `robot` for the robot's base."""
    fit: bool = False
    """Zoom to fit the robot. For a fixed-base robot, the camera stays at `position` or at the angles below."""
    distance: float = 3.0
    azimuth_deg: float = 0.0
    """Anticlockwise about Z, from the direction in which the body faces at the start."""
    elevation_deg: float = 15.0
    fovy_deg: float = 45.0

    def __post_init__(self) -> None:
        is_fixed = self.position is not None if self.fit else self.follow is None
        is_aimed = any(self.quaternion) if self.quaternion else self.look_at not in (None, self.position)
        if is_fixed and (self.position is None or not is_aimed):
            raise ValueError(
                "a camera needs `follow`, `fit` alone, or a `position` with a different point to `look_at` or a "
                "`quaternion`"
            )
        if self.quaternion and self.look_at:
            raise ValueError("give a camera either `look_at` or `quaternion`")
        if (self.quaternion or self.intrinsics) and (self.fit or self.follow):
            raise ValueError("a camera with a `quaternion` or `intrinsics` is fixed, and cannot `fit` or `follow`")
        if self.fit and self.position and self.body != "world":
            raise ValueError("a camera on a `body` moves with it, and cannot `fit`")
        if not (0 < self.fovy_deg < 180 and self.distance > 0):
            raise ValueError("fovy_deg must lie between 0 and 180, and distance above 0")

    @property
    def axes(self) -> Array:
        """(3, 3) the axes of a fixed camera in its body's frame. The columns point right, up and backwards."""
        if self.quaternion:
            return to_matrix(np.divide(self.quaternion, np.linalg.norm(self.quaternion))) * (1, -1, -1)
        backward = np.subtract(self.position or (), self.look_at or ())
        right = np.cross((0, 0, 1), backward) if backward[:2].any() else np.array([0.0, -1.0, 0.0])
        axes = np.column_stack([right, np.cross(backward, right), backward])
        return np.asarray(axes / np.linalg.norm(axes, axis=0))


def check_camera_name(name: str, where: str) -> None:
    # The name becomes a file name and part of a topic.
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise InputError(f"{where}: the camera name {name!r} must be a letter, then letters, digits or underscores.")


def find_body(spec: mujoco.MjSpec, name: str, where: str) -> mujoco.MjsBody:
    if (body := spec.body(name)) is None:
        raise UnknownNameError("body", name, (body.name for body in spec.bodies if body.name), where=where)
    return body


def add_fixed_camera(spec: mujoco.MjSpec, name: str, camera: CameraConfig, where: str) -> None:
    """Add a fixed camera, replacing any camera of the same name."""
    check_camera_name(name, where)
    if old := spec.camera(name):
        spec.delete(old)
    body, axes = find_body(spec, camera.body, where), camera.axes.T[:2].ravel()
    added = body.add_camera(name=name, pos=camera.position, xyaxes=axes, fovy=camera.fovy_deg)
    if lens := camera.intrinsics:
        added.resolution, added.sensor_size = (lens.width, lens.height), (lens.width * _PIXEL_M, lens.height * _PIXEL_M)
        added.focal_pixel, added.principal_pixel = (lens.fx, lens.fy), lens.to_middle
