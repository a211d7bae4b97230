"""Turning the signals that stop a node into one `KeyboardInterrupt`, at a moment when that is safe."""

import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from reenact.interrupts import STOP_SIGNALS

_RETRY_SECONDS = 0.02
_PATIENCE_SECONDS = 1.0
_FRAGILE_PACKAGES = ("importlib", "rclpy")
"""An exception inside these packages leaves a module or an endpoint half initialised."""


class Stop:
    """Records stop signals, and raises `KeyboardInterrupt` for them only within `interruptible`.

    Python drops an exception that is raised in a finaliser, and libraries may convert or swallow it. It is therefore
    raised repeatedly, but never while an exception is being handled. This keeps a second signal from interrupting the
    clean-up: Ctrl-C always comes twice, from the terminal and from the launcher.
    """

    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._may_raise = False
        for number in STOP_SIGNALS:
            signal.signal(number, self.ask)

    @property
    def is_asked(self) -> bool:
        return self._asked_at is not None

    def ask(self, number: int = signal.SIGTERM, frame: FrameType | None = None) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            # Hide the secondary errors that the interrupt causes.
            sys.excepthook, sys.unraisablehook = lambda *_: None, lambda _: None
            # The signal itself is repeated, so that a node that has set a handler of its own gets no exception.
            signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(number))
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS, _RETRY_SECONDS)
        is_overdue = time.monotonic() - self._asked_at > _PATIENCE_SECONDS
        if self._may_raise and not sys.exception() and (is_overdue or not _is_fragile(frame)):
            raise KeyboardInterrupt

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let a stop signal interrupt the block. An OSError is still reported, as the trace may be incomplete."""
        try:
            self._may_raise = True
            if self.is_asked:
                raise KeyboardInterrupt
            yield
        except Exception as error:
            if self.is_asked and not isinstance(error, OSError):
                raise KeyboardInterrupt from error
            raise
        finally:
            self._may_raise = False


def _is_fragile(frame: FrameType | None) -> bool:
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    return any(name.partition(".")[0] in _FRAGILE_PACKAGES for name in modules)
