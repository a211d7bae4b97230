"""From an episode to a reference's frames at the control rate: times and velocities."""

import math

import mujoco
import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode
from reenact.geometry.series import interpolate_poses

# In frames. It absorbs the rounding of times such as 3 / 30.
_SLACK = 1e-6


def frames_within(duration: float) -> int:
    """Return how many control frames begin before `duration`."""
    return max(1, math.ceil(duration * CONTROL_HZ - _SLACK))


class Resampler:
    """Samples series at 0, 1/50, … up to their last time. A series already at that rate keeps its values."""

    def __init__(self, time: Array) -> None:
        self._time = time
        self.frames = math.floor(time[-1] * CONTROL_HZ + _SLACK) + 1
        self._grid = np.minimum(np.arange(self.frames) / CONTROL_HZ, time[-1])
        self.unchanged = self.frames == len(time) and np.abs(time - self._grid).max() * CONTROL_HZ < _SLACK

    @property
    def note(self) -> str:
        return f"Resampled from {(len(self._time) - 1) / self._time[-1]:.4g} to {CONTROL_HZ} frames a second."

    def rotations(self, series: Array) -> Array:
        """Resample quaternions (T, 4) along the shorter arc."""
        return interpolate_poses(self._grid, self._time, np.c_[np.zeros((len(series), 3)), series])[:, 3:]

    def linear(self, series: Array) -> Array:
        if self.unchanged:
            return series.copy()
        result = np.empty((self.frames, *series.shape[1:]))
        for place in np.ndindex(series.shape[1:]):
            result[:, *place] = np.interp(self._grid, self._time, series[:, *place])
        return result

    def held(self, series: Array) -> Array:
        """Resample with a zero-order hold."""
        return series[(self.linear(np.arange(float(len(series)))) + _SLACK).astype(int)]

    def poses(self, series: Array) -> Array:
        """Resample poses (T, 7): positions linearly, and rotations along the shorter arc."""
        if self.unchanged:
            return series.copy()
        from scipy.spatial.transform import Rotation, Slerp

        rotations = Slerp(self._time, Rotation.from_quat(series[:, 3:], scalar_first=True))(self._grid)
        return np.hstack([self.linear(series[:, :3]), rotations.as_quat(scalar_first=True)])


def velocity(series: Array) -> Array:
    """Return central differences at the control rate, one-sided at the ends."""
    return np.gradient(series, 1 / CONTROL_HZ, axis=0) if len(series) > 1 else np.zeros_like(series)


def pose_velocity(poses: Array) -> Array:
    """Return the velocities (T, 6) of poses (T, 7): linear in the world frame, then angular in the body frame."""
    rotations = np.ascontiguousarray(poses[:, 3:])
    # The axis of a turn is the same in the frames before and after it, so neighbouring turns can be averaged.
    turns = np.zeros((max(1, len(poses) - 1), 3))
    for turn, after, before in zip(turns, rotations[1:], rotations, strict=False):
        mujoco.mju_subQuat(turn, after, before)
    turns = np.vstack([turns[:1], turns, turns[-1:]])
    angular = (turns[:-1] + turns[1:]) * (CONTROL_HZ / 2)
    return np.hstack([velocity(poses[:, :3]), angular[: len(poses)]])


def played_frames(episode: Episode) -> slice:
    """Return the control frames that begin before the episode's `duration`."""
    return slice(None if episode.duration is None else frames_within(min(episode.duration, episode.time[-1] + 1)))
