"""A camera that stands still, as near as holds all that it has been shown."""

import numpy as np

from reenact.data import Array
from reenact.render.description import View

# Shares of the picture's half height and width: what a known episode fills, and what nothing may pass.
_FILLED, _LIMIT = 0.88, 0.98


class FittedCamera:
    """It keeps the direction of `view`, and stays there until it is told to `hold` something."""

    def __init__(self, view: View, aspect: float) -> None:
        self._fovy, self._pose = view.fovy, view.world_from_camera.copy()
        self._slopes = np.tan(np.radians(view.fovy) / 2) * np.array([aspect, 1])
        self._sides = np.full((2, 2), -np.inf)

    def hold(self, points: Array) -> None:
        """Each side of the view is a plane through the eye, and is pushed out until all points are inside it."""
        axes, slopes = self._pose[:3, :3], _FILLED * self._slopes
        local = points @ axes
        self._sides = np.maximum(
            self._sides, [(sign * local[:, :2] + slopes * local[:, 2:]).max(axis=0) for sign in (1, -1)]
        )
        high, low = self._sides
        self._pose[:3, 3] = axes @ np.append((high - low) / 2, ((high + low) / 2 / slopes).max())

    def view(self, points: Array) -> View:
        """It backs away if one of `points` would be cropped, and does not come near again."""
        local = (points - self._pose[:3, 3]) @ self._pose[:3, :3]
        self._pose[:3, 3] += self._pose[:3, 2] * (local[:, 2:] + np.abs(local[:, :2]) / (_LIMIT * self._slopes)).max(
            initial=0
        )
        return View(world_from_camera=self._pose.copy(), fovy=self._fovy)
