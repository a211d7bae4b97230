"""Compiling a set of Numba kernels once per machine."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

import numba

from reenact.paths import cache_dir
from reenact.progress import say

unsigned = cast(Callable[[Any], int], numba.uint64)
"""Casts an index to unsigned, so that Numba omits the negative-index check that prevents vectorisation."""


class Compiler:
    def __init__(self, name: str, sources: Iterable[Path]) -> None:
        """`sources` lists every kernel file, as Numba's cache misses changes in the files of called functions."""
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources)))
        self.folder = cache_dir() / "kernels" / digest.hexdigest()[:16]
        if not self.folder.exists():
            say(f"Compiling {name}. This happens once, and takes up to a minute.")

    def inlined[F: Callable[..., Any]](self, function: F) -> F:
        """Compile a kernel that allocates no arrays, without reference counting (a quarter of its run time)."""
        return self.compiled(function, _nrt=False, forceinline=True)

    def compiled[F: Callable[..., Any]](self, function: F, **options: Any) -> F:
        config: Any = numba.config
        users_folder, config.CACHE_DIR = config.CACHE_DIR, str(self.folder)
        try:
            # No fastmath: with it, a kernel that was just compiled and one from the cache differ in the last bits.
            return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
        finally:
            config.CACHE_DIR = users_folder
