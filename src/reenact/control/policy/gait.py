"""The clock that tells a walking policy which foot to lift."""

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.observation import Robots
from reenact.data import CONTROL_HZ, Array


class GaitClock:
    """The gait phase of N robots. Arrays are (N, 1).

    A policy stumbles if its clock stops in mid-stride, and over many key taps the stumbles carry it off course. With
    `lingers`, a robot whose command ends steps in place for a stride, and stops at the end of a gait cycle.
    """

    def __init__(self, period: float, count: int, *, lingers: bool) -> None:
        self._period, self._lingers = period * CONTROL_HZ, lingers
        self._elapsed, self._walked, self._idle = np.zeros((3, count, 1), int)

    @property
    def stride(self) -> Array:
        """How far through the gait cycle each robot is, from 0 to 1. It is 0 while the robot stands."""
        return self._walked / self._period % 1

    def reset(self, robots: Robots) -> None:
        self._elapsed[robots] = self._walked[robots] = self._idle[robots] = 0

    def take_over(self, other: "GaitClock") -> None:
        """Continue from the phase of `other`, with this clock's period."""
        self._walked[:] = np.round(other._walked * self._period / other._period)
        self._elapsed[:], self._idle[:] = np.round(other._elapsed * self._period / other._period), other._idle

    def tick(self, commanded: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Array, Array]:
        """Advance one tick. Return whether each robot walks, its stride phase, and a phase that never pauses."""
        walking, stride, cycle = commanded, self.stride, self._elapsed / self._period % 1
        if self._lingers:
            self._idle = (self._idle + 1) * ~commanded
            is_settled = (self._idle > self._period) & (stride * self._period < 1)
            walking = commanded | ((self._walked > 0) & ~is_settled)
        self._elapsed, self._walked = self._elapsed + 1, (self._walked + 1) * walking
        return walking, stride, cycle
