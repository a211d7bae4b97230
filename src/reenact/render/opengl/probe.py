"""Choosing an OpenGL. Each is tried in a child process, since a broken driver may crash the one that loads it."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import moderngl

from reenact.errors import ReenactError
from reenact.render.opengl.context import REMEDY, describe_context, mesa_dir, open_from

_CHILD = "import sys; from reenact.render.opengl.probe import try_here; try_here(sys.argv[1])"
_SECONDS = 60


def probe_opengl() -> str:
    """What draws, such as `EGL, llvmpipe (Mesa 22.3.6)`."""
    try:
        return probe(None)
    except ReenactError:
        if not mesa_dir().exists():
            raise
    return f"{probe(mesa_dir())}, from the cache"


def open_context() -> moderngl.Context:
    """On the system's OpenGL, or else on the cached Mesa."""
    # A process keeps the first EGL that it loads, so where there is a choice a child tries the system's.
    return open_from(mesa_dir() if mesa_dir().exists() and not _system_works() else None)


@cache
def _system_works() -> bool:
    try:
        return bool(probe(None))
    except ReenactError:
        return False


def probe(prefix: Path | None) -> str:
    command = [sys.executable, "-c", _CHILD, str(prefix or "")]
    try:
        child = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise ReenactError(f"OpenGL did not start within {_SECONDS} s. {REMEDY}") from None
    answer = (child.stdout.strip().splitlines() or [""])[-1]
    if child.returncode:
        raise ReenactError(answer or f"OpenGL crashed (status {child.returncode}). {REMEDY}")
    return answer


def try_here(prefix: str) -> None:
    try:
        context = open_from(Path(prefix) if prefix else None)
        target = context.simple_framebuffer((4, 4))
        target.clear(1, 0, 0)
        if target.read()[:3] != b"\xff\0\0":
            raise ReenactError(f"{describe_context(context)} starts but draws nothing. {REMEDY}")
    except ReenactError as error:
        print(error)
        sys.exit(1)
    print(describe_context(context))
