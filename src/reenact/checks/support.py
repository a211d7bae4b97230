"""Checking that the floor can support a whole-body reference, without a policy or physics."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reenact.checks.balance import WINDOW_SECONDS, check_balance
from reenact.checks.run import Run
from reenact.checks.series import amount, over_stretches, past_limit, seconds_of, worst_within
from reenact.data import GRAVITY, Finding, FindingKind
from reenact.geometry.series import marked, runs
from reenact.kinematics.extremities import feet_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hull import hull_spheres
from reenact.scenes.urdf import link_names

KINDS = (
    FindingKind.BELOW_FLOOR,
    FindingKind.AIRBORNE,
    FindingKind.TERRAIN,
    FindingKind.UNSUPPORTED,
    FindingKind.FOOT_SLIDE,
)
# Feet in retargeted motion sink by up to 4 cm. The shapes of other links are rougher.
FOOT_DEPTH_M, LINK_DEPTH_M = 0.05, 0.08
AIR_M, LONGEST_FLIGHT_S = 0.1, 1.2
# Speeds in m/s, and for how many seconds. A swinging foot and a low hop look like a slide, but only briefly.
SLIDES = ((0.15, 1.0), (0.35, 0.5))
_SLIP_SHARE, _STEP_FRAMES = 0.25, 15
_TOUCH_M, _STILL_M_S, _WALKED_M, _CHUNK = 0.03, 0.08, 0.3, 2048


class Support:
    def __init__(self, run: Run) -> None:
        robot, reference, spheres = run.robot, run.reference, hull_spheres(run.robot)
        assert reference.root_pose is not None
        self._run, self._rate, kinematics = run, run.header.rates.control_hz, Kinematics(robot)
        self._time, self._path = np.arange(reference.frames) / self._rate, reference.root_pose[:, :2]
        bodies, firsts, places = np.unique(spheres.bodies, return_index=True, return_inverse=True)
        self._links, spheres = np.take(link_names(robot.model), bodies).tolist(), spheres._replace(bodies=places)
        self._is_foot = np.isin(bodies, feet_of(robot))
        self._heights, self._slides, self._speeds = np.empty((3, reference.frames, len(bodies)))
        """(T, links) each: a link's lowest height, its least sliding speed where it touches, and its least speed."""
        for start in range(0, reference.frames, _CHUNK):
            before, part = min(start, 1), slice(max(0, start - 1), start + _CHUNK + 1)
            centres = spheres.at(
                kinematics.poses(bodies.tolist(), reference.joint_pos[part], reference.root_pose[part])
            )
            moves = np.gradient(centres, axis=0) * self._rate if len(centres) > 1 else 0 * centres
            heights = centres[..., 2] - spheres.radii
            touches = heights < np.maximum(0, heights.min(axis=1, keepdims=True)) + _TOUCH_M
            slides = np.where(touches, np.linalg.norm(moves[..., :2], axis=2), np.inf)
            for whole, each in (
                (self._heights, heights),
                (self._slides, slides),
                (self._speeds, np.linalg.norm(moves, axis=2)),
            ):
                whole[start : start + _CHUNK] = np.minimum.reduceat(each, firsts, axis=1)[before : before + _CHUNK]
        self._lowest = self._heights.min(axis=1)

    @property
    def lies_down(self) -> bool:
        """Whether the motion puts more than its feet on the floor, as a crawl does."""
        return bool((self._heights[:, ~self._is_foot] < _TOUCH_M / 2).any())

    def findings(self) -> Iterator[Finding]:
        for link, heights, is_foot in zip(self._links, self._heights.T, self._is_foot, strict=True):
            limit = FOOT_DEPTH_M if is_foot else LINK_DEPTH_M
            yield from past_limit(
                FindingKind.BELOW_FLOOR, link, "is {} below the floor", -heights, self._time, limit, "m"
            )
        yield from self._sliding()
        yield from (aloft := list(self._aloft()))
        is_on_floor = self._lowest < AIR_M
        for start, end in (span for each in aloft if each.kind == FindingKind.TERRAIN for span in each.ranges):
            # A body that is partly on a missing slope is out of balance too, which is no second fault.
            is_on_floor &= (self._time < start - WINDOW_SECONDS) | (self._time > end + WINDOW_SECONDS)
        yield from check_balance(self._run, is_on_floor)

    def _sliding(self) -> Iterator[Finding]:
        """Find intervals in which every point that touches the floor is sliding."""
        # The floor's height is the minimum of the lowest point over one footstep. Above that, a runner is in flight.
        floor = np.maximum(
            0, sliding_window_view(np.pad(self._lowest, _STEP_FRAMES, "edge"), 2 * _STEP_FRAMES + 1).min(axis=1)
        )
        speed = np.where((floor < AIR_M) & (self._lowest < floor + _TOUCH_M), self._slides.min(axis=1), 0)
        pace = np.linalg.norm(np.diff(self._path, axis=0, append=self._path[-1:]), axis=1) * self._rate
        slides = np.zeros(len(speed), bool)
        for limit, seconds in SLIDES:
            for first, last in runs(speed > np.maximum(limit, _SLIP_SHARE * pace)):
                # A foot that swings low over the floor is much faster than the one that slides.
                own = speed[first : last + 1]
                slides[first : last + 1] |= (last - first >= seconds * self._rate) & (own < 2 * np.median(own))
        for link, own in zip(self._links, self._slides.T, strict=True):
            values = np.where(slides & (own < 1.5 * speed), own, 0)
            yield from past_limit(FindingKind.FOOT_SLIDE, link, "slides at {}", values, self._time, SLIDES[0][0], "m/s")

    def _aloft(self) -> Iterator[Finding]:
        base, is_aloft = self._run.robot.base, self._lowest > AIR_M
        if not self._too_long(is_aloft):
            return
        scene = self._run.scene
        near = scene.contacts(self._run.wanted_qpos()[is_aloft], AIR_M)
        is_aloft[np.flatnonzero(is_aloft)[near.frame[~scene.is_link[near.bodies[:, 1]]].astype(int)]] = False
        stretches = self._too_long(is_aloft)
        on_terrain = [each for each in stretches if self._walks(slice(each[0], each[1] + 1))]
        heights = np.where(marked(on_terrain, len(is_aloft)), self._lowest, 0)
        text = "moves on ground that the scene lacks, up to {} above the floor"
        yield from past_limit(FindingKind.TERRAIN, base, text, heights, self._time, AIR_M, "m")
        if floats := [each for each in stretches if each not in on_terrain]:
            found = over_stretches(FindingKind.AIRBORNE, base, "", seconds_of(floats, self._time))
            first, last = max(floats, key=lambda each: each[1] - each[0])
            top = worst_within(self._lowest, floats)
            text = f"{base} stays in the air for {found.value:.2f} s, and up to {amount(self._lowest[top], 'm')} high"
            yield replace(found, text=text, worst_time=float(self._time[top]), limit=self._flight_seconds(first, last))

    def _too_long(self, is_aloft: NDArray[np.bool_]) -> list[tuple[int, int]]:
        return [(a, b) for a, b in runs(is_aloft) if (b - a) / self._rate > self._flight_seconds(a, b)]

    def _flight_seconds(self, first: int, last: int) -> float:
        """Return the longest plausible flight of a jump to this height. It has a margin for scaled-down motion."""
        return min(LONGEST_FLIGHT_S, 0.4 + 2.4 * float(np.sqrt(2 * self._lowest[first : last + 1].max() / GRAVITY)))

    def _walks(self, frames: slice) -> bool:
        """Return whether the robot travels while some link is nearly always at rest."""
        rests = self._speeds[frames].min(axis=1) < _STILL_M_S
        return bool(rests.mean() > 0.8 and np.ptp(self._path[frames], axis=0).max() > _WALKED_M)
