"""Compiling a kernel once per machine."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from reenact.paths import cache_dir
from reenact.progress import say

# Numba notices a change to a function's own file, but not to the files of those that it calls.
_FILES = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parents[1] / "tree.py"]
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES))
FOLDER = cache_dir() / "kernels" / _SOURCES.hexdigest()[:16]
if not FOLDER.exists():
    say("Compiling the IK solver. This happens once.")

unsigned = cast(Callable[[Any], int], numba.uint64)
"""An unsigned index needs no test for a negative one, which would keep its loop from being vectorised."""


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
