"""On PYTHONPATH, it sends a process the signals in STOP_SIGNALS at the moment STOP_AT.

That is `import MODULE`, or `HOW FUNCTION`: the first call of a function, and how the signal is met there.
In a graph, STOP_NODE names the one node to which this happens.
"""

import contextlib
import os
import signal
import sys
import threading
import time

how, place = os.environ["STOP_AT"].split()
numbers = [signal.Signals[name] for name in os.environ["STOP_SIGNALS"].split()]


def stop():
    """All signals are pending before the first is handled."""
    os.write(1, b"stopping\n")
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    for number in numbers:
        signal.raise_signal(number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)


class Finalised:
    def __del__(self):
        stop()


def swallow():
    with contextlib.suppress(BaseException):
        stop()


def convert():
    """As NumPy's `import_array` does in an extension module."""
    try:
        stop()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        raise ImportError("initialization failed") from None


def outrun():
    """The executor's thread gets no further than this call until the node has left."""
    os.write(1, b"stopping\n")
    for number in numbers:
        os.kill(os.getpid(), number)
    leave = os._exit
    os._exit = lambda status: (has_left.set(), time.sleep(0.3), leave(status))
    has_left.wait(30)


class Finder:
    def find_spec(self, name, *_):
        if name == place:
            sys.meta_path.remove(self)
            stop()


def watch(frame, event, _):
    if event == "call" and frame.f_code.co_qualname == place:
        sys.setprofile(None)
        {"call": stop, "finalise": Finalised, "swallow": swallow, "convert": convert, "outrun": outrun}[how]()


has_left = threading.Event()
if "STOP_NODE" not in os.environ or os.environ["STOP_NODE"] in sys.orig_argv:
    if how == "import":
        sys.meta_path.insert(0, Finder())
    else:
        (threading if how == "outrun" else sys).setprofile(watch)
