"""Running work in a forked process. A thread would hold the GIL and slow the caller."""

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from reenact.errors import ReenactError
from reenact.interrupts import STOP_SIGNALS, signal_at_parent_death

_ENDING_SECONDS = 10


class LockFreeThread(threading.Thread):
    """A thread that is safe to fork beside: it takes no lock of MuJoCo or of the recorder."""


def can_use_other_core() -> bool:
    """Return whether forking is useful and safe.

    A worker of a parallel job has no spare core, and a fork could deadlock on a lock that another thread holds.
    """
    from tqdm import TMonitor

    threads = [each for each in threading.enumerate() if not isinstance(each, LockFreeThread | TMonitor)]
    is_alone = threads == [threading.current_thread()] and multiprocessing.parent_process() is None
    return is_alone and len(os.sched_getaffinity(0)) > 1


class Background[R](contextlib.AbstractContextManager["Background[R]"]):
    """Runs `work` on the messages passed to `send`, in a forked process that is killed when the block ends."""

    def __init__(self, work: Callable[[Iterator[Any]], R]) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=_serve, args=(work, far_end, os.getpid()))
        self._is_waiting = self._is_sending = False
        self._result: list[R] = []
        # The child inherits the blocked signals, so that only the parent handles an interrupt.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            with far_end, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    @property
    def is_idle(self) -> bool:
        """Whether the child has processed every message."""
        return self._is_waiting or self._pipe.poll()

    def wait(self) -> None:
        """Block until the child is idle, and re-raise any exception from `work`."""
        if self._is_waiting or self._result:
            return
        try:
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise ReenactError("The process that records or checks the episode was killed.") from None
        if isinstance(answer, Exception):
            raise answer
        self._is_waiting, self._result = not answer, answer

    def send(self, message: object) -> None:
        """Send a message once the previous one has been processed."""
        self.wait()
        self._post(message)

    def end_with(self, *messages: object) -> None:
        """Shut down after an error: send `messages` unless a send was interrupted, and wait for the child to exit."""
        if not self._is_sending:
            for message in messages:
                self._post(message)
            self._process.join(_ENDING_SECONDS)

    def _post(self, message: object) -> None:
        self._is_waiting, self._is_sending = False, True
        with contextlib.suppress(ConnectionError):  # The next wait reports it.
            self._pipe.send(message)
        self._is_sending = False

    def result(self) -> R:
        """Return the result of `work`. Call this after sending the final message."""
        self.wait()
        return self._result[0]


def _serve(work: Callable[[Iterator[Any]], object], pipe: Connection, parent: int) -> None:
    def messages() -> Iterator[Any]:
        while True:
            pipe.send([])
            yield pipe.recv()

    gc.freeze()  # The parent's objects are not this process's to finalise.
    signal_at_parent_death(signal.SIGKILL)
    if os.getppid() == parent:
        try:
            pipe.send([work(messages())])
        except Exception as error:
            pipe.send(error)
