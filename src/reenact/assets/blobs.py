"""Meshes and textures under the hash of their content, which is how scenes and traces name them."""

import re
import shutil
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from reenact.assets.catalog import catalog
from reenact.assets.store import fetch, folder_of
from reenact.errors import DamageError, InputError
from reenact.files import sha256_of, staged
from reenact.paths import cache_dir
from reenact.progress import Notes

BLOB_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9]{1,8}")
_notes = Notes()


def blob_dir() -> Path:
    return cache_dir() / "blobs"


def intern(path: Path) -> str:
    """Copy the file into the cache, and return its name there."""
    name = _hash_of(path) + path.suffix.lower()
    store(path, blob_dir() / name)
    return name


def store(source: Path, target: Path) -> None:
    """Copy `source` to the hash-named `target`, unless an intact copy is there already."""
    if not is_intact(target):
        with staged(target) as draft:
            shutil.copyfile(source, draft)


def is_intact(blob: Path) -> bool:
    """Return whether the file exists and matches the hash in its name."""
    return blob.is_file() and _hash_of(blob) == blob.name.partition(".")[0]


def withheld_by(path: Path) -> str | None:
    """Return the non-redistributable asset that this file belongs to, or None."""
    private = (name for name, asset in catalog().items() if not asset.redistributable)
    return next((name for name in private if path.is_relative_to(folder_of(name))), None)


def locate(name: str, folders: Sequence[Path] = (), asset: str | None = None) -> Path:
    """Find an intact blob in `folders`, in the cache, or else in the `asset` that it came from."""
    if not BLOB_NAME.fullmatch(name):
        raise InputError(f"The scene names the file {name!r}, which is not a hash. It was not written by reenact.")
    copies = [folder / name for folder in (*folders, blob_dir()) if (folder / name).is_file()]
    if intact := next(filter(is_intact, copies), None):
        _notes.say(f"Warning: {copy} is damaged, so {intact} is used." for copy in copies[: copies.index(intact)])
        return intact
    for path in fetch(asset).rglob("*") if asset else ():
        if path.suffix.lower() == Path(name).suffix and intern(path) == name:
            return blob_dir() / name
    if copies:
        raise DamageError(f"{copies[0]} is damaged: it does not have the hash in its name", "Copy the run again.")
    places = " or ".join(str(folder) for folder in (*folders, blob_dir()))
    raise InputError(f"The scene's file {name} is not in {places}. Copy the whole run folder, with its assets/.")


def _hash_of(path: Path) -> str:
    status = path.stat()
    return _cached_hash(path, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=4096)
def _cached_hash(path: Path, _changed: int, _size: int) -> str:
    return sha256_of(path)
