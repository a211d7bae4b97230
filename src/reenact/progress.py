"""Messages and progress bars. Both go to stderr, which leaves stdout for results."""

import sys
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def say(message: str) -> None:
    sys.stderr.write(message + "\n")
    sys.stderr.flush()


_hiding: list[object] = []
# tqdm's own lock is a named semaphore, which a terminated worker would leak.
_BAR_LOCK = threading.RLock()


class hide_bars(AbstractContextManager[None]):
    """Hides new progress bars in its block, so that per-episode bars do not overwrite the bar of the whole run."""

    def __enter__(self) -> None:
        _hiding.append(self)

    def __exit__(self, *_: object) -> None:
        _hiding.remove(self)


def mention(message: str) -> None:
    """Print a message, except inside `hide_bars`, where it would repeat for each of many episodes."""
    if not _hiding:
        say(message)


class Notes:
    """Prints each note once, however many episodes repeat it."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def say(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                say(note)


def progress_bar(label: str, total: int | None, unit: str = "frame", **options: Any) -> "tqdm[Any]":
    """Return a bar that appears after a second. Without a terminal, it prints a line every 5 s."""
    from tqdm import tqdm

    tqdm.set_lock(_BAR_LOCK)
    options["disable"] = options.get("disable") or bool(_hiding)
    if sys.stderr.isatty():
        return tqdm(desc=label, total=total, unit=unit, delay=1, leave=False, **options)
    return tqdm(desc=label, total=total, unit=unit, delay=5, mininterval=5, ncols=90, file=_Lines(), **options)


class _Lines:
    """Turns a bar's redraws into whole lines."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())

    def flush(self) -> None:
        pass
