"""The array type, and the rates of a simulation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]

CONTROL_HZ = 50
"""The rate at which references are made, and at which the policies were trained."""
GRAVITY = 9.81


@dataclass(frozen=True, slots=True)
class Rates:
    """The physics and control rates of an episode, which a trace's header stores."""

    physics_hz: int = 200
    control_hz: int = CONTROL_HZ
    """Reference frames per second."""

    def __post_init__(self) -> None:
        if not 0 < self.control_hz <= self.physics_hz or self.physics_hz % self.control_hz:
            raise ValueError("the physics rate must be a multiple of the control rate")

    @property
    def steps_per_frame(self) -> int:
        return self.physics_hz // self.control_hz


DEFAULT_RATES = Rates()
