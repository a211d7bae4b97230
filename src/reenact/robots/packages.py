"""Finding the files of ROS packages, with no ROS."""

import contextlib
import os
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

_LEVELS_SEARCHED = 4


def package_name(folder: Path) -> str | None:
    """Return the name in a folder's package.xml. The folder itself is often renamed when it is copied."""
    with contextlib.suppress(OSError, ET.ParseError):
        return (ET.parse(folder / "package.xml").findtext("name") or "").strip() or None
    return None


def package_folders(start: Path) -> dict[str, Path]:
    """Return the packages around `start` by name: those that contain it, their neighbours, and the sourced ones."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    above = [start, *start.parents]
    near = [each for folder in above[:_LEVELS_SEARCHED] for each in (folder, *_children(folder))]
    sourced = [each for prefix in prefixes for each in _children(Path(prefix, "share"))]
    # The last wins: the nearer folder, and a stated name over a folder's own.
    folders = [*near, *above, *sourced][::-1]
    return {folder.name: folder for folder in folders} | {name: f for f in folders if (name := package_name(f))}


def find_in_package(name: str, roots: Iterable[Path], others: Iterable[str] = ()) -> Path | None:
    """Find the file `package://NAME/path` in or below one of the folders `roots`.

    That package's folder is preferred to any other that holds `path`. Folders of the packages `others` are skipped.
    """
    package, _, inside = name.removeprefix("package://").partition("/")
    roots, foreign = list(roots), set(others) - {package}
    exact = [root / package for root in roots] + [root for root in roots if package in (root.name, package_name(root))]
    loose = [root for root in roots if not {root.name, package_name(root)} & foreign]
    return next((folder / inside for folder in (*exact, *loose) if os.path.isfile(folder / inside)), None)  # noqa: PTH113


def find_moved(name: str, start: Path, folders: Mapping[str, Path]) -> Path | None:
    """Find a file that is not at its written path from the folder `start`, whose `package_folders` are `folders`.

    A relative path may begin in a parent folder. An absolute path, such as xacro writes for `$(find NAME)`, comes from
    another machine. It is resolved from a package, or a parent of `start`, that it passes through.
    """
    above, path = [start, *start.parents], PurePosixPath(name.replace("\\", "/"))
    places = [folder / path for folder in above[:_LEVELS_SEARCHED]] * (not path.is_absolute())
    for depth, part in enumerate(path.parts[:-1], 1):
        if (folder := folders.get(part)) and (folder in above or package_name(folder)):
            places.append(folder.joinpath(*path.parts[depth:]))
    return next(filter(os.path.isfile, places), None)


def _children(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(each for each in folder.iterdir() if os.path.isdir(each))  # noqa: PTH112 - it survives any OSError.
    return []
