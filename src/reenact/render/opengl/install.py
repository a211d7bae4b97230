"""Putting conda-forge's Mesa into the cache, for a machine that has no EGL."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from reenact.errors import ReenactError
from reenact.progress import say
from reenact.render.opengl.probe import mesa_dir, probe, probe_opengl

_PACKAGES = ("mesalib>=25", "libegl", "libgl")
_RATTLER = "py-rattler>=0.15,<1"
_BY_HAND = "Or install the system's Mesa (Debian, Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri)."
_WITH_RATTLER = """
import asyncio, os, pathlib, sys, rattler

async def main(prefix, downloads, *specs):
    gateway = rattler.Gateway(cache_dir=pathlib.Path(downloads))
    records = await rattler.solve(["conda-forge"], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=pathlib.Path(downloads), show_progress=False)

asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # Its threads may crash the interpreter as it shuts down.
"""


def install_opengl() -> None:
    """Install Mesa unless OpenGL works already. This is safe to interrupt and to run concurrently."""
    from filelock import FileLock

    if _works():
        return
    ready = mesa_dir()
    ready.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(ready.with_name("lock")):
        if ready.exists() and _works():
            return
        # Conda writes the prefix into its files, so they cannot be staged and moved. A symlink marks completion.
        prefix, scratch = ready.with_name("prefix"), ready.with_name("scratch")
        ready.unlink(missing_ok=True)
        shutil.rmtree(prefix, ignore_errors=True)
        say(
            f"This machine has no working EGL. Downloading Mesa (MIT), LLVM (Apache-2.0) and the open-source libraries "
            f"that they need from conda-forge into {prefix}: about 400 MB on disk."
        )
        _install(prefix, scratch)
        try:
            probe(prefix)
        except ReenactError as error:
            raise ReenactError(
                f"The Mesa in {prefix} does not start. It needs the libstdc++ of GCC 12 or later: on an older system, "
                f"set LD_PRELOAD={prefix}/lib/libstdc++.so.6 and try again. {_BY_HAND}"
            ) from error
        ready.symlink_to(prefix.name)
        shutil.rmtree(scratch, ignore_errors=True)


def _works() -> bool:
    with suppress(ReenactError):
        return bool(probe_opengl())
    return False


def _install(prefix: Path, scratch: Path) -> None:
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run(Path(conda).name, [conda, "create", "--yes", "--quiet", "--prefix", str(prefix), *channel, *_PACKAGES])
        return
    say("Downloading the conda installer py-rattler (BSD-3-Clause) from PyPI.")
    tool = scratch / "rattler"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-input", "--only-binary=:all:", "--upgrade"]
    _run("pip", [*pip, "--target", str(tool), _RATTLER])
    command = [sys.executable, "-P", "-c", _WITH_RATTLER, str(prefix), str(scratch / "downloads"), *_PACKAGES]
    _run("py-rattler", command, PYTHONPATH=str(tool))


def _run(name: str, command: list[str], **variables: str) -> None:
    child = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, errors="replace")
    if child.returncode:
        cause = ((child.stderr.strip() or child.stdout.strip()).splitlines() or ["nothing"])[-1]
        raise ReenactError(f"Could not install Mesa; {name} says: {cause}\nCheck the network and try again. {_BY_HAND}")
