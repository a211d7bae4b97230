"""A measured rate."""

import time
from collections import deque

_WINDOW = 2.0


class RateMeter:
    """The amount added per second, averaged over the last two seconds."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._added: deque[tuple[float, float]] = deque()

    def add(self, amount: float) -> None:
        now = time.monotonic()
        self._added.append((now, amount))
        while self._added[0][0] < now - _WINDOW:
            self._began = self._added.popleft()[0]

    @property
    def value(self) -> float:
        return sum(amount for _, amount in self._added) / max(time.monotonic() - self._began, 1e-3)
