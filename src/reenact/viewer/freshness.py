"""How long ago a trainer last wrote anything new."""

import time


class Freshness:
    """Measures age by arrival time, since a trainer on another machine has another clock.

    The arrival of the first content was not observed, so its file's modification time is used.
    """

    def __init__(self) -> None:
        self._arrived: float | None = None

    def renew(self, modified: float) -> None:
        """Note that new content was read from a file with this modification time."""
        age = max(0.0, time.time() - modified) if self._arrived is None else 0.0
        self._arrived = time.monotonic() - age

    @property
    def age(self) -> float:
        """Seconds since the last new content; 0 before any has arrived."""
        return 0.0 if self._arrived is None else time.monotonic() - self._arrived
