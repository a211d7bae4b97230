"""Opening an EGL context in this process, whatever MuJoCo was told to use."""

import os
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
    """It exists only once the installation in it is whole."""
    return cache_dir() / "mesa" / "ready"


def open_from(prefix: Path | None) -> moderngl.Context:
    """With the libraries under `prefix`, or the system's. EGL lists GPUs before the software device."""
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
