"""Importing other tools' recordings as traces with source `imported`. The first matching importer is used."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from reenact.plugins import load_plugin
from reenact.settings import ImportSettings
from reenact.trace.foreign.recording import ImportedEpisode, record

FORMATS = {
    "robosuite": "reenact.trace.foreign.robosuite:Robosuite",
    "simple": "reenact.trace.foreign.npz:SimpleTrace",
    "npz": "reenact.trace.foreign.npz:Npz",
    "rosbag2": "reenact.trace.foreign.rosbag:Rosbag",
}


class Importer(Protocol):
    episodes: Sequence[int]

    @staticmethod
    def recognises(path: Path) -> bool: ...

    def __init__(self, path: Path, settings: ImportSettings) -> None: ...

    def read(self, episode: int) -> ImportedEpisode: ...


def open_foreign(path: Path, settings: ImportSettings) -> Importer | None:
    """Return an importer for `path`, or None if it is a reenact trace or has an unknown format."""
    for name in FORMATS if path.exists() else ():
        kind: type[Importer] = load_plugin("recording format", name, FORMATS)
        if kind.recognises(path):
            return kind(path, settings)
    return None
