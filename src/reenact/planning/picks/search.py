"""Rehearsing an errand in physics, and changing the grip of the carry that fails."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from reenact.control import Controller
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.geometry.poses import compose
from reenact.geometry.rotations import angle_deg
from reenact.kinematics.arms import IDENTITY
from reenact.planning.picks.errand import Errand
from reenact.planning.picks.following import Follower
from reenact.planning.picks.warp import Grip, sag_of, warped
from reenact.scenes.stance import robot_bodies
from reenact.sim import Simulation

# How far from its path an object may be while it is carried, and once it has been put down.
_CARRIED_M, _PUT_M, _MOST_SAG_DEG = 0.03, 0.025, 35.0
_HARMLESS_FRAMES, _HIGHER_M, _MOST_CLEARANCE_M = 3, 0.004, 0.012
_OPENINGS = (1.0, 0.8, 0.65)

Start = Callable[[Reference], tuple[Simulation, Controller]]


class Rehearsal(NamedTuple):
    reference: Reference
    grips: tuple[Grip, ...]
    succeeds: bool
    passed: int
    """How many of the checks, of which each carry has two: for its pick and for its placement."""
    error_m: float
    """At the first that failed."""
    sag: Array
    """Of the carry that failed."""
    scrapes: int = 0
    """The frames in which the robot touched what is fixed."""

    @property
    def rank(self) -> tuple[bool, int, float, int]:
        return not self.succeeds, -self.passed, self.error_m, self.scrapes


class PickSearch:
    def __init__(self, follower: Follower, errand: Errand, rest: Grip, start: Start) -> None:
        """`errand` is in the follower's frame, and `start` gives a simulation at the first state of a reference."""
        self._follower, self._errand, self._rest, self._start = follower, errand, rest, start

    def best(
        self, moves: Mapping[str, Array], grips: tuple[Grip, ...], hint: Array | None, tries: int, random: Generator
    ) -> tuple[Rehearsal, int, bool]:
        """Also how many tries it took, and whether the first succeeded, which has the grips as they are given."""
        best, count, is_corrected = self._rehearsed(moves, grips, hint), 1, False
        is_plain = best.succeeds
        while not best.succeeds and count < tries and grips:
            number, has_held = min(best.passed // 2, len(grips) - 1), best.passed % 2 == 1
            grip = best.grips[number]
            changed = grip._replace(sag=best.sag) if has_held and not is_corrected else self._mutant(grip, random)
            tried = self._rehearsed(moves, (*best.grips[:number], changed, *best.grips[number + 1 :]), hint)
            if __import__('os').environ.get('DBG'): print('   try', best.passed, tried.passed, round(tried.error_m,3), tried.succeeds, changed.sag is not IDENTITY)
            is_corrected = (is_corrected or has_held) and tried.passed <= best.passed and tried.error_m > 0.8 * best.error_m
            best, count = min(best, tried, key=lambda each: each.rank), count + 1
        while best.succeeds and best.scrapes > _HARMLESS_FRAMES and best.grips[0].clearance_m < _MOST_CLEARANCE_M:
            higher = tuple(grip._replace(clearance_m=grip.clearance_m + _HIGHER_M) for grip in best.grips)
            tried, count = self._rehearsed(moves, higher, hint), count + 1
            if tried.rank >= best.rank:
                break
            best = tried
        return best, count, is_plain

    def _mutant(self, grip: Grip, random: Generator) -> Grip:
        size = random.uniform(0.3, 1.3)
        return Grip(
            tilt_deg=grip.tilt_deg + 12 * size * random.normal(),
            turn_deg=grip.turn_deg + 4 * size * random.normal(),
            shift=grip.shift + np.array([0.002, 0.004, 0.006]) * size * random.normal(size=3),
            opening=grip.opening if random.random() < 0.6 else float(random.choice(_OPENINGS)),
            lift_m=grip.lift_m + (0 if self._errand.is_recorded else random.uniform(0, 0.01)),
            clearance_m=grip.clearance_m,
            is_tidy=bool(random.random() < 0.75),
        )

    def _rehearsed(self, moves: Mapping[str, Array], grips: tuple[Grip, ...], hint: Array | None) -> Rehearsal:
        reference, errand = self._follower.reference(warped(self._errand, moves, grips, self._rest), hint, grips[0].clearance_m)
        simulation, controller = self._start(reference)
        places, sag = simulation.header.layout.objects, IDENTITY
        controller.reset(reference, simulation.state)
        model, contacts, scrapes = simulation.physics.model, simulation.physics.data, 0
        bodies = model.geom_bodyid
        # The sum over a contact's two geoms is 1 for a link that touches what is fixed.
        kinds = np.where(model.body_weldid[bodies] == 0, 0, np.where(robot_bodies(model)[bodies], 1, 2))

        def play_to(frame: int) -> None:
            nonlocal scrapes
            while simulation.state.frame < frame and not simulation.outcome:
                simulation.advance(controller.step(simulation.header.sensed(simulation.state)))
                scrapes += 1 in kinds[contacts.contact.geom].sum(axis=1)

        for number, carry in enumerate(errand.carries):
            path, tool = errand.objects[carry.object], errand.tools[carry.arm]
            ends = [each.first for each in self._errand.windows(carry.arm) if each.carry == number and not each.is_pick]
            highest = carry.close + int(path[carry.close : carry.release, 2].argmax())
            play_to(frame := min(ends[0], carry.release - 1) if ends and errand.is_recorded else highest)
            found, wanted = simulation.state.qpos[places[carry.object].pose].copy(), path[frame]
            if (error := math.dist(found[:3], wanted[:3])) > _CARRIED_M:
                return Rehearsal(reference, grips, False, 2 * number, error, sag)
            if angle_deg(found[3:], wanted[3:]) > _MOST_SAG_DEG:  # It may be round.
                found[3:] = wanted[3:]
            sag = compose(grips[number].sag, sag_of(tool[frame], wanted, found))
            if errand.is_recorded:
                following = [each.close - CONTROL_HZ // 2 for each in errand.carries[number + 1 :] if each.arm == carry.arm]
                play_to(frame := min([errand.frames - 1, carry.release + 2 * CONTROL_HZ, *following]))
                if (error := math.dist(simulation.state.qpos[places[carry.object].pose][:3], path[frame, :3])) > _PUT_M:
                    return Rehearsal(reference, grips, False, 2 * number + 1, error, sag)
        play_to(errand.frames)
        assert simulation.outcome
        return Rehearsal(reference, grips, simulation.outcome.success, 2 * len(grips), 0.0, sag, scrapes)
