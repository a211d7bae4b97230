"""The output files of one episode's render. They are moved into place together, once all are complete."""

import json
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from reenact.files import check_new, draft_path, make_folder, sha256_of
from reenact.render.provenance import write_provenance
from reenact.settings import RenderSettings

PROVENANCE, STAGE, SOURCE_VIDEO = "provenance.json", "usd", "source_video.mp4"


class Outputs:
    def __init__(self, out: Path, names: Iterable[str]) -> None:
        """`names` lists every file that will be written, except the provenance."""
        self._out, self._names = out, list(names)
        self._refuse_overwriting()
        self._drafts = draft_path(out)
        self._archives: dict[str, zipfile.ZipFile] = {}
        self._open = ExitStack()

    def begin(self) -> None:
        make_folder(self._drafts, self._out)
        self._open.callback(shutil.rmtree, self._drafts, ignore_errors=True)

    def close(self) -> None:
        self._open.close()

    def draft(self, name: str) -> Path:
        return self._drafts / name

    def add_array(self, name: str, key: str, array: np.ndarray) -> None:
        """Add an array to the npz file `name`."""
        if name not in self._archives:
            archive = zipfile.ZipFile(self.draft(name), "w", zipfile.ZIP_DEFLATED, compresslevel=1)
            self._archives[name] = self._open.enter_context(archive)
        with self._archives[name].open(f"{key}.npy", "w") as member:
            np.save(member, array)

    def finish(self, record: dict[str, Any], *, failed: bool) -> list[Path]:
        for archive in self._archives.values():
            archive.close()
        self._refuse_overwriting()
        files = {self._out / (_labelled(name) if failed else name): self.draft(name) for name in self._names}
        hashes = {
            str(path.name / file.relative_to(draft)): sha256_of(file)
            for path, draft in files.items()
            for file in (sorted(draft.rglob("*.*")) if draft.is_dir() else [draft])
        }
        write_provenance(self.draft(PROVENANCE), record | {"outputs": hashes})
        files[self._out / PROVENANCE] = self.draft(PROVENANCE)
        for path, draft in files.items():
            draft.replace(path)
        return list(files)

    def _refuse_overwriting(self) -> None:
        for name in (*self._names, *map(_labelled, self._names), PROVENANCE):
            check_new(self._out / name)


def _labelled(name: str) -> str:
    return f"{name[:-4]}_failed{name[-4:]}" if name.endswith((".mp4", ".png")) else name


def damaged_output(folder: Path) -> str | None:
    """Describe the first damaged file of a finished render. Return None if all are intact or there is no render."""
    if not (folder / PROVENANCE).exists():
        return None
    try:
        record = json.loads((folder / PROVENANCE).read_bytes())
        hashes = record["outputs"].items()
        # The source video is assembled from the finished videos, after the provenance is first written.
        if record.get("settings", {}).get("source_video") and SOURCE_VIDEO not in record["outputs"]:
            return f"{folder / SOURCE_VIDEO} was not finished"
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{folder / PROVENANCE} is damaged"
    for name, digest in hashes:
        if not (folder / name).is_file() or sha256_of(folder / name) != digest:
            return f"{folder / name} is missing or damaged"
    return None


def figure_endings(settings: RenderSettings) -> list[str]:
    """Return the suffix that follows the camera's name, for each picture of --at or --strobe."""
    return ["_strobe.png"] if settings.strobe else [f"_{time:.12g}s.png" for time in settings.times]
