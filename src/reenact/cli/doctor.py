"""`reenact doctor`: each component, and how to fix it."""

import importlib
import sys
from collections.abc import Callable

from reenact.cli.verb import argument, verb
from reenact.errors import ReenactError, pip_install
from reenact.paths import cache_dir

_ESSENTIAL_ASSETS = ("holosoma", "holosoma-policies")
_FIX = "Run `reenact doctor --fix`."


@argument("--fix", "download what is missing, and compile the IK solver", action="store_true")
@argument("--quiet", "print only problems", action="store_true")
@verb("doctor", "check each component and say how to fix it", "doctor", "doctor --fix")
def _doctor(fix: bool, quiet: bool) -> int:
    checks: dict[str, Callable[[bool], str]] = {
        "Python": lambda _: f"{sys.version.split()[0]} at {sys.executable}",
        "MuJoCo": lambda _: _package("mujoco"),
        "ONNX Runtime": lambda _: _package("onnxruntime"),
        "Video": _video,
        "Cache": _cache,
        "Assets": _assets,
        "IK solver": _kernels,
        "ROS 2": _ros,
        "OpenGL": _opengl,
    }
    problems = 0
    for name, check in checks.items():
        try:
            found = check(fix)
            if not quiet:
                print(f"ok       {name}: {found}", flush=True)
        except (ReenactError, OSError) as error:
            problems += 1
            print(f"PROBLEM  {name}: {error}", flush=True)
    return int(problems > 0)


def _package(name: str) -> str:
    try:
        return str(importlib.import_module(name).__version__)
    except ImportError as error:
        raise ReenactError(f"{error}. Run `{pip_install('--force-reinstall', name)}`.") from error


def _video(_: bool) -> str:
    version = _package("av")
    import av

    if "libx264" not in av.codecs_available:
        remedy = pip_install("--force-reinstall", "--only-binary", "av", "av")
        raise ReenactError(f"PyAV has no H.264 encoder. Run `{remedy}`.")
    return f"PyAV {version} with H.264"


def _cache(_: bool) -> str:
    import shutil
    import tempfile

    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_dir()).close()
    except OSError as error:
        raise ReenactError(f"Cannot write {cache_dir()}: {error.strerror}. Set REENACT_CACHE to a folder.") from error
    return f"{cache_dir()}, {shutil.disk_usage(cache_dir()).free / 1e9:.0f} GB free"


def _assets(fix: bool) -> str:
    from reenact.assets.store import fetch, folder_of

    for name in _ESSENTIAL_ASSETS:
        if not (fetch if fix else folder_of)(name).is_dir():
            raise ReenactError(f"{name} is not fetched. {_FIX}")
    return "the G1 and its policies are fetched; `reenact assets list` shows the rest"


def _kernels(fix: bool) -> str:
    if fix:
        from reenact.kinematics.warm_up import compile_kernels
        from reenact.robots import load_robot

        compile_kernels(load_robot("g1"))
    return f"Numba {_package('numba')}; it is compiled by `reenact doctor --fix`, or else on first use"


def _ros(fix: bool) -> str:
    from reenact.ros.runtime import has_ros, probe_ros

    if not fix and not has_ros():
        raise ReenactError(f"No Jazzy is sourced, and the runtime is not fetched. {_FIX}")
    return probe_ros()


def _opengl(fix: bool) -> str:
    from reenact.render.opengl import install_opengl, probe_opengl

    try:
        return probe_opengl()
    except ReenactError:
        if not fix:
            raise
    install_opengl()
    return probe_opengl()
