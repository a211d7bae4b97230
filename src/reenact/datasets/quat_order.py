"""Telling wxyz from xyzw in a humanoid's motion.

Read in the wrong order, a standing pelvis tilts, unless it faces along X. Then it only faces backwards, and that shows
in the feet, which no longer stay planted.
"""

import numpy as np

from reenact.data import Array
from reenact.datasets.units import QUATERNION_NORMS, wxyz
from reenact.errors import InputError
from reenact.geometry.rotations import about_axis, multiply, rotate
from reenact.robots.g1 import LEFT_HIP, LEGS, SHIN, THIGH

ORDERS = ("wxyz", "xyzw")
# Below this height in metres the body may be lying, and its tilt says nothing.
STANDING_HEIGHT = 0.55
UPRIGHT_DEGREES = 45
TILT_MARGIN_DEGREES = 30
SLIP_RATIO = 1.5
# Metres a second; less is noise.
SLIP_MARGIN = 0.005
_MAX_FRAMES = 20_000


def infer_quat_order(
    source: str, time: Array, position: Array, quaternion: Array, joints: dict[str, Array], notes: list[str]
) -> str:
    norms = np.linalg.norm(quaternion, axis=1)
    usable = (norms >= QUATERNION_NORMS[0]) & (norms <= QUATERNION_NORMS[1]) & np.isfinite(position).all(axis=1)
    if not usable.any():
        return ORDERS[0]  # The checks that follow say what is wrong with such quaternions.
    frames = np.flatnonzero(usable & (position[:, 2] > STANDING_HEIGHT))[:_MAX_FRAMES]
    if len(frames) > 1:
        rotations = {order: wxyz(quaternion[frames] / norms[frames, None], order) for order in ORDERS}
        tilt = {order: _tilt(rotations[order]) for order in ORDERS}
        best, other = sorted(ORDERS, key=tilt.__getitem__)
        if tilt[best] < UPRIGHT_DEGREES and tilt[other] - tilt[best] > TILT_MARGIN_DEGREES:
            return _chosen(best, f"the root then tilts by {tilt[best]:.0f}°, not {tilt[other]:.0f}°", notes)
        if all(name in joints for leg in LEGS for name in leg):
            ankles = [_ankle([joints[name][frames] for name in leg]) for leg in LEGS]
            slip = {order: _slip(time[frames], position[frames], rotations[order], ankles) for order in ORDERS}
            best, other = sorted(ORDERS, key=slip.__getitem__)
            if tilt[best] < UPRIGHT_DEGREES and slip[other] > SLIP_RATIO * slip[best] + SLIP_MARGIN:
                return _chosen(
                    best, f"the planted foot then slips at {slip[best]:.2f} m/s, not {slip[other]:.2f}", notes
                )
    raise InputError(
        f"{source} does not state its quaternion order, and the motion does not show it. "
        "Pass --quat-order wxyz (Kimodo, MuJoCo) or --quat-order xyzw (LAFAN1 retargets, GMR)."
    )


def _chosen(order: str, reason: str, notes: list[str]) -> str:
    notes.append(f"Quaternions taken as {order}: {reason} (--quat-order to change).")
    return order


def _tilt(rotations: Array) -> float:
    """Return the mean angle from upright, in degrees."""
    return float(np.degrees(np.arccos(np.clip(rotate(rotations, (0, 0, 1))[:, 2], -1, 1))).mean())


def _ankle(leg: list[Array]) -> Array:
    """Return the ankle's approximate position (T, 3) relative to the hip, in the pelvis's axes."""
    pitch, roll, yaw, knee = map(about_axis, (1, 0, 2, 1), np.nan_to_num(leg))
    thigh = multiply(multiply(pitch, roll), yaw)
    return rotate(thigh, rotate(knee, (0, 0, -SHIN)) - (0, 0, THIGH))


def _slip(time: Array, position: Array, rotations: Array, ankles: list[Array]) -> float:
    """Return the mean horizontal speed of whichever foot is slower, in m/s."""
    speeds = []
    for side, ankle in zip((1, -1), ankles, strict=True):
        path = position + rotate(rotations, ankle + np.multiply(LEFT_HIP, (1, side, 1)))
        speeds.append(np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1) / np.diff(time))
    return float(np.minimum(*speeds).mean())
