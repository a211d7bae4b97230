"""A stationary camera, placed as close as possible while keeping given points in view."""

import numpy as np

from reenact.data import Array
from reenact.render.description import View

# Fractions of the picture's half size: what a known episode fills, and what no point may exceed.
_FILLED, _LIMIT = 0.88, 0.98


class FittedCamera:
    """Keeps the direction of `view`, and its position until `hold` is called."""

    def __init__(self, view: View, aspect: float) -> None:
        self._fovy, self._pose = view.fovy, view.world_from_camera.copy()
        self._slopes = np.tan(np.radians(view.fovy) / 2) * np.array([aspect, 1])
        self._sides = np.full((2, 2), -np.inf)

    def hold(self, points: Array) -> None:
        """Move the camera so that `points` (N, 3) are in view too, by pushing out each side plane of the frustum."""
        axes, slopes = self._pose[:3, :3], _FILLED * self._slopes
        local = points @ axes
        self._sides = np.maximum(
            self._sides, [(sign * local[:, :2] + slopes * local[:, 2:]).max(axis=0) for sign in (1, -1)]
        )
        high, low = self._sides
        self._pose[:3, 3] = axes @ np.append((high - low) / 2, ((high + low) / 2 / slopes).max())

    def view(self, points: Array) -> View:
        """Return the view, first backing away for good if one of `points` would be cropped."""
        local = (points - self._pose[:3, 3]) @ self._pose[:3, :3]
        self._pose[:3, 3] += self._pose[:3, 2] * (local[:, 2:] + np.abs(local[:, :2]) / (_LIMIT * self._slopes)).max(
            initial=0
        )
        return View(world_from_camera=self._pose.copy(), fovy=self._fovy)
