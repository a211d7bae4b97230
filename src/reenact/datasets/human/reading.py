"""One hypothesis for the up direction of a person's motion, and the evidence for it."""

from dataclasses import dataclass

import numpy as np

from reenact.datasets.human.posture import MOST, Body, Posture, tilt_deg
from reenact.geometry.rotations import unit

AXES = {sign + name: row * float(f"{sign}1") for name, row in zip("xyz", np.eye(3), strict=True) for sign in ("", "-")}
# The axes that tools use for a world with a floor.
_COMMON = ("y", "z")
# How far from vertical the balance, the soles and the trunk are in people who stand, and in rigs of them.
_BALANCE_DEG, _SOLES_DEG, _TRUNK_DEG = 12, 15, 25
# No one balances at this angle, or bears weight on a sole that is so steep.
_STEEP_DEG = 40
# A body that is rolled further than this lies on its side.
_ON_SIDE_DEG = 60
# Footprints count as level up to this slope, which is also the least tilt that is corrected.
_LEVEL_DEG = 6
# The least tilt that is corrected for a body that takes no steps.
_STILL_TILT_DEG = 10


@dataclass(frozen=True)
class Reading:
    axis: str
    """The axis that is nearest to the posture's `up`."""
    posture: Posture

    @property
    def tilt_deg(self) -> float:
        return tilt_deg(self.posture.up, AXES[self.axis])

    @property
    def is_levelled(self) -> bool:
        return not np.array_equal(self.posture.up, AXES[self.axis])

    @property
    def name(self) -> str:
        return f"{self.tilt_deg:.0f}° from {self.axis.upper()}" if self.is_levelled else self.axis.upper()

    @property
    def is_common(self) -> bool:
        return self.axis in _COMMON and not self.is_levelled

    @property
    def at_zero(self) -> bool:
        return self.posture.has_floor_at_zero

    @property
    def trunk_deg(self) -> float:
        return tilt_deg(self.posture.trunk, self.posture.up)

    @property
    def is_upright(self) -> bool:
        return self.trunk_deg < _TRUNK_DEG

    @property
    def is_on_soles(self) -> bool:
        feet = self.posture.footing
        return feet is not None and feet.share > MOST and tilt_deg(feet.soles, self.posture.up) < _SOLES_DEG

    @property
    def is_over_feet(self) -> bool:
        feet = self.posture.footing
        return feet is not None and feet.share > MOST and tilt_deg(feet.balance, self.posture.up) < _BALANCE_DEG

    @property
    def steps(self) -> bool:
        """Whether the body walks over level ground."""
        feet = self.posture.footing
        if feet is None or feet.ground is None:
            return False
        return feet.share > MOST and tilt_deg(feet.ground, self.posture.up) < _LEVEL_DEG

    @property
    def is_on_legs(self) -> bool:
        """Whether the body balances on extended legs. The soles are ignored, as their angle depends on the rig."""
        return self.is_over_feet and (self.posture.has_extended_legs or self.posture.is_ever_straight)

    @property
    def stands(self) -> bool:
        return self.stands_on_soles or (self.is_on_legs and self.is_upright)

    @property
    def stands_on_soles(self) -> bool:
        """Whether the soles confirm that the body stands. A body that lies straight usually has pointed feet."""
        return self.is_on_soles and self.is_over_feet and self.is_upright

    @property
    def rests(self) -> bool:
        """Whether the body lies, sits, kneels or crawls on a level floor."""
        return self.posture.resting_share > MOST

    @property
    def slides(self) -> bool:
        """Whether the body lies on its front or back on a level floor, and may move over it."""
        is_down = self.posture.resting_share + self.posture.sliding_share > MOST
        is_down |= self.posture.is_low and abs(self.trunk_deg - 90) < _LEVEL_DEG
        return is_down and not self.looks_tilted and self.posture.roll_deg < _ON_SIDE_DEG

    @property
    def leans(self) -> bool:
        """Whether the body could be upright on a floor that is tilted from this direction."""
        return self.looks_tilted and self.trunk_deg < _STEEP_DEG

    @property
    def lies_flat(self) -> bool:
        return self.rests and self.posture.is_flat

    @property
    def is_seated(self) -> bool:
        """Whether the body sits, kneels or squats with its trunk upright."""
        return self.is_upright and (self.rests or self.is_on_soles)

    @property
    def is_possible(self) -> bool:
        """Whether this direction could be up. An upright body needs no floor: it may be on a ladder or in the air."""
        if self.looks_tilted:
            return False
        is_vertical = self.trunk_deg < _SOLES_DEG or self.posture.is_ever_straight
        return self.rests or self.is_on_soles or self.is_over_feet or is_vertical

    @property
    def looks_tilted(self) -> bool:
        """Whether two body parts lean the same way throughout, or the body is on feet that could not support it."""
        feet = self.posture.footing
        if self.is_on_legs:
            return False
        if _SOLES_DEG < self.posture.roll_deg < _ON_SIDE_DEG:
            return True
        if feet is None or feet.share < MOST or self.posture.is_ever_straight:
            return False
        if not self.rests and max(tilt_deg(each, self.posture.up) for each in (feet.balance, feet.soles)) > _STEEP_DEG:
            return True
        if self.is_on_soles or (self.rests and self.trunk_deg < _SOLES_DEG):
            return False
        leaning = [each for each in (feet.balance, self.posture.trunk) if tilt_deg(each, self.posture.up) > _SOLES_DEG]
        return any(tilt_deg(each, feet.soles) < _BALANCE_DEG for each in leaning)


def read_along(body: Body, axis: str) -> Reading:
    """Return the reading with `axis` up, or with a nearby direction that the motion proves to be vertical."""
    return _levelled(body, Reading(axis, body.posture(AXES[axis])))


def _levelled(body: Body, reading: Reading) -> Reading:
    """Tilt the reading to the up direction on which the soles and the balance agree.

    A ramp tilts only the soles, and leaning on something only the balance. A body that pushes on tiptoe tilts both,
    but leaves level footprints.
    """
    feet, up = reading.posture.footing, reading.posture.up
    if feet is None or feet.share < MOST or reading.steps or tilt_deg(feet.soles, feet.balance) > _BALANCE_DEG:
        return reading
    turned = Reading(reading.axis, body.posture(unit(feet.soles + feet.balance)))
    if turned.posture.up @ up < np.abs(turned.posture.up).max():
        return reading
    if turned.steps and turned.posture.footing and turned.posture.footing.ground is not None:
        # Footprints give the tilt more exactly than a pose does.
        turned = Reading(reading.axis, body.posture(turned.posture.footing.ground))
        return turned if turned.tilt_deg > _LEVEL_DEG else reading
    # Without footprints, the trunk must also agree closely. A climber's trunk does not.
    agree = tilt_deg(feet.soles, feet.balance) < _LEVEL_DEG and turned.trunk_deg < _BALANCE_DEG
    is_better = turned.trunk_deg < reading.trunk_deg
    is_tilted = min(tilt_deg(feet.soles, up), tilt_deg(feet.balance, up)) > _STILL_TILT_DEG
    return turned if agree and is_better and is_tilted and turned.stands_on_soles else reading
