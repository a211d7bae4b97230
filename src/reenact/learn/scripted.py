"""Reach, close and lift with no learning, from the observation alone."""

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.learn.actions import POLICY_HZ, WristActions
from reenact.learn.lift import OBSERVED, Lift

# Seconds at which each phase begins.
_APPROACH, _CLOSE, _LIFT = 0.8, 1.7, 2.4
_BESIDE = np.array([0.0, -0.06, 0.0])
_RAISE = np.array([0.0, 0.0, 0.12])
_GAIN = 0.2


class ScriptedGrasp:
    """A policy for one episode. It servos on the hand's position, so a controller's steady bias does not matter."""

    def __init__(self, task: Lift) -> None:
        if not isinstance(task.actions, WristActions):
            raise InputError("The scripted grasp gives wrist targets. Use the task Reenact/G1-SonicManip-v0.")
        self._actions, self._steps = task.actions, 0
        self._target: Array | None = None

    def __call__(self, observations: Array) -> Array:
        time, self._steps = self._steps / POLICY_HZ, self._steps + 1
        if self._target is None:
            self._target = observations[:, OBSERVED["wrist"]].astype(float)
        if time < _CLOSE:
            error = _BESIDE * (time < _APPROACH) - observations[:, OBSERVED["object_to_hand"]]
            self._target = np.clip(self._target + _GAIN * error, *self._actions.envelope)
        actions = np.zeros((len(observations), self._actions.size))
        actions[:, :3] = self._actions.action_for(self._target + _RAISE * np.clip((time - _LIFT) / 0.6, 0, 1))
        actions[:, 3] = 1 if time >= _CLOSE else -1
        return np.clip(actions, -1, 1)
