"""Finding the meshes and textures that a model names by their paths on another machine."""

import os
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from reenact.assets.store import fetch
from reenact.errors import InputError
from reenact.robots.packages import find_in_package, package_name

# Only these kinds are copied into a run folder, so that an untrusted model cannot leak other files.
_SUFFIXES = (".stl", ".obj", ".msh", ".dae", ".glb", ".ply", ".png", ".ktx")


class AssetFinder:
    def __init__(self, beside: Path, assets: str | None) -> None:
        """`assets` is a comma-separated list of folders."""
        self._beside = beside.absolute()
        self._given = [Path(name.strip()).expanduser().absolute() for name in (assets or "").split(",") if name.strip()]
        for folder in self._given:
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder. Give --assets the folder of the meshes and textures.")
        self.packages: set[str] = set()
        """The packages that the model names. One package's folder is not searched for another's files."""
        self._used: dict[str, None] = {}
        self._found, self.missing = 0, list[str]()

    def find(self, name: str, folder: str = "") -> Path | None:
        found = self._search(name, folder)
        self._found += bool(found)
        self.missing += [] if found else [name]
        return found

    def _search(self, name: str, folder: str) -> Path | None:
        """Find a file at its written path, or else by the longest tail of that path under a known folder."""
        path = PurePosixPath(os.path.normpath(name.replace("\\", "/").split("://")[-1]))
        if path.suffix.lower() not in _SUFFIXES:
            return None
        if os.path.isfile(as_written := self._beside / folder / path):  # noqa: PTH113 (it survives any OSError)
            return as_written
        parts = [part for part in path.parts if part not in ("/", "..")]
        roots = [*self._given, self._beside]
        if name.startswith("package://"):
            if found := find_in_package("package://" + "/".join(parts), roots, self.packages):
                self._used[str(next(root for root in roots if found.is_relative_to(root)))] = None
                return found
            roots = [root for root in roots if not {root.name, package_name(root)} & self.packages - {parts[0]}]
        return self._by_end(parts, roots) or self._by_end(parts, self._known(name, parts))

    def notes(self, where: Path) -> list[str]:
        """Return notes on the search, after all calls of `find`. Raise an error if none of the files was found."""
        remedy = "Name the folder that holds them with --assets."
        if self.missing and not self._found:
            raise InputError(f"{where}: none of the model's files is here, such as {self.missing[0]}. {remedy}")
        notes = [f"Files that the model names on another machine were found in {root}." for root in self._used]
        warning = f"Warning: rendered without these files, which were not found: {', '.join(self.missing)}. {remedy}"
        return [*notes, warning] if self.missing else notes

    def _by_end(self, parts: list[str], roots: list[Path]) -> Path | None:
        for start in range(len(parts)):
            for root in roots:
                if os.path.isfile(found := root.joinpath(*parts[start:])):  # noqa: PTH113
                    self._used[str(root)] = None
                    return found
        return None

    def _known(self, name: str, parts: list[str]) -> list[Path]:
        if name.startswith("package://"):
            prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
            return [Path(prefix, "share") for prefix in prefixes]
        # LIBERO's recordings have paths with its former name, chiliocosm.
        if {"libero", "chiliocosm"} & set(parts) and "robosuite" not in parts:
            return [folder / "libero" / "assets" for folder in _installed("libero")]
        if "robosuite" in parts:
            installed = [folder / "models" / "assets" for folder in _installed("robosuite")]
            return installed if self._by_end(parts, installed) else [fetch("robosuite")]
        return []


def _installed(package: str) -> list[Path]:
    spec = find_spec(package)
    return [Path(folder) for folder in (spec.submodule_search_locations or ())] if spec else []
