"""From the pad, the keys and `cmd_vel` to one velocity command."""

import math
from collections.abc import Hashable

from reenact.viewer.snapshot import Velocity

STILL: Velocity = (0.0, 0.0, 0.0)
RIM = 0.7
"""The share of the radius from which the pad adds yaw."""
SILENCE_SECONDS = 0.5
"""A browser or a `cmd_vel` publisher that says nothing for so long is taken as lost."""


def pad_velocity(right: float, up: float) -> Velocity:
    """For a knob's offset in radii, as shares of the top speeds. Yaw grows from 0 at the rim zone and the diagonals."""
    radius = math.hypot(right, up)
    if not 0 < radius < math.inf:
        return STILL
    right, up = right / max(radius, 1), up / max(radius, 1)
    near_rim = max(0.0, (min(radius, 1) - RIM) / (1 - RIM))
    sideways = max(0.0, abs(right) - abs(up)) / min(radius, 1)
    return up, -right, -math.copysign(near_rim * sideways, right)


class VelocityInput:
    """The scripted command holds until `cmd_vel` speaks, and either until a hand takes over. None comes back."""

    def __init__(self, scripted: Velocity, max_speed: float, max_yaw_rate: float) -> None:
        self._scripted, self._speed, self._yaw_rate = scripted, max_speed, max_yaw_rate
        self.reset()

    def reset(self) -> None:
        self.owner = "script"
        self._held: dict[Hashable, tuple[float, Velocity]] = {}

    def hold(self, browser: Hashable, shares: Velocity | None, now: float) -> None:
        """None when that browser lets go, or is gone."""
        if shares is None:
            self._held.pop(browser, None)
            return
        if self.owner != "manual":
            self.owner, self._held = "manual", {}
        forward, left, yaw = shares
        self._held[browser] = now, self._limited((forward * self._speed, left * self._speed, yaw * self._yaw_rate))

    def twist(self, velocity: Velocity, now: float) -> None:
        if self.owner != "manual":
            self.owner, self._held = "cmd_vel", {"cmd_vel": (now, self._limited(velocity))}

    def velocity(self, now: float) -> Velocity:
        """Of several browsers, the first that took hold steers."""
        if self.owner == "script":
            return self._scripted
        return next((held for heard, held in list(self._held.values()) if now - heard < SILENCE_SECONDS), STILL)

    def _limited(self, velocity: Velocity) -> Velocity:
        if not all(map(math.isfinite, velocity)):
            return STILL
        forward, left, yaw = velocity
        over = max(1.0, math.hypot(forward, left) / self._speed)
        return forward / over, left / over, min(max(yaw, -self._yaw_rate), self._yaw_rate)
