"""Rehearsing an errand in physics, and changing the grip of the carry that fails."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from reenact.control import Controller
from reenact.data import Array, Reference
from reenact.planning.picks.errand import Errand
from reenact.planning.picks.following import Follower
from reenact.planning.picks.rehearsal import Rehearsal, Rehearser
from reenact.planning.picks.warp import Grip, warped
from reenact.planning.smoothing import ramp
from reenact.retarget.resample import velocity
from reenact.sim import Simulation

_HARMLESS_FRAMES, _HIGHER_M, _MOST_CLEARANCE_M = 3, 0.004, 0.012
_OPENINGS, _JOINING_FRAMES = (1.25, 1.0, 0.8, 0.65), 20
"""The openings are multiples of the opening with which the search began."""

Start = Callable[[Reference], tuple[Simulation, Controller]]
"""Gives a simulation at the first state of a reference."""


class Found(NamedTuple):
    best: Rehearsal
    rehearsals: int
    without_search: bool
    """Whether the first rehearsal, with the grips as given, succeeded."""


@dataclass(frozen=True)
class PickSearch:
    follower: Follower
    errand: Errand
    """In the frame of the follower's robot."""
    grips: tuple[Grip, ...]
    rest: Grip
    hint: Array | None
    """(T, J) a similar solution from which IK starts."""

    def reference(self, moves: Mapping[str, Array], grips: tuple[Grip, ...]) -> tuple[Reference, Errand]:
        errand = warped(self.errand, moves, grips, self.rest)
        return self.follower.reference(errand, self.hint, (*grips, self.rest)[0].clearance_m)

    def run(self, start: Start, moves: Mapping[str, Array], tries: int, random: Generator) -> Found:
        best, count, is_corrected = self._rehearsed(start, moves, self.grips), 1, False
        without_search = best.succeeds
        while not best.succeeds and count < tries:
            # If all carries passed, one of them disturbed another's object, or did not meet the scene's task.
            number = best.passed // 2 if best.passed < 2 * len(self.grips) else int(random.integers(len(self.grips)))
            grip, has_held = best.grips[number], best.passed % 2 == 1
            changed = grip._replace(sag=best.sag) if has_held and not is_corrected else self._mutant(grip, random)
            tried = self._rehearsed(
                start, moves, (*best.grips[:number], changed, *best.grips[number + 1 :]), best, number
            )
            is_corrected = (
                (is_corrected or has_held) and tried.passed <= best.passed and tried.error_m > 0.8 * best.error_m
            )
            best, count = min(tried, best, key=lambda each: each.rank), count + 1
        while best.succeeds and best.scrapes > _HARMLESS_FRAMES and best.grips[0].clearance_m < _MOST_CLEARANCE_M:
            higher = tuple(grip._replace(clearance_m=grip.clearance_m + _HIGHER_M) for grip in best.grips)
            tried, count = self._rehearsed(start, moves, higher), count + 1
            if tried.rank >= best.rank:
                break
            best = tried
        return Found(best, count, without_search)

    def _mutant(self, grip: Grip, random: Generator) -> Grip:
        size = random.choice([0.5, 1.0, 2.0])
        return Grip(
            tilt_deg=grip.tilt_deg + 12 * size * random.normal(),
            turn_deg=grip.turn_deg + 4 * size * random.normal(),
            shift=grip.shift + np.array([0.002, 0.004, 0.007]) * size * random.normal(size=3),
            opening=grip.opening if random.random() < 0.6 else min(1.0, self.rest.opening * random.choice(_OPENINGS)),
            lift_m=grip.lift_m + (0 if self.errand.is_recorded else random.uniform(0, 0.01)),
            clearance_m=grip.clearance_m,
            is_tidy=bool(random.random() < 0.75),
        )

    def _rehearsed(
        self,
        start: Start,
        moves: Mapping[str, Array],
        grips: tuple[Grip, ...],
        earlier: Rehearsal | None = None,
        kept: int = 0,
    ) -> Rehearsal:
        """Rehearse with `grips`, reusing the first `kept` carries of an `earlier` rehearsal without replaying them."""
        reference, errand = self.reference(moves, grips)
        checkpoints = earlier.checkpoints[:kept] if earlier else ()
        if earlier and checkpoints:
            # The controller looks one frame ahead, and a velocity one more.
            first, then = checkpoints[-1].frame + 3, earlier.reference.joint_pos
            shares = ramp(np.arange(errand.frames), first, first + _JOINING_FRAMES)[:, None]
            joint_pos = then + shares * (reference.joint_pos - then)
            reference = replace(reference, joint_pos=joint_pos, joint_vel=velocity(joint_pos))
        windows = [window for arm in errand.tools for window in self.errand.windows(arm)]
        placements = {each.carry: each.first for each in windows if not each.is_pick}
        return Rehearser(*start(reference), checkpoints).played(errand, self.follower.arms, grips, placements)
