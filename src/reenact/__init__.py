"""Replay robot demonstrations in MuJoCo, record exactly what happened, and render it."""

import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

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
