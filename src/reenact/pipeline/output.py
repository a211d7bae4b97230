"""Choosing a run's folder, and never writing over a result."""

import atexit
import contextlib
import itertools
import os
import shlex
import time
from collections.abc import Iterable
from pathlib import Path

from reenact.errors import InputError
from reenact.files import check_new, make_folder


def output_folder(out: str | None) -> Path:
    """Return `out`, or else a new dated folder under bags/, created at once so that no other run takes it.

    The dated folder is removed at exit if it is still empty.
    """
    if out:
        return Path(out).expanduser()
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in itertools.count(1):
        folder = Path("bags", stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            make_folder(folder, folder)
        except FileExistsError:
            continue
        atexit.register(_remove_if_empty, folder.absolute())
        return folder
    raise AssertionError


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def check_free(run: Path, targets: Iterable[Path]) -> None:
    """Refuse a `run` folder that cannot be written, or that holds one of the `targets`."""
    nearest = next(folder for folder in (run, *run.absolute().parents) if os.path.lexists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write into {run}: {nearest} is not a writable folder. Give another output folder.")
    for target in targets:
        if not target.is_dir() or any(target.iterdir()):
            check_new(target)


def view_command(folder: Path) -> str:
    """Return the shell command that opens `folder` in the viewer."""
    return shlex.join(["reenact", "view", str(folder.absolute())])
