"""The locations of the package's data files and of the user's cache."""

import os
import sysconfig
from functools import cache
from pathlib import Path


@cache
def share_dir() -> Path:
    """Return the folder with `config/`, `launch/` and `urdf/`: the checkout, or the installed share/reenact."""
    parents = Path(__file__).resolve().parents
    prefixes = [*parents, Path(sysconfig.get_path("data"))]
    for folder in [parents[2], *(prefix / "share" / "reenact" for prefix in prefixes)]:
        if (folder / "config" / "assets.yaml").is_file():
            return folder
    raise RuntimeError(f"The installation at {parents[0]} has no share/reenact/config. Install reenact again.")


def config_dir() -> Path:
    return share_dir() / "config"


def cache_dir() -> Path:
    if folder := os.environ.get("REENACT_CACHE"):
        return Path(folder).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("reenact")
