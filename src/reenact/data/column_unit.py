"""The unit of one column of joint values, as far as its dataset tells it."""

import math
from dataclasses import dataclass
from typing import Literal

from reenact.data.units import Array

type UnitKind = Literal["unknown", "rad", "deg", "m", "opening"]
RAD_PER_DEG = math.pi / 180


@dataclass(frozen=True)
class ColumnUnit:
    """`scale × column + offset` is a value of this `kind`.

    An `opening` runs from 0 (closed) to 1. `deg` holds only if the column turns out to be a hinge's, since it is
    stated for a whole file. An `unknown` column is in the unit of its joint, or is a gripper's width or opening.
    """

    kind: UnitKind = "unknown"
    scale: float = 1.0
    offset: float = 0.0
    extent: tuple[float, ...] = ()
    """The range of a gripper's converted values over many episodes, so that all episodes are scaled alike."""
    bounds: tuple[float, ...] = ()
    """The least and greatest value of the column itself, if the real motor's driver clips to them."""

    def of(self, column: Array) -> Array:
        return column if (self.scale, self.offset) == (1, 0) else self.scale * column + self.offset


DEGREES = ColumnUnit("deg")
