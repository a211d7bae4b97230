"""Measuring wall-clock time, and pacing a simulation to it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - began


class Pacer:
    """Holds simulated time to `rate` times real time; 0 is no limit. After a stall it does not race to catch up."""

    _MAX_LAG = 0.25

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._origin = -float("inf")

    def wait_for(self, simulated: float) -> None:
        if self._rate:
            ahead = self._origin + simulated / self._rate - time.monotonic()
            if ahead < -self._MAX_LAG:
                self._origin = time.monotonic() - simulated / self._rate
            elif ahead > 0:
                time.sleep(ahead)
