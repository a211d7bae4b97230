"""Hashing files, and writing them so that nobody ever sees half of one."""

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
    """If the disk fills up in the block, the error names `output`. A failed write names no file, or only a draft."""
    try:
        yield
    except ReenactError:
        raise
    except Exception as error:  # USD and others raise errors of their own, which quote the system's words.
        code = next((code for code in NO_ROOM if os.strerror(code) in str(error)), None)
        if code is None:
            raise
        # A failed copy names its source first.
        named = str((error.filename2 or error.filename) if isinstance(error, OSError) else None)
        is_known = Path(named).is_absolute() and ".partial-" not in named
        raise OSError(code, os.strerror(code), named if is_known else str(output.absolute())) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`, for a file or a folder. It becomes `target` if the block succeeds."""
    with writing(target), _draft_in(target.parent, target.suffix) as draft:
        yield draft
        draft.replace(target)


@contextmanager
def staged_new(target: Path) -> Iterator[Path]:
    """As `staged`, but nothing is replaced. Of several processes that write one `target`, exactly one succeeds."""
    with writing(target), _draft_in(target.parent, target.suffix) as draft:
        yield draft
        _publish(draft, target)


@contextmanager
def staged_new_files(folder: Path, first: str) -> Iterator[Path]:
    """A hidden folder whose files all move into `folder` if the block succeeds. If one exists there, none moves.

    The file named `first` moves first, and so decides between processes that write it at once.
    """
    with writing(folder), _draft_in(folder) as draft:
        draft.mkdir()
        yield draft
        with ExitStack() as undo:
            for file in sorted(draft.iterdir(), key=lambda file: (file.name != first, file.name)):
                _publish(file, folder / file.name)
                undo.callback(_remove, folder / file.name)
            undo.pop_all()


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(target: Path, text: str, encoding: str = "utf-8") -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding, errors="backslashreplace", newline="")


def check_new(target: Path) -> None:
    if os.path.lexists(target):
        raise _exists(target)


def remove_stale_drafts(folder: Path, *, below: bool = True) -> None:
    """Remove what `staged` left in `folder`, and in those `below` it, in processes that have since been killed."""
    for draft in list((folder.rglob if below else folder.glob)(".partial-[0-9]*-*")):
        if not Path("/proc", draft.name.split("-")[1]).exists():
            _remove(draft)


@contextmanager
def _draft_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".partial-{os.getpid()}-{uuid.uuid4().hex[:6]}{suffix}"
    try:
        yield draft
    finally:
        _remove(draft)


def _publish(draft: Path, target: Path) -> None:
    """A rename would replace a file or an empty folder, so the name is taken by a call that fails if it exists."""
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
