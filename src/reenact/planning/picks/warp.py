"""An errand with its objects moved, and with each grasp adjusted to the gripper that makes it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import about_axis, about_z, multiply, rotate
from reenact.kinematics.arms import IDENTITY
from reenact.planning.picks.errand import Carry, Errand, Window
from reenact.planning.smoothing import blend, ramp

# The frames before a closing between which a tidy gripper leaves the recorded path, moves in, and closes.
_LEAVING, _MOVING_IN, _CLOSING, _STAND_OFF_M = (85, 48), (48, 18), (16, 3), 0.05
_LIFTING_FRAMES, _RETURNING_FRAMES, _TRAVEL_FRAMES = 20, 40, 15


class Grip(NamedTuple):
    """How one carry differs from the demonstration's."""

    tilt_deg: float = 0.0
    """The rotation about the line between the fingers."""
    turn_deg: float = 0.0
    """The rotation about the gripper's own axis."""
    shift: Array = np.zeros(3)
    """The translation in the gripper's frame."""
    opening: float = 1.0
    """The fraction of its travel by which the gripper opens."""
    lift_m: float = 0.0
    """How much higher the object is carried."""
    clearance_m: float = 0.003
    """The gap between the gripper and the table. The first carry's value applies to the whole episode."""
    is_tidy: bool = False
    """Whether the gripper approaches in a straight line instead of along the recorded path."""
    sag: Array = IDENTITY
    """An extra move in the gripper's frame at the placement, which corrects for the object's slip in the fingers."""

    @property
    def offset(self) -> Array:
        turn = multiply(about_axis(0, np.radians(self.tilt_deg)), about_z(np.radians(self.turn_deg)))
        return np.r_[self.shift, turn]


def warped(errand: Errand, moves: Mapping[str, Array], grips: Sequence[Grip], rest: Grip) -> Errand:
    """Return the errand with each object's start changed by `moves` (7,), and with `grips` applied.

    `rest` is the grip of an arm that has no carry.
    """
    frames, now = np.arange(errand.frames), {name: moves.get(name, IDENTITY) for name in errand.objects}
    objects, ends = {name: compose(now[name], path) for name, path in errand.objects.items()}, []
    for carry in errand.carries:
        ends.append((now[carry.object], now.get(carry.onto or "", IDENTITY)))
        now[carry.object] = ends[-1][1] if carry.release < errand.frames else ends[-1][0]
    tools, openings = {}, {}
    for arm, source in errand.tools.items():
        windows = errand.windows(arm)
        first = grips[windows[0].carry] if windows else rest
        tool, widest, since = compose(source, first.offset), np.full(errand.frames, first.opening), 0
        for window in windows:
            carry, grip, move = (
                errand.carries[window.carry],
                grips[window.carry],
                ends[window.carry][not window.is_pick],
            )
            is_centred = not errand.is_recorded or (grip.is_tidy and window.is_pick)
            shift = np.r_[carry.centring * is_centred + carry.landing * (not window.is_pick), 0, 0, 0, 0]
            offset = grip.offset if window.is_pick else compose(grip.offset, grip.sag)
            shares = ramp(frames[since:], since, max(window.first, since + 1))
            tool[since:] = blend(tool[since:], compose(move, compose(source[since:] + shift, offset)), shares)
            widest[since:] += shares * (grip.opening - widest[since:])
            if not window.is_pick:
                path = objects[carry.object]
                path[since:] = blend(
                    path[since:],
                    compose(
                        move,
                        errand.objects[carry.object][since:]
                        + np.outer(frames[since:] < carry.release, np.r_[carry.landing, 0, 0, 0, 0]),
                    ),
                    shares,
                )
            since = window.last
        if windows and not windows[-1].is_pick and errand.frames - since > _RETURNING_FRAMES:
            home = compose(source[since:], grips[windows[-1].carry].offset)
            tool[since:] = blend(tool[since:], home, ramp(frames[since:], since, errand.frames - 1))
        opening = errand.openings[arm].copy()
        for number, window in enumerate(windows):
            if window.is_pick:
                carry, grip = errand.carries[window.carry], grips[window.carry]
                raised = grip.lift_m * aloft(carry, errand.frames)
                tool[:, 2] += raised
                objects[carry.object][:, 2] += raised
                if grip.is_tidy:
                    _tidy(tool, opening, carry.close, windows[number - 1] if number else None)
        tools[arm], openings[arm] = tool, _slowed(opening) * widest
    return replace(errand, tools=tools, openings=openings, objects=objects)


def aloft(carry: Carry, frames: int) -> Array:
    """Return (T,): 1 in the middle of the carry, ramping to 0 outside it."""
    times, span = np.arange(frames), min(_LIFTING_FRAMES, max(1, (carry.release - carry.close) // 3))
    ending = ramp(times, carry.release, carry.release - span) if carry.release < frames else 1.0
    return ramp(times, carry.close, carry.close + span) * ending


def sag_of(tool: Array, wanted: Array, found: Array) -> Array:
    """Return `Grip.sag` (7,), from the gripper's pose and the object's wanted and found poses."""
    return compose(invert(tool), compose(compose(wanted, invert(found)), tool))


def _slowed(opening: Array) -> Array:
    """Limit the gripper's speed, by starting to close earlier and finishing opening later."""
    slope = np.arange(len(opening)) / _TRAVEL_FRAMES
    return np.asarray(
        np.minimum(
            np.minimum.accumulate(opening - slope) + slope, np.minimum.accumulate((opening + slope)[::-1])[::-1] - slope
        )
    )


def _tidy(tool: Array, opening: Array, close: int, before: Window | None) -> None:
    start = before.last if before else 0
    left = np.linspace(close - start, 1, close - start) * max(1, _LEAVING[0] / max(1, close - start))
    leaving, moved_in, closed = (ramp(left, *each) for each in (_LEAVING, _MOVING_IN, _CLOSING))
    straight = np.tile(tool[close], (len(left), 1))
    straight[:, :3] -= np.outer(1 - moved_in, _STAND_OFF_M * rotate(tool[close, 3:], (0, 0, 1)))
    tool[start:close] = blend(tool[start:close], straight, leaving)
    opening[start:close] += leaving * (1 - closed - opening[start:close])
