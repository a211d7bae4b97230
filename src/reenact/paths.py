"""Where the package's own files and the user's cache lie."""

import os
import sysconfig
from functools import cache
from pathlib import Path


@cache
def share_dir() -> Path:
    """The folder that holds `config/`, `launch/` and `urdf/`: the checkout, or share/reenact of the installation."""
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
