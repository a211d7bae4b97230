"""How long ago a trainer last wrote anything new."""

import time


class Freshness:
    """It goes by arrival, since a trainer on another machine has another clock.

    Nobody saw the first content arrive, so that is as old as its file.
    """

    def __init__(self) -> None:
        self._arrived: float | None = None

    def renew(self, modified: float) -> None:
        """New content has been read from a file with this modification time."""
        age = max(0.0, time.time() - modified) if self._arrived is None else 0.0
        self._arrived = time.monotonic() - age

    @property
    def age(self) -> float:
        """In seconds; 0 before anything has arrived."""
        return 0.0 if self._arrived is None else time.monotonic() - self._arrived
