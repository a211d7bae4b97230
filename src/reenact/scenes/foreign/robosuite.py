"""The HDF5 files of robosuite, robomimic and LIBERO, in which each demonstration has its own model."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reenact.data import Array
from reenact.errors import InputError, require
from reenact.files import open_hdf5, sha256_of
from reenact.scenes.foreign.mjcf import ForeignModel, adopt, read_model

_CONTROL_HZ = 20  # robosuite's default
_MOST_NUMBERS = 1 << 27


class Demo(NamedTuple):
    model: ForeignModel
    time: Array
    states: Array
    """(T, nq + nv) qpos, and then qvel."""
    actions: Array | None
    notes: list[str]


class RobosuiteFile:
    def __init__(self, path: Path, assets: str | None, model: str | None = None) -> None:
        """`path` may be the folder of a demo.hdf5. `model` is an MJCF file that replaces each demonstration's own."""
        self.path, self._assets, self._model_file = path / "demo.hdf5" if path.is_dir() else path, assets, model
        with self._opened() as data:
            names = [name for name in data if re.fullmatch(r"demo_\d+", name)]
            self.task, self.robots = _task(data.attrs), _robots(data.attrs)
        if not names:
            raise InputError(f"{self.path} has no group data/demo_N. Give a robosuite, robomimic or LIBERO file.")
        self.names = sorted(names, key=lambda name: int(name.removeprefix("demo_")))
        self.inputs = {self.path.name: sha256_of(self.path)}

    def read(self, episode: int, fps: float | None) -> Demo:
        name = self.names[episode]
        with self._opened() as data:
            demo = data[name]
            if not _is_table(demo, "states"):
                raise InputError(
                    f"{self.path}: {name} has no table of `states`, or one of over {_MOST_NUMBERS:,} numbers. "
                    "Actions and observations cannot be rendered: give the raw demonstration file."
                )
            states, text = np.asarray(demo["states"], float), demo.attrs.get("model_file", "")
            actions = np.asarray(demo["actions"], float) if _is_table(demo, "actions") else None
            text = text.decode() if isinstance(text, bytes) else str(text)
        model = self._model(text, name)
        time, notes = states[:, 0], [f"Episode {episode} is {name}.", *model.notes]
        if fps or not np.all(np.diff(time) > 0):
            time = np.arange(len(states)) / (rate := fps or _CONTROL_HZ)
            notes.append(f"The states are taken to be {rate:g} a second (--source-fps), in place of their own times.")
        return Demo(model, time, states[:, 1:], actions, notes)

    def check_width(self, demo: Demo, episode: int, nq: int, nv: int) -> None:
        if demo.states.shape[1] < nq + nv:
            raise InputError(
                f"{self.path}: a state of {self.names[episode]} has {1 + demo.states.shape[1]} numbers, but its model "
                f"needs 1 + {nq} + {nv} (time, qpos, qvel). Name the right MJCF with --model."
            )

    def _model(self, text: str, demo: str) -> ForeignModel:
        if self._model_file:
            return read_model(Path(self._model_file).expanduser(), self._assets, hide_collision=True)
        if not text:
            raise InputError(f"{self.path}: {demo} has no `model_file`. Name its MJCF with --model.")
        if re.fullmatch(r"[\w.-]+\.xml", text):
            # Up to robosuite 1.0, the file holds only the name.
            return read_model(self.path.parent / "models" / text, self._assets, hide_collision=True)
        return adopt(text, self.path, self._assets, hide_collision=True)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        require("Reading HDF5", "import", "h5py")
        try:
            with open_hdf5(self.path) as file:
                yield file.get("data", file)
        except (OSError, KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{self.path} is not a whole HDF5 demonstration file ({error}). Copy it again.") from error


def _is_table(demo: Any, key: str) -> bool:
    return bool(getattr(demo.get(key), "ndim", 0) == 2 and 0 < demo[key].size <= _MOST_NUMBERS)


def _task(attributes: Any) -> str:
    for key, entry in (("problem_info", "language_instruction"), ("env_args", "env_name")):
        with suppress(KeyError, ValueError, TypeError):
            return str(json.loads(attributes[key])[entry])
    return str(attributes.get("env", ""))


def _robots(attributes: Any) -> list[str]:
    """Return robosuite's names of the robots, such as Panda."""
    for key in ("env_info", "env_args"):
        with suppress(KeyError, ValueError, TypeError, AttributeError):
            about = json.loads(attributes[key])
            return list(map(str, np.ravel(about.get("env_kwargs", about)["robots"])))
    return []
