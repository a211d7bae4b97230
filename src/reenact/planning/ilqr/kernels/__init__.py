"""The inner loops of iLQR, compiled by Numba. They call MuJoCo's C library directly, and hold no Python lock."""

from pathlib import Path

from reenact.compiling import Compiler

COMPILER = Compiler("the planner", Path(__file__).parent.glob("*.py"))
compiled, inlined = COMPILER.compiled, COMPILER.inlined
