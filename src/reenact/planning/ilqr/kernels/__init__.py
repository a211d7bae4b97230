"""The inner loops of iLQR, compiled by Numba. They call MuJoCo's C library directly, and hold no Python lock."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from reenact.compiling import Compiler

COMPILER = Compiler("the planner", Path(__file__).parent.glob("*.py"))
compiled = COMPILER.compiled


def inner[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """For a kernel that only kernels call. The code that unpacks Python's arguments takes most of the compile time."""
    return compiled(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """For an inner kernel that makes no arrays, and so need not count references."""
    return inner(function, _nrt=False, forceinline=True)
