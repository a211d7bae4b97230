"""Cameras as robot and scene files describe them."""

import re

import mujoco
import numpy as np

from reenact.config import Config
from reenact.errors import InputError, UnknownNameError

type Vector = tuple[float, float, float]


class CameraConfig(Config, frozen=True):
    """Fixed to `body` and aimed at `look_at`, both in that body's frame; or following a body from a distance."""

    body: str = "world"
    position: Vector | None = None
    look_at: Vector | None = None
    follow: str | None = None
    """A body, or `robot` for the robot's base."""
    fit: bool = False
    """Come as near as holds the robot. For a bolted one, stand still: at `position`, or at the angles below."""
    distance: float = 3.0
    azimuth_deg: float = 0.0
    """Anticlockwise about Z, from the direction in which the body faces at the start."""
    elevation_deg: float = 15.0
    fovy_deg: float = 45.0

    def __post_init__(self) -> None:
        is_fixed = self.position is not None if self.fit else self.follow is None
        if is_fixed and (self.position is None or self.look_at in (None, self.position)):
            raise ValueError("a camera needs `follow`, `fit` alone, or a `position` and a different point to `look_at`")
        if self.fit and self.position and self.body != "world":
            raise ValueError("a camera on a `body` moves with it, and cannot `fit`")
        if not (0 < self.fovy_deg < 180 and self.distance > 0):
            raise ValueError("fovy_deg must lie between 0 and 180, and distance above 0")


def check_camera_name(name: str, where: str) -> None:
    # The name becomes a file name and part of a topic.
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise InputError(f"{where}: the camera name {name!r} must be a letter, then letters, digits or underscores.")


def find_body(spec: mujoco.MjSpec, name: str, where: str) -> mujoco.MjsBody:
    if (body := spec.body(name)) is None:
        raise UnknownNameError("body", name, (body.name for body in spec.bodies if body.name), where=where)
    return body


def add_fixed_camera(spec: mujoco.MjSpec, name: str, camera: CameraConfig, where: str) -> None:
    check_camera_name(name, where)
    backward = np.subtract(camera.position or (), camera.look_at or ())
    right = np.cross((0, 0, 1), backward) if backward[:2].any() else np.array([0.0, -1.0, 0.0])
    axes = [*right, *np.cross(backward, right)]
    find_body(spec, camera.body, where).add_camera(name=name, pos=camera.position, xyaxes=axes, fovy=camera.fovy_deg)
