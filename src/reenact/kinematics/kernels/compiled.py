"""The compiler of the IK solver's kernels."""

from pathlib import Path

from reenact.compiling import Compiler, unsigned

__all__ = ["COMPILER", "compiled", "inlined", "unsigned"]

COMPILER = Compiler("the IK solver", [*Path(__file__).parent.glob("*.py"), Path(__file__).parents[1] / "tree.py"])
compiled, inlined = COMPILER.compiled, COMPILER.inlined
