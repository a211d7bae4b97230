"""Getting files: from the offline copy that REENACT_ASSETS names, or from PyPI, GitHub and Hugging Face.

The copy is a folder or tar archive of `wheels/*.whl` and `OWNER/REPO/path`. Each client honours the user's settings.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from reenact.assets.catalog import Repository
from reenact.errors import AssetError
from reenact.progress import progress_bar


def copy_from_mirror(target_of: Callable[[PurePosixPath], Path | None]) -> int:
    """Copy each file of the mirror for which `target_of` gives a path, and count them."""
    if not (location := os.environ.get("REENACT_ASSETS")):
        return 0
    mirror, copied = Path(location).expanduser(), 0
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
        raise AssetError(f"REENACT_ASSETS names {mirror}, which is not a folder or valid tar file: {error}") from error
    return copied


GITHUB_FILES = "https://raw.githubusercontent.com"


def download_wheel(requirement: str, folder: Path) -> Path:
    """Download a wheel with pip, so that the user's index, proxy and certificate settings apply."""
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input"]
    command += ["--progress-bar=raw", "--disable-pip-version-check", "--dest", str(folder), requirement]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as pip,
        progress_bar(requirement, None, "B", unit_scale=True) as bar,
    ):
        for line in pip.stdout or ():
            if match := re.match(r"Progress (\d+) of (\d+)", line):
                bar.total = int(match[2])
                bar.update(int(match[1]) - bar.n)
        if pip.wait():
            errors.seek(0)
            raise AssetError("pip says: " + (errors.read().strip().splitlines() or ["nothing"])[-1])
    return next(folder.glob("*.whl"))


def download_from_github(repository: Repository, paths: dict[str, Path]) -> None:
    """`paths` maps names in the repository to the files to write."""
    import http.client
    import urllib.parse
    import urllib.request

    with progress_bar(repository.name, len(paths), "file") as bar:
        for name, target in paths.items():
            url = f"{GITHUB_FILES}/{repository.name}/{repository.revision}/{urllib.parse.quote(name)}"
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with urllib.request.urlopen(url, timeout=60) as response, target.open("wb") as file:
                    shutil.copyfileobj(response, file)
            except (OSError, http.client.HTTPException) as error:
                raise AssetError(f"{name}: {error}") from error
            bar.update()


def download_from_huggingface(repository: Repository, paths: dict[str, Path]) -> None:
    import huggingface_hub

    for name, target in paths.items():
        try:
            cached = huggingface_hub.hf_hub_download(repository.name, name, revision=repository.revision)
        except Exception as error:  # The hub's errors come from whichever HTTP client it uses, with no common base.
            cause = error.__cause__ or error
            raise AssetError(
                f"{name}: {(str(cause).strip() or repr(cause)).splitlines()[0].removesuffix(': None.')}"
            ) from error
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cached, target)
