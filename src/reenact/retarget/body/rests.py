"""Finding where a body rests on something and at what height, and telling real steps from drift."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array, Skeleton
from reenact.data.skeleton import LEG, SIDES, centre_of_mass, limb_length, middle
from reenact.geometry.rotations import lengths, unit
from reenact.geometry.series import marked, runs
from reenact.retarget.body.contacts import STILL_M_S, Flags, closed, palm_of, sole_points, speed_of

SEAT = "seat"
RAISED_M = 0.06
"""A surface that is lower than this is the floor."""
# In leg lengths: how much higher than a toe joint each part lies on a surface.
_FLESH = {"hand": 0.0, "knee": 0.09, SEAT: 0.09}
_BRIEF_FRAMES, _LASTING_FRAMES, _SEATED_FRAMES = 3, round(0.2 * CONTROL_HZ), round(0.5 * CONTROL_HZ)
_LOWEST_M, _LOWEST_FRAMES = 0.05, round(0.1 * CONTROL_HZ)
# A step is at least this high, and this many times the drift of a planted foot. A leap's landing is less certain.
_STEP_M, _STEP_WANDERS, _LEAP_FACTOR = 0.09, 8.0, 2.0
_CLEAN_M = 0.012
"""The drift below which the recorded heights are used unchanged, once a step has been found."""
_SAME_PLACE_M, _DANGLING_M, _LEAP_FRAMES = 0.1, 0.35, round(0.8 * CONTROL_HZ)
# In leg lengths: how near the centre of mass passes over a supporting foot; and how far a supporting knee is at least
# below its hip, and at most above its ankle.
_OVER_FOOT, _KNEELING = 0.27, 0.17
# In leg lengths: how far a seated body's centre of mass is behind its ankles, and its hips above the floor.
_BEHIND, _SEAT_HEIGHT, _LEVEL_THIGH = 0.17, 0.25, 0.6


class Rest(NamedTuple):
    part: str
    """`seat`, or a side and `foot`, `hand` or `knee`."""
    first: int
    last: int
    outline: Array
    """(N, 2) the contact points. A foot's toe comes first."""
    level: float
    bears: bool
    """Whether a support must be there, because nothing else would hold the body up."""

    @property
    def frames(self) -> slice:
        return slice(self.first, self.last + 1)

    @property
    def kind(self) -> str:
        return self.part.rpartition("_")[2]


@dataclass(frozen=True)
class Rests:
    each: list[Rest]
    """The rests in time order, with their levels measured above the floor."""
    floor: Array
    """(T,) the floor's height in the recording."""

    @property
    def raised(self) -> list[Rest]:
        """The rests that imply a support above the floor."""
        return [rest for rest in self.each if rest.bears and rest.level > RAISED_M]


def pad_paths(skeleton: Skeleton) -> dict[str, Array]:
    """Return the paths (T, 3) of the parts other than the feet on which a body can rest."""
    pads = {f"{side}_knee": skeleton.points[f"{side}_knee"] for side in SIDES}
    return pads | {f"{side}_hand": palm_of(skeleton, side) for side in SIDES} | {SEAT: middle(skeleton.points, "hip")}


