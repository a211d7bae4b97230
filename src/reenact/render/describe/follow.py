"""A camera that follows a body as an operator would: smoothly, knowing only the past."""

import numpy as np

from reenact.data import Array
from reenact.render.describe.lights import looking_from
from reenact.render.description import View
from reenact.robots.cameras import CameraConfig

# Lag in seconds of the aim point along X, Y and Z, then of the distance.
_LAG = np.array([0.35, 0.35, 0.9, 0.7])
# Fractions of the picture's half size: the soft and the hard bound on the subject.
_COMFORT, _LIMIT = 0.84, 0.98


class FollowCamera:
    def __init__(self, config: CameraConfig, aspect: float, turn_deg_per_s: float = 0.0) -> None:
        self._config, self._turn = config, np.radians(turn_deg_per_s)
        self._slopes = np.tan(np.radians(config.fovy_deg) / 2) * np.array([aspect, 1])
        self.forget()

    def forget(self, azimuth: float | None = None) -> None:
        self._start = azimuth
        self._time: float | None = None
        self._azimuth, self._axes, self._nearest = 0.0, np.eye(3), 0.0
        self._place, self._rate = np.zeros(4), np.zeros(4)

    def view(self, time: float, points: Array, world_from_body: Array) -> View:
        """Return a view of all `points` (N, 3), from the minimum distance unless more is needed to contain them."""
        if self._time is None:
            self._azimuth = self._first_azimuth(world_from_body) if self._start is None else self._start
        else:
            self._azimuth += self._turn * (time - self._time)
        self._axes = looking_from(self._azimuth, np.radians(self._config.elevation_deg))
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        aim = centre if self._time is None else self._place[:3]
        needed = self._distance_to_fit(points - aim, _COMFORT)
        if self._time is None:
            self._nearest = needed if self._config.fit else self._config.distance
        goal = np.append(centre, max(self._nearest, needed))
        if self._time is None:
            self._place = goal
        else:
            self._approach(goal, time - self._time)
        self._time = time
        self._place[3] = max(self._place[3], self._distance_to_fit(points - self._place[:3], _LIMIT))
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self._axes, self._place[:3] + self._place[3] * self._axes[:, 2]
        return View(world_from_camera=pose, fovy=self._config.fovy_deg)

    def _first_azimuth(self, world_from_body: Array) -> float:
        # From both the forward and the left axis, so that a robot that starts on its face has a heading too.
        (xx, xy), (yx, yy) = world_from_body[:2, :2]
        return float(np.arctan2(yx - xy, xx + yy) + np.radians(self._config.azimuth_deg))

    def _distance_to_fit(self, offsets: Array, share: float) -> float:
        local = offsets @ self._axes
        return float((local[:, 2:] + np.abs(local[:, :2]) / (share * self._slopes)).max())

    def _approach(self, goal: Array, seconds: float) -> None:
        """Advance a critically damped spring in closed form, which is stable for any time step."""
        omega = 2 / _LAG
        offset, decay = self._place - goal, np.exp(-omega * seconds)
        drift = (self._rate + omega * offset) * seconds
        self._place, self._rate = goal + (offset + drift) * decay, (self._rate - omega * drift) * decay
