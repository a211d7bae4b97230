"""From the pad, the keys and `cmd_vel` to one velocity command."""

import math
from collections.abc import Hashable

from reenact.viewer.snapshot import Velocity

STILL: Velocity = (0.0, 0.0, 0.0)
RIM = 0.7
"""The share of the radius from which the pad adds yaw."""
SILENCE_SECONDS = 0.5
"""A browser or `cmd_vel` publisher that is silent for this long is treated as disconnected."""


def pad_velocity(right: float, up: float) -> Velocity:
    """Map the knob's offset, in pad radii, to fractions of the top forward, left and yaw speeds.

    Yaw is added only near the rim, and only where the offset is more sideways than forward.
    """
    radius = math.hypot(right, up)
    if not 0 < radius < math.inf:
        return STILL
    right, up = right / max(radius, 1), up / max(radius, 1)
    near_rim = max(0.0, (min(radius, 1) - RIM) / (1 - RIM))
    sideways = max(0.0, abs(right) - abs(up)) / min(radius, 1)
    return up, -right, -math.copysign(near_rim * sideways, right)


class VelocityInput:
    """Selects the velocity command: `cmd_vel` permanently overrides the script, and manual input overrides both."""

    def __init__(self, scripted: Velocity, max_speed: float, max_yaw_rate: float) -> None:
        self._scripted, self._speed, self._yaw_rate = scripted, max_speed, max_yaw_rate
        self.reset()

    def reset(self) -> None:
        self.owner = "script"
        self._held: dict[Hashable, tuple[float, Velocity]] = {}

    def hold(self, browser: Hashable, shares: Velocity | None, now: float) -> None:
        """Set a browser's input as fractions of the top speeds, or None when it lets go or disconnects."""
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
        """Return the current command. Of several browsers, the one that began steering first wins."""
        if self.owner == "script":
            return self._scripted
        return next((held for heard, held in list(self._held.values()) if now - heard < SILENCE_SECONDS), STILL)

    def _limited(self, velocity: Velocity) -> Velocity:
        if not all(map(math.isfinite, velocity)):
            return STILL
        forward, left, yaw = velocity
        over = max(1.0, math.hypot(forward, left) / self._speed)
        return forward / over, left / over, min(max(yaw, -self._yaw_rate), self._yaw_rate)
