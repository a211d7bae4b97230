"""An episode's state and action, paired column by column, and its other numeric features."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from reenact.data import Array, TrainingRows
from reenact.datasets.lerobot.features import action_twins, is_action
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.errors import InputError


class TrainingReader:
    def __init__(
        self, store: LeRobotStore, state: str | None, action: str | None, names_of: Callable[[str], Sequence[str]]
    ) -> None:
        """`state` and `action` name the features that hold all columns. Without them, the parts are paired by name."""
        self._store, self._names_of, self._floats = store, names_of, store.float_features
        twins = action_twins(self._floats)
        self._states = [state] if state else list(twins)
        self._actions = [action] if action else [key for key in self._floats if is_action(key)]
        self._state_of = {action: state} if state and action else {own: key for key, own in twins.items()}

    def read(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        """Return an episode's rows, or None if the dataset has neither a state nor an action."""
        if not (needed := [*self._states, *self._actions]):
            return None
        self._store.hold_rows_near(index, [*needed, *self._floats])
        others = [key for key in self._floats if every_feature and key not in needed]
        try:
            episode, table = self._store.read(index, [*needed, *others])
        except InputError:
            episode, table = self._store.read(index, needed)
            for key in others:  # The metadata may list features that the files lack, or that are not numeric.
                with contextlib.suppress(InputError):
                    table |= self._store.read(index, [key])[1]
        state, action = dict[str, Array](), dict[str, Array]()
        for key in self._states:
            state |= zip(self._names(key, table), table[key].T, strict=True)
        for key in self._actions:
            action |= zip(self._action_names(key, table), table[key].T, strict=True)
        share_names = any(name in state for key in self._actions for name in self._names(key, table))
        about: dict[str, Any] = {"time": episode.time, "task": episode.task, "share_names": share_names}
        return TrainingRows(**about, state=state, action=action, features=table)

    def _action_names(self, key: str, table: dict[str, Array]) -> list[str]:
        """Return an action's column names, or its state's if the two are equally wide but named differently."""
        own, state = self._names(key, table), self._state_of.get(key)
        theirs = self._names(state, table) if state in table and state else []
        return theirs if len(own) == len(theirs) and 2 * len(set(own) & set(theirs)) <= len(own) else own

    def _names(self, key: str, table: dict[str, Array]) -> list[str]:
        names, width = self._names_of(key), table[key].shape[1]
        is_part = max(len(self._states), len(self._actions)) > 1
        if len(set(names)) != width:
            return [f"{key}[{place}]" for place in range(width)]
        return [f"{key}[{name}]" if is_part else name for name in names]
