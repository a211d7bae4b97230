"""The HDF5 demonstrations of robosuite, robomimic and LIBERO. Their states are drawn; their actions would diverge."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from reenact.errors import InputError, require
from reenact.files import sha256_of
from reenact.settings import ImportSettings
from reenact.trace.foreign.mjcf import ForeignModel, adopt, read_model
from reenact.trace.foreign.recording import ImportedEpisode, QposColumns

_CONTROL_HZ = 20  # robosuite's default
_MOST_NUMBERS = 1 << 27


class Robosuite:
    @staticmethod
    def recognises(path: Path) -> bool:
        return path.suffix.lower() in (".hdf5", ".h5") or (path / "demo.hdf5").is_file()

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self._path, self._settings = path / "demo.hdf5" if path.is_dir() else path, settings
        with self._opened() as data:
            names = [name for name in data if re.fullmatch(r"demo_\d+", name)]
            self._task = _task(data.attrs)
        if not names:
            raise InputError(f"{self._path} has no group data/demo_N. Give a robosuite, robomimic or LIBERO file.")
        self._names = sorted(names, key=lambda name: int(name.removeprefix("demo_")))
        self.episodes = range(len(names))
        self._inputs = {self._path.name: sha256_of(self._path)}

    def read(self, episode: int) -> ImportedEpisode:
        name = self._names[episode]
        with self._opened() as data:
            demo = data[name]
            if "states" not in demo or demo["states"].ndim != 2 or not 0 < demo["states"].size <= _MOST_NUMBERS:
                raise InputError(
                    f"{self._path}: {name} has no table of `states`, or one of over {_MOST_NUMBERS:,} numbers. "
                    "Actions and observations cannot be drawn: give the raw demonstration file."
                )
            states, text = np.asarray(demo["states"], float), demo.attrs.get("model_file", "")
        model = self._model(text.decode() if isinstance(text, bytes) else str(text), name)
        columns, times = QposColumns(model), states[:, 0]
        if states.shape[1] < 1 + columns.nq + columns.nv:
            raise InputError(
                f"{self._path}: a state of {name} has {states.shape[1]} numbers, but its model needs "
                f"1 + {columns.nq} + {columns.nv} (time, qpos, qvel). Name the right MJCF with --model."
            )
        notes = [f"Episode {episode} is {name}.", *model.notes]
        notes += self._settings.no_effect_notes(
            "a demonstration has its own model and states", "robot", "hands", "topic"
        )
        if self._settings.source_fps or not np.all(np.diff(times) > 0):
            rate = self._settings.source_fps or _CONTROL_HZ
            times = np.arange(len(states)) / rate
            notes.append(f"The states are taken to be {rate:g} a second (--source-fps), in place of their own times.")
        qpos, qvel = states[:, 1:][:, : columns.nq], states[:, 1 + columns.nq :][:, : columns.nv]
        return ImportedEpisode(
            path=self._path,
            episode=episode,
            scene=model.scene,
            samples=zip(times, map(columns.qpos, qpos), map(columns.qvel, qvel), strict=True),
            inputs=self._inputs | model.inputs,
            task=self._task,
            notes=tuple(notes),
        )

    def _model(self, text: str, demo: str) -> ForeignModel:
        assets = self._settings.assets
        if self._settings.model:
            return read_model(Path(self._settings.model).expanduser(), assets, hide_collision=True)
        if not text:
            raise InputError(f"{self._path}: {demo} has no `model_file`. Name its MJCF with --model.")
        if re.fullmatch(r"[\w.-]+\.xml", text):
            # Up to robosuite 1.0, the file holds only the name.
            return read_model(self._path.parent / "models" / text, assets, hide_collision=True)
        return adopt(text, self._path, assets, hide_collision=True)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        require("Reading HDF5", "import", "h5py")
        import h5py

        try:
            with h5py.File(self._path, "r", locking=False) as file:
                yield file.get("data", file)
        except (OSError, KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{self._path} is not a whole HDF5 demonstration file ({error}). Copy it again."
            ) from error


def _task(attributes: Any) -> str:
    for key, entry in (("problem_info", "language_instruction"), ("env_args", "env_name")):
        with suppress(KeyError, ValueError, TypeError):
            return str(json.loads(attributes[key])[entry])
    return str(attributes.get("env", ""))
