"""A dataset's files on this machine."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reenact.errors import InputError


@dataclass(frozen=True)
class Location:
    """A dataset's file or folder."""

    name: str
    """As messages should name it."""
    path: Path

    def file(self, name: str) -> Path:
        """A file of the folder. `name` may come from the dataset itself, so it is not let out of the folder."""
        path = self.path / self._inside(name)
        root = self.path.resolve()
        # The files of a Hugging Face snapshot are links to elsewhere in its cache.
        if root.parent.name == "snapshots" and root.parent.parent.name.startswith("datasets--"):
            root = root.parents[2]
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise InputError(f"{self.name}: {name} is a link that leaves the dataset's folder. Copy the file there.")
        return path

    def names(self, folder: str) -> list[str]:
        """The files below one of its folders, in order."""
        found = (self.path / folder).rglob("*")
        return sorted(path.relative_to(self.path).as_posix() for path in found if not path.is_dir())

    def _inside(self, name: str) -> str:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise InputError(f"{self.name}: the path {name!r} leaves the dataset's folder. Correct its metadata.")
        return name
