"""Compiling a kernel once per machine."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from reenact.paths import cache_dir

# Numba notices a change to a function's own file, but not to the files of those that it calls.
_FILES = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parents[1] / "tree.py"]
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES))
FOLDER = cache_dir() / "kernels" / _SOURCES.hexdigest()[:16]


def inlined[F: Callable[..., Any]](function: F) -> F:
    """For a kernel that makes no arrays. Counting references to its arguments would take a quarter of its time."""
    return compiled(function, _nrt=False, forceinline=True)


def compiled[F: Callable[..., Any]](function: F, **options: Any) -> F:
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(FOLDER)
    try:
        # No fastmath: with it, a kernel that was just compiled and one loaded from the cache differ in the last bits.
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    finally:
        config.CACHE_DIR = users_folder
