"""Which states a video shows."""

import math

from reenact.errors import InputError

LONGEST_GAP_SECONDS = 3600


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
        """How many frames fall due with a state at `time`. It is the last of them; any others hold the one before."""
        if self.start is None:
            self.start = time
        if not math.isfinite(time) or time - self.start - self.frames / self.fps > LONGEST_GAP_SECONDS:
            raise InputError(f"A state has the time {time:g} s, not within an hour of the last. The trace is damaged.")
        due = max(0, self.frame_at(time) + 1 - self.frames)
        self.frames += due
        return due
