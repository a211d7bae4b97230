"""Adapters between a reader and a Python sequence of episodes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from reenact.data import Episode, SceneChoice, map_series
from reenact.datasets.formats import open_reader
from reenact.datasets.load import load_episode
from reenact.errors import InputError
from reenact.settings import DatasetSettings, format_episodes, select_episodes


class Episodes(Sequence[Episode]):
    """A dataset's chosen episodes, by position. Each is read and checked on access."""

    def __init__(self, settings: DatasetSettings) -> None:
        self._reader, self._settings = open_reader(settings), settings
        self._numbers = select_episodes(settings.episode, self._reader.episodes, settings.dataset)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, place: int) -> Episode: ...
    @overload
    def __getitem__(self, place: slice) -> list[Episode]: ...
    def __getitem__(self, place: int | slice) -> Episode | list[Episode]:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        return load_episode(self._reader, self._numbers[place], self._settings).in_our_units()

    def __repr__(self) -> str:
        return f"<episodes {format_episodes(self._numbers)} of {self._settings.dataset}>"


class InMemory:
    """A reader of episodes that were made in Python. Lists and float32 become float64 arrays."""

    def __init__(self, episodes: Episode | Iterable[Episode]) -> None:
        given = list(episodes) if isinstance(episodes, Iterable) else [episodes]
        if not given or not all(isinstance(each, Episode) for each in given):
            raise InputError("A dataset is a path, an Episode, or a list of one Episode or more.")
        is_numbered = any(episode.index for episode in given)
        self._by_index = {episode.index if is_numbered else place: episode for place, episode in enumerate(given)}
        if len(self._by_index) < len(given):
            raise InputError("Two of the episodes have the same `index`, which names the folder. Give each its own.")
        self.episodes = sorted(self._by_index)

    def read(self, index: int) -> Episode:
        episode = self._by_index[index]
        scene = SceneChoice(episode.scene) if isinstance(episode.scene, str) else episode.scene
        episode = replace(episode, index=index, joint_names=tuple(episode.joint_names), scene=scene)
        return map_series(episode, lambda _, series: np.asarray(series, float))
