"""Hashing files, and writing them so that nobody ever sees half of one."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reenact.errors import InputError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`, for a file or a folder. It becomes `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".partial-{os.getpid()}-{uuid.uuid4().hex[:6]}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        _remove(draft)


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(target: Path, text: str, encoding: str = "utf-8") -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding, errors="backslashreplace", newline="")


def check_new(target: Path) -> None:
    if os.path.lexists(target):
        raise InputError(f"{target} exists, and a result is never overwritten. Give another --out.")


def remove_stale_drafts(folder: Path, *, below: bool = True) -> None:
    """Remove what `staged` left in `folder`, and in those `below` it, in processes that have since been killed."""
    for draft in list((folder.rglob if below else folder.glob)(".partial-[0-9]*-*")):
        if not Path("/proc", draft.name.split("-")[1]).exists():
            _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
