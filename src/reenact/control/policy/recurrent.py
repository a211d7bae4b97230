"""An ONNX network that is given its hidden state with each observation, and returns the next."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from reenact.control.policy.inputs import Rows
from reenact.data import Array

_DIRECTIONS = {"in", "input", "out", "output", "next", "new"}


def state_outputs(session: Any) -> dict[str, str]:
    """Map each hidden-state input to the output with its next value: `h_in` to `h_out`, or `h` to `next_h`."""

    def stem(name: str) -> tuple[str, ...]:
        return tuple(word for word in re.split(r"[_.]", name.lower()) if word not in _DIRECTIONS)

    outputs = {stem(each.name): each.name for each in session.get_outputs()[1:]}
    return {each.name: outputs[key] for each in session.get_inputs() if (key := stem(each.name)) and key in outputs}


class RecurrentNetwork:
    """Maps (N, observation + state) to (N, action + next state). It keeps nothing between calls.

    Exporters fix the batch at one, also inside the LSTM or GRU, so the rows are run one by one.
    """

    def __init__(self, session: Any, observation: str, states: Mapping[str, str], others: dict[str, Any]) -> None:
        """`states` is what `state_outputs` gives, and `others` has the values of the remaining inputs."""
        self._session, self._others = session, others
        self._outputs = [session.get_outputs()[0].name, *states.values()]
        shapes = {each.name: each.shape for each in session.get_inputs()}
        self._inputs, self.width = list[tuple[str, slice, list[int]]](), 0
        for name in (observation, *states):
            shape = [size if isinstance(size, int) else 1 for size in shapes[name]]
            self._inputs.append((name, slice(self.width, self.width + math.prod(shape)), shape))
            self.width += math.prod(shape)

    def __call__(self, rows: Rows) -> Array:
        return np.array([np.concatenate(self.run(row), axis=None) for row in rows], np.float64)

    def run(self, row: Rows) -> list[Rows]:
        """Run one row, and return the action and each part of the next state."""
        given = {name: row[place].reshape(shape) for name, place, shape in self._inputs}
        return list(self._session.run(self._outputs, self._others | given))
