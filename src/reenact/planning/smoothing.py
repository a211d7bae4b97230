"""Blending and smoothing series, and paths of poses (T, 7)."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import conjugate, from_rotation_vector, lengths, multiply, unit
from reenact.geometry.series import eased
from reenact.kinematics.tree import Indices

_WIDTHS_FRAMES = (1.5, 2.5, 4.0, 6.0)
# The median accelerations of a person's hand stay below these, in m/s² and rad/s². More is a tracker's jitter.
_CALM_M_S2, _CALM_RAD_S2 = 2.0, 10.0


def denoised(poses: Array) -> Array:
    """Return `poses` smoothed just enough that a hand that follows them does not shake."""
    for width in _WIDTHS_FRAMES:
        path = smoothed(poses, width)
        rates = np.diff(path, 2, axis=0, prepend=path[:1], append=path[-1:]) * CONTROL_HZ**2
        if np.median(lengths(rates[:, :3])) < _CALM_M_S2 and 2 * np.median(lengths(rates[:, 3:])) < _CALM_RAD_S2:
            break
    return path


def blend(start: Array, end: Array, shares: Array) -> Array:
    """Interpolate between two paths (T, 7) by `shares` (T,). The rotation stays continuous even past 180°."""
    turn = _continuous(multiply(end[..., 3:], conjugate(start[:, 3:])))
    turn *= np.sign(turn[:, 0] @ (shares * (1 - shares)) + 1e-12)
    vectors = unit(turn[:, 1:]) * 2 * np.arccos(turn[:, :1].clip(-1, 1))
    rotation = multiply(from_rotation_vector(shares[:, None] * vectors), start[:, 3:])
    return np.c_[start[:, :3] + shares[:, None] * (end[..., :3] - start[:, :3]), rotation]


def _continuous(quaternions: Array) -> Array:
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1, 1)
    return np.asarray(quaternions * np.r_[1, flips.cumprod()][:, None])


def smoothed(poses: Array, frames: float) -> Array:
    rows = gaussian_filter1d(np.c_[poses[:, :3], _continuous(poses[:, 3:])], frames, axis=0, mode="nearest")
    return np.c_[rows[:, :3], unit(rows[:, 3:])]


def envelope(series: Array, frames: float) -> Array:
    """Return a smooth curve that is almost nowhere below `series`."""
    return np.asarray(gaussian_filter1d(maximum_filter1d(series, int(4 * frames) + 1), frames, mode="nearest"))


def ramp(values: Array | Indices, start: float, end: float) -> Array:
    return np.asarray(eased(((values - start) / (end - start)).clip(0, 1)))
