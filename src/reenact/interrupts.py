"""Ending a process: by Ctrl-C at any moment of its life, with no traceback, or with its parent."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

BLOCK_CTRL_C = ("/usr/bin/env", "--block-signal=INT")
"""Prefix for a command that calls `take_ctrl_c`. It defers Ctrl-C until Python has started."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


def signal_at_parent_death(number: signal.Signals) -> None:
    """Ask Linux to send signal `number` when the parent dies. The caller must check that it is still alive."""
    import ctypes  # Imported late: every command loads this module before it can handle Ctrl-C.

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


def take_ctrl_c() -> None:
    """Unblock Ctrl-C with its default action, which ends the process at once until a handler is set."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `KeyboardInterrupt` in the block on SIGINT, SIGTERM or SIGHUP.

    An import may convert or drop that exception. In both cases it is raised again.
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
