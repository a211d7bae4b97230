"""A scene's lighting: its own lights, or three large studio panels around the subject plus ambient light."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from reenact.assets.blobs import locate
from reenact.data import Array
from reenact.render.describe.rays import Obstacles
from reenact.render.description import Light, Sky, View
from reenact.scenes.hdri import read_hdri
from reenact.scenes.look import Look

AMBIENT = (0.30, 0.325, 0.37)
FLOOR_COLOUR = (0.24, 0.255, 0.285)
"""Linear RGB."""
FLOOR_HALF_SIDE = 500.0

# Azimuth from the camera and elevation in degrees, distance and side in units of the subject's size, and radiance.
_PANELS = {
    "key": (-48, 46, 2.3, 1.2, (15.0, 13.7, 12.0)),
    "fill": (62, 32, 2.4, 1.6, (1.7, 1.9, 2.3)),
    "rim": (155, 52, 2.1, 0.9, (9.0, 9.3, 10.0)),
}
# A scene's own floor and walls reflect much more light than the studio's dark floor.
_ROOM_GAIN = 0.55
# Reflected light washes out shadows, so in a room the panels are smaller, which sharpens them.
_ROOM_SIDE = 0.45
_LUMINOUS_CEILING = {"lab": (0.98, 1.0, 1.04), "studio": (0.7, 0.705, 0.72)}
_SMALLEST = 0.3  # metres
_SLACK = 0.3  # of the subject's size
_INSIDE, _INDOORS_DEG = 0.85, 64  # of the way to a wall; the elevation of a panel under a ceiling


class LightRig:
    """Three panels placed for the first frame. They move only when the subject walks off, so shadows stay steady."""

    def __init__(self, subject: Array, views: Sequence[View], walls: Obstacles, *, on_studio_floor: bool) -> None:
        self._gain, self._side = (1.0, 1.0) if on_studio_floor else (_ROOM_GAIN / _ROOM_SIDE**2, _ROOM_SIDE)
        right = views[0].world_from_camera[:3, 0] if views else (0.0, 1.0)
        self._heading = np.arctan2(right[1], right[0]) - np.pi / 2
        self._size = max(float(np.linalg.norm(np.ptp(subject, axis=0))), _SMALLEST)
        self._centre = _middle(subject)
        self._eyes = np.array([view.world_from_camera[:3, 3] - self._centre for view in views]).reshape(-1, 3)
        self._panels = {}
        for name, (azimuth, elevation, distance, _, _) in _PANELS.items():
            axes = looking_from(self._heading + np.radians(azimuth), np.radians(elevation))
            # A panel that would stand between a camera and the subject moves back, and grows to give the same light.
            scale = float(np.max(1.1 * self._eyes @ axes[:, 2] / distance, initial=self._size))
            if walls.free_distance(self._centre, axes[:, 2], distance * scale / _INSIDE) < math.inf:
                # Move the panel inside the walls and raise it out of view.
                axes = looking_from(self._heading + np.radians(azimuth), np.radians(_INDOORS_DEG))
                scale = min(scale, _INSIDE * walls.free_distance(self._centre, axes[:, 2]) / distance)
            self._panels[name] = axes, scale

    def lights(self, subject: Array) -> tuple[Light, ...]:
        offset = _middle(subject) - self._centre
        self._centre += offset * max(0, 1 - _SLACK * self._size / max(float(np.linalg.norm(offset)), 1e-9))
        lights = []
        for name, (_, _, distance, side, radiance) in _PANELS.items():
            pose = np.eye(4)
            pose[:3, :3], scale = self._panels[name]
            pose[:3, 3] = self._centre + distance * scale * pose[:3, 2]
            glow = (self._gain * radiance[0], self._gain * radiance[1], self._gain * radiance[2])
            lights.append(Light(name=name, world_from_light=pose, side=self._side * side * scale, radiance=glow))
        return tuple(lights)


def own_lights(look: Look) -> tuple[Light, ...]:
    lights = []
    for name, light in look.lights.items():
        pose, distance = aimed(light.position, light.look_at), math.dist(light.position, light.look_at)
        red, green, blue = light.intensity / form_factor(light.size, distance) * np.array(light.colour)
        lights.append(Light(name=name, world_from_light=pose, side=light.size, radiance=(red, green, blue)))
    return tuple(light for light in lights if any(light.radiance))


def form_factor(side: float, distance: float) -> float:
    """Return the form factor from a surface point to a parallel square `distance` straight above it."""
    half = side / 2 / math.hypot(side / 2, distance)
    return 4 / math.pi * half * math.atan(half)


def sky_of(look: Look, folders: Sequence[Path]) -> Sky:
    if not look.hdri and look.backdrop and not look.backdrop_mjcf:
        return Sky(gain=look.ambient, colour=_LUMINOUS_CEILING[look.backdrop.file])
    if not look.hdri:
        return Sky(gain=look.ambient)
    file, turn = locate(look.hdri.file, folders), math.radians(look.hdri.yaw_deg)
    return Sky(gain=look.hdri.intensity, panorama=read_hdri(file), file=file, turn=turn)


def aimed(position: ArrayLike, look_at: ArrayLike) -> Array:
    """Return the pose (4, 4) of a camera or light at `position` that faces `look_at`, with no roll."""
    pose, (x, y, z) = np.eye(4), np.subtract(position, look_at)
    pose[:3, :3] = looking_from(math.atan2(y, x) if x or y else math.pi, math.atan2(z, math.hypot(x, y)))
    pose[:3, 3] = position
    return pose


def looking_from(azimuth: float, elevation: float) -> Array:
    """Return the rotation (3, 3) of a camera or light in this direction (radians) from its target, with no roll."""
    back = np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    return np.column_stack([right, np.cross(back, right), back])


def _middle(points: Array) -> Array:
    return (points.min(axis=0) + points.max(axis=0)) / 2
