"""Velocity commands that keep a walking robot on the reference's path."""

import math

from reenact.data import CONTROL_HZ, Reference, State
from reenact.geometry.rotations import yaw_of

_LOOK_AHEAD = CONTROL_HZ // 2
_GAIN = 1.5
_LIMITS = (0.8, 0.5, 0.8)
# Speed, distance and angle (m/s or rad/s, m, rad) above which the robot starts walking, and below which it stops.
_SET_OFF, _STOP = (0.1, 0.15, 0.3), (0.05, 0.05, 0.1)


class Steering:
    """Closes the loop on position, since a policy's speed differs from its command, especially under load."""

    def __init__(self, reference: Reference) -> None:
        assert reference.root_pose is not None
        self._path = reference.root_pose
        self._walking = False

    def velocity(self, state: State, stride: float) -> tuple[float, float, float]:
        """Return the forward, left and yaw velocity command, which is all zero to stand."""
        x, y, yaw = _planar(state.root_pose.tolist())
        now = _planar(self._path[state.frame].tolist())
        soon = _planar(self._path[min(state.frame + _LOOK_AHEAD, len(self._path) - 1)].tolist())
        error = (now[0] - x, now[1] - y, math.remainder(now[2] - yaw, math.tau))
        change = (soon[0] - now[0], soon[1] - now[1], math.remainder(soon[2] - now[2], math.tau))
        speed = [each * CONTROL_HZ / _LOOK_AHEAD for each in change]

        need = (math.hypot(*speed), math.hypot(*error[:2]), abs(error[2]))
        if not self._walking:
            self._walking = any(value > limit for value, limit in zip(need, _SET_OFF, strict=True))
        elif stride % 0.5 < 1 / CONTROL_HZ:  # It stops only with both feet down.
            self._walking = any(value > limit for value, limit in zip(need, _STOP, strict=True))
        if not self._walking:
            return 0.0, 0.0, 0.0
        east, north, turn = (ahead + _GAIN * off for ahead, off in zip(speed, error, strict=True))
        forward, left = math.cos(yaw) * east + math.sin(yaw) * north, math.cos(yaw) * north - math.sin(yaw) * east
        forward, left, turn = (max(-top, min(top, v)) for v, top in zip((forward, left, turn), _LIMITS, strict=True))
        return forward, left, turn


def _planar(pose: list[float]) -> tuple[float, float, float]:
    return pose[0], pose[1], yaw_of(*pose[3:])
