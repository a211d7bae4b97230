"""Keeping an automatically placed camera inside a room's walls."""

import numpy as np

from reenact.data import Array
from reenact.progress import say
from reenact.render.describe.rays import Obstacles
from reenact.render.description import View

# Fractions of the distance to a wall, and of the camera's unobstructed distance.
_INSIDE, _NEAREST = 0.92, 0.3


class IndoorCamera:
    """Moves a camera in front of the wall behind it, and widens its lens as much as the first frame needs."""

    def __init__(self, name: str, walls: Obstacles) -> None:
        self._name, self._walls, self._has_warned = name, walls, False
        self._share: float | None = None

    def view(self, free: View, subject: Array) -> View:
        """Return the view inside the room. `free` is the view that the camera would have without walls."""
        pose = free.world_from_camera.copy()
        distance = float((pose[:3, 3] - (subject.min(axis=0) + subject.max(axis=0)) / 2) @ pose[:3, 2])
        aim = pose[:3, 3] - distance * pose[:3, 2]
        # The ray starts some way from the subject, since the robot may stand at or in the furniture.
        room = self._walls.free_distance(aim + _NEAREST * distance * pose[:3, 2], pose[:3, 2], distance)
        share = min(1.0, _NEAREST + _INSIDE * room / max(distance, 1e-6) - 0.02)
        self._share = self._share or share
        if share < 0.85 * self._share and not self._has_warned:
            say(f"Warning: the room's walls force the camera {self._name} too close to show the whole subject.")
            self._has_warned = True
        pose[:3, 3] = aim + min(share, self._share) * distance * pose[:3, 2]
        fovy = 2 * np.degrees(np.arctan(np.tan(np.radians(free.fovy) / 2) / self._share))
        return free if min(share, self._share) == 1 else View(world_from_camera=pose, fovy=float(fovy))
