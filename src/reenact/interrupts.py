"""Ending a process: by Ctrl-C at any moment of its life, with no traceback, or with its parent."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

BLOCK_CTRL_C = ("/usr/bin/env", "--block-signal=INT")
"""Before a command whose program calls `take_ctrl_c`. A Ctrl-C then waits until Python has started."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


def signal_at_parent_death(number: signal.Signals) -> None:
    """Linux then sends this process that signal. The caller must check whether the parent has died already."""
    import ctypes  # Here, as every command imports this module before it can take Ctrl-C.

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


def take_ctrl_c() -> None:
    """Until the process sets a handler, Ctrl-C ends it at once, as it has nothing to clear up."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C, a `kill` and a closed terminal each end the block with `KeyboardInterrupt`.

    Within an import, that exception may be turned into another, or dropped. Both are undone.
    """
    came, report_unraisable = list[int](), sys.unraisablehook

    def interrupt(number: int, _: object) -> None:
        came.append(number)
        raise KeyboardInterrupt

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        if came and dropped.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, os.kill, (os.getpid(), came[-1])).start()
        else:
            report_unraisable(dropped)

    for number in STOP_SIGNALS:
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, interrupt)
    sys.unraisablehook = send_again
    try:
        yield
    except Exception as error:
        if came and not isinstance(error, OSError):
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = report_unraisable
