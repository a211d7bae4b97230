"""The protocol of an importer, and the table of them. The first that recognises a path reads it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from reenact.plugins import load_plugin
from reenact.settings.jobs import ImportSettings
from reenact.trace.foreign.recording import ImportedEpisode

FORMATS = {
    "robosuite": "reenact.trace.foreign.robosuite:Robosuite",
    "simple": "reenact.trace.foreign.simple:SimpleTrace",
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
    """None if `path` is one of our own traces, or nothing that is known."""
    for name in FORMATS if path.exists() else ():
        kind: type[Importer] = load_plugin("recording format", name, FORMATS)
        if kind.recognises(path):
            return kind(path, settings)
    return None
