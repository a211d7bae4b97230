"""Replay robot demonstrations in MuJoCo, record exactly what happened, and render it."""

# Python has loaded these three before it runs any program, so importing them takes no time.
import _signal
import os
import sys


def _is_own_program() -> bool:
    """Whether this process is a command or a node of ours, and not a program that imports the package."""
    if sys.argv[:1] == ["-m"]:
        module = sys.orig_argv[-len(sys.argv)]
        return module in ("reenact", "reenact.ros.command", "reenact.ros.nodes")
    script = os.path.realpath("".join(sys.argv[:1]))
    return script.endswith(("/reenact", "/reenact-node", "/reenact-ros2")) and os.path.isfile(script)  # noqa: PTH113


# While it imports, it has nothing to clear up. So Ctrl-C ends it at once, with no traceback, until it sets a handler.
if _is_own_program() and _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)

import importlib  # noqa: E402
from importlib.util import find_spec  # noqa: E402
from typing import TYPE_CHECKING, Any  # noqa: E402

__version__ = "0.1.0"

if TYPE_CHECKING:
    from reenact.api import *  # noqa: F403
else:
    # The API is imported on first use, so that `reenact --help` and each node load only what they need.
    def __getattr__(name: str) -> Any:
        if name == "__all__" or (name.isidentifier() and not name.startswith("_") and not find_spec(f"reenact.{name}")):
            api = importlib.import_module("reenact.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module 'reenact' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
