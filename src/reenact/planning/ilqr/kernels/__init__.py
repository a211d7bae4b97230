"""The inner loops of iLQR, compiled by Numba. They call MuJoCo's C library directly, and hold no Python lock."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from reenact.compiling import Compiler

COMPILER = Compiler("the planner", Path(__file__).parent.glob("*.py"))
compiled = COMPILER.compiled


def inner[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile a kernel that only other kernels call, omitting the Python wrapper, which dominates compile time."""
    return compiled(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile an inner kernel that allocates no arrays, and so needs no reference counting."""
    return inner(function, _nrt=False, forceinline=True)
