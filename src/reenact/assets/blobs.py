"""Meshes and textures under the hash of their content, which is how scenes and traces name them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from reenact.assets.catalog import catalog
from reenact.assets.store import fetch, folder_of
from reenact.errors import InputError
from reenact.files import copy_once, sha256_of
from reenact.paths import cache_dir

BLOB_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9]{1,8}")


def blob_dir() -> Path:
    return cache_dir() / "blobs"


def intern(path: Path) -> str:
    """Put a copy of the file into the cache, and give its name there."""
    status = path.stat()
    name = _digest(path, status.st_mtime_ns, status.st_size) + path.suffix.lower()
    copy_once(path, blob_dir() / name)
    return name


def withheld_by(path: Path) -> str | None:
    """The asset that forbids passing this file on, if any."""
    private = (name for name, asset in catalog().items() if not asset.redistributable)
    return next((name for name in private if path.is_relative_to(folder_of(name))), None)


def locate(name: str, folders: Sequence[Path] = (), asset: str | None = None) -> Path:
    """Find a blob in `folders`, in the cache, or else in the `asset` that it came from."""
    if not BLOB_NAME.fullmatch(name):
        raise InputError(f"The scene names the file {name!r}, which is not a hash. It was not written by reenact.")
    for folder in (*folders, blob_dir()):
        if (folder / name).is_file():
            return folder / name
    for path in fetch(asset).rglob("*") if asset else ():
        if path.suffix.lower() == Path(name).suffix and intern(path) == name:
            return blob_dir() / name
    places = " or ".join(str(folder) for folder in (*folders, blob_dir()))
    raise InputError(f"The scene's file {name} is not in {places}. Copy the whole run folder, with its assets/.")


@lru_cache(maxsize=4096)
def _digest(path: Path, _modified: int, _size: int) -> str:
    return sha256_of(path)
