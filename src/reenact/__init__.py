"""Replay robot demonstrations in MuJoCo, record exactly what happened, and render it."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `reenact --help` and each node load only what they need.
_HOMES = {
    "Command": "reenact.data",
    "Controller": "reenact.control",
    "ControllerInfo": "reenact.data",
    "Episode": "reenact.data",
    "GiveUp": "reenact.data",
    "InputError": "reenact.errors",
    "ReenactError": "reenact.errors",
    "Reference": "reenact.data",
    "State": "reenact.data",
    "Teleport": "reenact.data",
    "Trace": "reenact.trace",
    "replay": "reenact.pipeline.api",
    "verify": "reenact.pipeline.analysis.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reenact' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
