"""The offline copy that REENACT_ASSETS names: a folder or tar archive of `wheels/*.whl` and `OWNER/REPO/path`."""

import os
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from reenact.errors import AssetError


def copy_from_mirror(target_of: Callable[[PurePosixPath], Path | None]) -> int:
    """Copy each file of the mirror for which `target_of` gives a path, and count them."""
    location = os.environ.get("REENACT_ASSETS")
    if not location:
        return 0
    mirror = Path(location).expanduser()
    copied = 0
    if mirror.is_dir():
        for path in mirror.rglob("*"):
            if path.is_file() and (target := target_of(PurePosixPath(path.relative_to(mirror)))):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
                copied += 1
        return copied
    try:
        with tarfile.open(mirror, "r|*") as archive:
            for member in archive:
                if member.isfile() and (target := target_of(PurePosixPath(member.name))):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(archive.extractfile(member), file)  # type: ignore[arg-type]
                    copied += 1
    except (tarfile.TarError, EOFError, FileNotFoundError) as error:
        raise AssetError(f"REENACT_ASSETS names {mirror}, which is no folder or whole tar archive: {error}") from error
    return copied
