"""Keeping a camera that places itself inside a room's walls."""

import numpy as np

from reenact.data import Array
from reenact.progress import say
from reenact.render.describe.rays import Obstacles
from reenact.render.description import View

# Shares of the way to a wall, and of the camera's own distance.
_INSIDE, _NEAREST = 0.92, 0.3


class IndoorCamera:
    """It comes in front of the wall that is behind it, and its lens is as much wider as the first frame needs."""

    def __init__(self, name: str, walls: Obstacles) -> None:
        self._name, self._walls, self._has_warned = name, walls, False
        self._share: float | None = None

    def view(self, free: View, subject: Array) -> View:
        """`free` is the view with no room round it."""
        pose = free.world_from_camera.copy()
        distance = float((pose[:3, 3] - (subject.min(axis=0) + subject.max(axis=0)) / 2) @ pose[:3, 2])
        aim = pose[:3, 3] - distance * pose[:3, 2]
        # From a little way out, since the robot may stand at or in the furniture.
        room = self._walls.free_distance(aim + _NEAREST * distance * pose[:3, 2], pose[:3, 2], distance)
        share = min(1.0, _NEAREST + _INSIDE * room / max(distance, 1e-6) - 0.02)
        self._share = self._share or share
        if share < 0.85 * self._share and not self._has_warned:
            say(f"Warning: the room is in the way of the camera {self._name}, which comes too near to show all.")
            self._has_warned = True
        pose[:3, 3] = aim + min(share, self._share) * distance * pose[:3, 2]
        fovy = 2 * np.degrees(np.arctan(np.tan(np.radians(free.fovy) / 2) / self._share))
        return free if min(share, self._share) == 1 else View(world_from_camera=pose, fovy=float(fovy))
