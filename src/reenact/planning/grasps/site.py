"""One hold's problem, in the object's frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import angle_deg, lengths
from reenact.kinematics.motion import Motion
from reenact.planning.grasps.hand import GraspingHand, Nearest
from reenact.planning.grasps.shape import Shape

_METRES_PER_DEG = 3e-4


@dataclass(frozen=True)
class Site:
    hand: GraspingHand
    shape: Shape
    planes: Array
    """(K, 4) the table plane where the object is on or near the table. The first is at the start of the hold."""
    ups: Array
    """(U, 3) the up direction in a few frames of the hold."""
    person: Array
    """(P, ·) the person's grasp as the hand's `q`, in a few frames early in the hold."""
    other_pads: Array
    """(F, 3) the fingertips of another hand that holds the object throughout, against which this one can press."""
    has_arm: bool
    """Whether an arm behind the hand must clear the table too."""

    def nearest(self, motion: Motion, within: float) -> Nearest:
        return self.hand.nearest(motion, self.shape, self.planes, within)

    @cached_property
    def persons_pads(self) -> Array:
        """(F, 3) the pads' mean positions in the person's grasp."""
        return np.asarray(self.hand.pads_in(self.person)[0].mean(axis=0))

    def distance_from_person(self, q: Array) -> Array:
        """Return (N,): the pads' mean distance from the person's, plus 3 mm per 10° of wrist rotation."""
        turn = angle_deg(q[:, 3:7], self.person[len(self.person) // 2, 3:7])
        return np.asarray(lengths(self.hand.pads_in(q)[0] - self.persons_pads).mean(axis=1) + _METRES_PER_DEG * turn)