def find_rests(skeleton: Skeleton) -> tuple[Rests, Rests]:
    """Return the rests twice: with the recorded heights, and with only the height changes of real steps."""
    soles, leg = sole_points(skeleton), limb_length(skeleton.points, LEG)
    pads = {name: path - (0, 0, _FLESH[name.rpartition("_")[2]] * leg) for name, path in pad_paths(skeleton).items()}
    others = [path[:, 2] - _FLESH["knee"] * leg / 2 for name, path in skeleton.points.items() if "elbow" in name]
    lowest = np.min([*(path[:, 2] for path in (soles | pads).values()), *others], axis=0)
    points, centre = skeleton.points, centre_of_mass(skeleton.points)
    found = [rest for side in SIDES for rest in _of_foot(side, soles, lowest, centre, leg)]
    is_off_feet = ~marked([(rest.first, rest.last) for rest in found if rest.bears], len(lowest))
    for side in SIDES:
        hip, knee, ankle = (points[f"{side}_{joint}"][:, 2] for joint in LEG)
        kneels = (hip - knee > _KNEELING * leg) & (knee - ankle < _KNEELING * leg)
        kneels &= (
            pads[f"{side}_knee"][:, 2] < np.minimum(*(pads[f"{each}_hand"][:, 2] for each in SIDES)) + 2 * _LOWEST_M
        )
        knees = _of_pad(f"{side}_knee", pads[f"{side}_knee"], kneels & is_off_feet)
        found += [rest for rest in knees if _bears(kneels[rest.frames])]
        found += _of_pad(f"{side}_hand", hand := pads[f"{side}_hand"], (hand[:, 2] < lowest + _LOWEST_M) & is_off_feet)
    # Only feet reveal the floor and its steps. Hands and knees are often animated somewhat above or below it.
    feet = [rest for rest in found if rest.kind == "foot" and rest.last - rest.first >= _LASTING_FRAMES]
    bearing = sorted((rest for rest in feet if rest.bears), key=lambda rest: rest.first)
    floor = np.full(len(lowest), min((rest.level for rest in bearing or feet), default=lowest.min()))

    def above(floor: Array, *, is_exact: bool = True) -> Rests:
        every = sorted([*found, *_seats(skeleton, pads[SEAT], floor, found)], key=lambda rest: rest.first)
        if is_exact:
            every = _with_crawling(every, lowest, floor, pads[SEAT][:, 2] - lowest > _SEAT_HEIGHT * leg)
        else:
            every = [rest._replace(bears=rest.bears and rest.kind in ("foot", SEAT)) for rest in every]
        return Rests([rest._replace(level=rest.level - float(floor[rest.frames].mean())) for rest in every], floor)

    exact = above(floor)
    if not bearing:
        return exact, above(floor, is_exact=False)
    wander = _wander(bearing, lowest)
    levels = _stepped(bearing, wander)
    if levels.any() and wander < _CLEAN_M:
        return exact, exact
    drifts = np.array([rest.level for rest in bearing]) - levels
    times, frames = np.array([(rest.first + rest.last) / 2 for rest in bearing]), np.arange(len(lowest))
    order = np.argsort(times)
    drifting = gaussian_filter1d(np.interp(frames, times[order], drifts[order]), 2, mode="nearest")
    return exact, above(drifting, is_exact=False)


def _of_foot(side: str, soles: dict[str, Array], lowest: Array, centre: Array, leg: float) -> list[Rest]:
    """Return a foot's rests. The toe gives the level, as a heel may overhang a step. A dangling foot bears nothing."""
    toe, heel, rests = soles[f"{side}_toe"], soles[f"{side}_heel"], []
    on_toe, on_heel = (speed_of(path) < STILL_M_S for path in (toe, heel))
    carries = np.minimum(toe[:, 2], heel[:, 2]) < lowest + _LOWEST_M
    carries &= lengths(((toe + heel) / 2 - centre)[:, :2]) < _OVER_FOOT * leg
    for first, last in runs(closed(on_toe | on_heel)):
        frames = first + np.flatnonzero(on_toe[first : last + 1])
        if len(frames) >= _BRIEF_FRAMES:
            front, back = (np.median(path[frames], axis=0) for path in (toe, heel))
            outline = np.array([front, back] if abs(back[2] - front[2]) < _LOWEST_M else [front])[:, :2]
            rests.append(Rest(f"{side}_foot", first, last, outline, float(front[2]), _bears(carries[frames])))
    return rests


def _of_pad(name: str, path: Array, carries: Flags) -> list[Rest]:
    rests = []
    for first, last in runs(closed(speed_of(path) < STILL_M_S / 2)):
        if last - first >= _LASTING_FRAMES:
            place = np.median(path[first : last + 1], axis=0)
            rests.append(Rest(name, first, last, place[None, :2], float(place[2]), _bears(carries[first : last + 1])))
    return rests


