"""Hashing files, and writing them atomically."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from reenact.errors import NO_ROOM, InputError, ReenactError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    """Make a disk-full error in the block name `output`, if it names no file or only a temporary one."""
    try:
        yield
    except ReenactError:
        raise
    except Exception as error:  # USD and others raise their own types, which quote the OS message.
        code = next((code for code in NO_ROOM if os.strerror(code) in str(error)), None)
        if code is None:
            raise
        # A failed copy names its source first.
        named = str((error.filename2 or error.filename) if isinstance(error, OSError) else None)
        is_known = Path(named).is_absolute() and ".partial-" not in named
        raise OSError(code, os.strerror(code), named if is_known else str(output.absolute())) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, which is renamed to `target` if the block succeeds."""
    with writing(target), _draft_in(target.parent, target.suffix) as draft:
        yield draft
        draft.replace(target)


@contextmanager
def staged_new(target: Path) -> Iterator[Path]:
    """Like `staged`, but never overwrite. Of several processes that write one `target`, exactly one succeeds."""
    with writing(target), _draft_in(target.parent, target.suffix) as draft:
        yield draft
        _publish(draft, target)


@contextmanager
def staged_new_files(folder: Path, first: str) -> Iterator[Path]:
    """Yield a temporary folder whose files move into `folder` on success: all, or none if any exists there.

    The file named `first` moves first, so it decides a race between processes.
    """
    with writing(folder), _draft_in(folder) as draft:
        draft.mkdir()
        yield draft
        with ExitStack() as undo:
            for file in sorted(draft.iterdir(), key=lambda file: (file.name != first, file.name)):
                _publish(file, folder / file.name)
                undo.callback(_remove, folder / file.name)
            undo.pop_all()


def make_folder(folder: Path, output: Path) -> None:
    """Create `folder` for `output`. Unless it exists or the disk is full, a failure is an `InputError`."""
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise OSError(error.errno, error.strerror, str(output.absolute())) from error
        if error.errno == errno.EEXIST and os.path.lexists(folder):
            raise
        raise InputError(f"Cannot make {output.absolute()}: {error.strerror}. Name another folder as --out.") from error


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(target: Path, text: str, encoding: str = "utf-8") -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding, errors="backslashreplace", newline="")


def check_new(target: Path) -> None:
    if os.path.lexists(target):
        raise _exists(target)


def remove_stale_drafts(folder: Path, *, below: bool = True) -> None:
    """Remove temporary files that killed processes left in `folder` and, with `below`, in its subfolders.

    Those of other machines and containers stay, as their processes cannot be seen from here.
    """
    for draft in list((folder.rglob if below else folder.glob)(f".partial-[0-9]*-{_machine()}*")):
        if not Path("/proc", draft.name.split("-")[1]).exists():
            _remove(draft)


def draft_path(folder: Path, suffix: str = "") -> Path:
    """Return a new temporary name in `folder`, which `remove_stale_drafts` recognises if this process is killed."""
    return folder / f".partial-{os.getpid()}-{_machine()}{uuid.uuid4().hex[:6]}{suffix}"


def _machine() -> str:
    """Return six hex digits that identify the host and the namespace of this process's id."""
    return hashlib.sha256(f"{os.uname().nodename} {Path('/proc/self/ns/pid').resolve().name}".encode()).hexdigest()[:6]


@contextmanager
def _draft_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    draft = draft_path(folder, suffix)
    try:
        yield draft
    finally:
        _remove(draft)


def _publish(draft: Path, target: Path) -> None:
    """Move `draft` to `target` without overwriting. A plain rename would replace a file or an empty folder."""
    try:
        if draft.is_dir():
            target.mkdir()
        else:
            try:
                target.hardlink_to(draft)
                return
            except OSError:  # The file system may have no hard links.
                target.touch(exist_ok=False)
    except FileExistsError:
        raise _exists(target) from None
    draft.replace(target)


def _exists(target: Path) -> InputError:
    return InputError(f"{target} exists, and a result is never overwritten. Give another --out.")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def open_hdf5(path: Path) -> Any:
    """An `h5py.File`. It takes no lock, which network file systems often refuse."""
    import h5py

    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        # HDF5 shares a file that this process already has open, as a notebook may, and only with the same flags.
        if "locking" not in str(error):
            raise
        return h5py.File(path, "r")
