"""Opening an EGL context. Each OpenGL is tried in a child process, since a broken driver may crash its host."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import moderngl

from reenact.errors import ReenactError
from reenact.paths import cache_dir

REMEDY = (
    "Run `reenact doctor --fix`, which puts Mesa into the cache without root, "
    "or install the system's (Debian, Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri)."
)
_MOST_DEVICES = 16


def mesa_dir() -> Path:
    """Return the path of the cached Mesa, which exists only once the installation is complete."""
    return cache_dir() / "mesa" / "ready"


def open_from(prefix: Path | None) -> moderngl.Context:
    """Open a context with the libraries under `prefix`, or the system's. EGL lists GPUs before software."""
    folder = f"{prefix}/lib/" if prefix else ""
    if prefix:
        os.environ["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(prefix / "share/glvnd/egl_vendor.d/50_mesa.json")
    # Mesa warns of every GPU that it has no driver for.
    os.environ.setdefault("EGL_LOG_LEVEL", "fatal")
    chosen, errors = os.environ.get("MUJOCO_EGL_DEVICE_ID", ""), []
    for index in [int(chosen)] if chosen.isdecimal() else range(_MOST_DEVICES):
        options = {"libegl": f"{folder}libEGL.so.1", "libgl": f"{folder}libGL.so.1", "device_index": index}
        try:
            return moderngl.create_context(330, standalone=True, backend="egl", **options)  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises the base class.
            errors.append(str(error).strip())
    raise ReenactError(f"No OpenGL 3.3 through EGL ({errors[0]}). {REMEDY}")


def describe_context(context: moderngl.Context) -> str:
    device, driver = context.info["GL_RENDERER"], context.info["GL_VERSION"].replace("(Core Profile) ", "")
    return f"EGL, {device.partition(' (')[0]} ({driver.partition(' ')[2] or driver})"


_CHILD = "import sys; from reenact.render.opengl.probe import try_here; try_here(sys.argv[1])"
_SECONDS = 60


def probe_opengl() -> str:
    """Return a description of the working OpenGL, such as `EGL, llvmpipe (Mesa 22.3.6)`."""
    try:
        return probe(None)
    except ReenactError:
        if not mesa_dir().exists():
            raise
    return f"{probe(mesa_dir())}, from the cache"


def open_context() -> moderngl.Context:
    """Open a context on the system's OpenGL, or else on the cached Mesa."""
    # A process keeps the first EGL that it loads, so where there is a choice a child tries the system's.
    return open_from(mesa_dir() if mesa_dir().exists() and not _system_works() else None)


def has_loaded_driver() -> bool:
    """Return whether an EGL driver is loaded. If so, a fork cannot render, as it lacks the driver's threads."""
    return "libEGL_" in Path("/proc/self/maps").read_text(errors="replace")


@cache
def _system_works() -> bool:
    try:
        return bool(probe(None))
    except ReenactError:
        return False


def probe(prefix: Path | None) -> str:
    command = [sys.executable, "-P", "-c", _CHILD, str(prefix or "")]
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
            raise ReenactError(f"{describe_context(context)} starts but renders nothing. {REMEDY}")
    except ReenactError as error:
        print(error)
        sys.exit(1)
    print(describe_context(context))