def _bears(carries: Flags) -> bool:
    return len(carries) >= _LASTING_FRAMES and int(carries.sum()) >= _LOWEST_FRAMES


def _seats(skeleton: Skeleton, seat: Array, floor: Array, others: list[Rest]) -> list[Rest]:
    """Return the rests of the seat: the hips are still, the thighs are level, and the body would otherwise fall."""
    points, leg = skeleton.points, limb_length(skeleton.points, LEG)
    thighs = [unit(points[f"{side}_knee"] - points[f"{side}_hip"]) for side in SIDES]
    ahead, centre = unit((thighs[0] + thighs[1]) * (1, 1, 0)), centre_of_mass(points)
    behind = np.min([((points[f"{side}_ankle"] - centre) * ahead).sum(axis=1) for side in SIDES], axis=0) / leg
    sits = (speed_of(seat) < STILL_M_S / 2) & (seat[:, 2] - floor > _SEAT_HEIGHT * leg)
    sits &= np.max([np.abs(each[:, 2]) for each in thighs], axis=0) < _LEVEL_THIGH
    for rest in others:  # A body on its hands and feet holds its hips up by itself.
        sits[rest.frames] &= not (rest.bears and rest.kind != "foot")
    rests = []
    for first, last in runs(closed(sits)):
        frames = slice(first, last + 1)
        if last - first >= _SEATED_FRAMES:
            hips = np.array([np.median(points[f"{side}_hip"][frames, :2], axis=0) for side in SIDES])
            bears = int((behind[frames] > _BEHIND).sum()) >= _SEATED_FRAMES
            rests.append(Rest(SEAT, first, last, hips, float(np.median(seat[frames, 2])), bears))
    return rests


def _with_crawling(rests: list[Rest], lowest: Array, floor: Array, is_seat_up: Flags) -> list[Rest]:
    """Mark as bearing the rests of a body that is off the floor for longer than a leap without standing on anything."""
    is_aloft = ~marked([(rest.first, rest.last) for rest in rests if rest.bears], len(lowest))
    is_aloft &= lowest - floor > RAISED_M / 2
    crawls = marked([(first, last) for first, last in runs(is_aloft) if last - first > _LEAP_FRAMES], len(lowest))

    def holds_up(rest: Rest) -> bool:
        """A foot dangles if a hand or the seat rests far above it. A hand far above the lowest part holds a bar."""
        if rest.kind == "knee" or not _bears((crawls & (is_seat_up | (rest.part == SEAT)))[rest.frames]):
            return False
        others = [each for each in rests if each.first < rest.last and rest.first < each.last]
        if rest.kind == "hand":
            return rest.level < float(lowest[rest.frames].max()) + _DANGLING_M
        return all(each.level < rest.level + _DANGLING_M for each in others if each.kind in ("hand", SEAT))

    return [rest._replace(bears=rest.bears or holds_up(rest)) for rest in rests]


def _wander(bearing: list[Rest], lowest: Array) -> float:
    """Return how much the ground under a body at rest seems to rise or fall within half a second, in metres."""
    parts = [lowest[rest.frames][: CONTROL_HZ // 2] for rest in bearing]
    return float(np.median([np.subtract(*np.quantile(each, (0.7, 0.1))) for each in parts]))


def _stepped(bearing: list[Rest], wander: float) -> Array:
    """Return the rests' levels (N,) above the lowest, counting only the sudden changes between consecutive rests."""
    levels = [0.0]
    for before, rest in pairwise(bearing):
        rise, is_leap = rest.level - before.level, rest.first > before.last + _LASTING_FRAMES
        least = max(_STEP_M, _STEP_WANDERS * wander) * (_LEAP_FACTOR if is_leap and wander > _CLEAN_M else 1)
        # No one stands at two heights in one place.
        is_elsewhere = lengths(rest.outline[0] - before.outline[0]) > _SAME_PLACE_M
        levels.append(levels[-1] + rise * bool(abs(rise) > least and is_elsewhere))
    return np.array(levels) - min(levels)
