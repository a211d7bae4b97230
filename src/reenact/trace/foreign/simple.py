"""SIMPLE's `episode_N_mujoco_state_trace.npz`: qpos and qvel at 50 Hz, with no model."""

import dataclasses
import re
from pathlib import Path

from reenact.settings.jobs import ImportSettings
from reenact.trace.foreign.npz import Npz
from reenact.trace.foreign.recording import ImportedEpisode

_NAME = re.compile(r"episode_(\d+)_mujoco_state_trace\.npz")
_CARRY_BOX = {"robot": "g1", "hands": "dex3", "scene": "carry_box"}


class SimpleTrace:
    @staticmethod
    def recognises(path: Path) -> bool:
        return bool(_NAME.fullmatch(path.name))

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self.episodes = (int(re.findall(_NAME, path.name)[0]),)
        self._assumed = (
            {} if settings.model else {key: value for key, value in _CARRY_BOX.items() if not getattr(settings, key)}
        )
        self._npz = Npz(path, dataclasses.replace(settings, **self._assumed, source_fps=settings.source_fps or 50.0))

    def read(self, episode: int) -> ImportedEpisode:
        recording = self._npz.read(episode)
        flags = " ".join(f"--{key} {value}" for key, value in self._assumed.items())
        notes = (f"SIMPLE's trace has no model, so its carry-box task is assumed: {flags}.",) if flags else ()
        return dataclasses.replace(recording, episode=episode, notes=(*notes, *recording.notes))
