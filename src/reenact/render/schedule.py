"""Which states a video shows: one for each frame, after a lead-in from the home pose that is never simulated."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from reenact.data import Array, Reference, State
from reenact.errors import InputError

LONGEST_GAP_SECONDS = 3600
_SAMPLES = 400
_LARGEST_POSITION = 1e6


class FrameSchedule:
    """Frame k is due k / fps after the first state. It shows the first state of its interval, if there is one."""

    def __init__(self, fps: float) -> None:
        self.fps = fps
        self.start: float | None = None
        self.frames = 0

    def frame_at(self, time: float) -> int:
        # The margin keeps rounding in a timestamp from putting a state into the interval before its own.
        return math.floor((time - (time if self.start is None else self.start) + 1e-6) * self.fps)

    def advance(self, time: float) -> int:
        """Return how many frames are due at `time`. The last shows this state; any others repeat the previous one."""
        if self.start is None:
            self.start = time
        if not math.isfinite(time) or time - self.start - self.frames / self.fps > LONGEST_GAP_SECONDS:
            raise InputError(f"A state has the time {time:g} s, not within an hour of the last. The trace is damaged.")
        due = max(0, self.frame_at(time) + 1 - self.frames)
        self.frames += due
        return due


def has_blown_up(qpos: Array) -> bool:
    """Return whether a position is not finite, or too large to render."""
    return not np.all(np.abs(qpos) < _LARGEST_POSITION)


def sampled[T](items: Iterable[T], count: int) -> Iterator[T]:
    """Return an even sample of `count` items, large enough to fit a camera or a room to."""
    return itertools.islice(items, 0, None, max(1, count // _SAMPLES))


def with_approach(states: Iterable[State], reference: Reference | None) -> Iterator[State]:
    """Yield the reference's approach ramp, with negative ticks and earlier times, and then `states`."""
    ramp = list(reference.approach) if reference and reference.approach is not None else []
    for state in states:
        for tick, joints in enumerate(ramp, -len(ramp)):
            if np.shape(joints) != state.joint_pos.shape:
                raise InputError("The trace's approach does not fit its robot. Leave it out with --plain.")
            qpos = state.qpos.copy()
            qpos[state.layout.qpos_index] = joints
            yield dataclasses.replace(state, tick=tick, time=state.time + tick / state.rates.control_hz, qpos=qpos)
        ramp = []
        yield state
