"""When a whole-body motion's hands move an object, and what they must exert on it."""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.ndimage import binary_closing, gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import lengths, rotate, unit
from reenact.geometry.series import runs
from reenact.kinematics.ground import Ground
from reenact.kinematics.skin import Skin
from reenact.kinematics.tree import Flags
from reenact.retarget.body.objects import in_frame, is_still

NEAR_M, _ALOFT_M, _MOVED_M = 0.14, 0.025, 0.05
_PAUSE_FRAMES, _SMOOTHING_FRAMES = round(0.6 * CONTROL_HZ), 4


class Carry(NamedTuple):
    skin: Skin
    path: Array
    """(T, 7) the object's poses over the whole episode."""
    first: int
    last: int
    centre: Array
    """(3,) the centre of mass in the object's frame."""
    force: Array
    """(T, 3) the total force of the hands on the object, in the world frame."""
    is_aloft: Flags
    """(T,) whether the object is in the air. Otherwise the ground carries its weight and keeps it from turning."""
    tipping_nm: float
    """The torque that would tip the object over at the start of the carry."""
    friction: float
    torsion_m: float


def carries_of(model: mujoco.MjModel, name: str, skin: Skin, path: Array, palms: Array, ground: Ground) -> list[Carry]:
    """Return the intervals in which the reference's `palms` (2, T, 3) move the object `name`."""
    corners = path[:, None, :3] + rotate(path[:, None, 3:], skin.corners[:: 1 + len(skin.corners) // 100])
    is_aloft = (
        np.minimum((corners[..., 2] - ground.under(corners)[0]).min(axis=1), skin.lowest(path) - ground.floor)
        > _ALOFT_M
    )
    middle = path[:, :3] + rotate(path[:, 3:], skin.corners.mean(axis=0))
    is_aloft &= skin.lowest(path) - ground.under(middle)[0] > _ALOFT_M
    is_near = np.min([skin.nearest(in_frame(path, palm))[2] for palm in palms], axis=0) < NEAR_M
    padded = np.pad(is_near & (is_aloft | ~is_still(path)), _PAUSE_FRAMES)
    is_handled = binary_closing(padded, np.ones(_PAUSE_FRAMES))[_PAUSE_FRAMES:-_PAUSE_FRAMES]

    body, geom = model.body(name), model.geom(name)
    places = path[:, :3] + rotate(path[:, 3:], body.ipos)
    velocity = gaussian_filter1d(places, _SMOOTHING_FRAMES, axis=0, order=1, mode="nearest") * CONTROL_HZ
    acceleration = np.gradient(velocity, axis=0) * CONTROL_HZ if len(path) > 1 else velocity
    gravity, friction = model.opt.gravity * (1 - model.body_gravcomp[body.id]), float(geom.friction[0])
    drag = friction * lengths(gravity) * unit(velocity * (1, 1, 0)) * (lengths(velocity) / 0.1).clip(max=1)[:, None]
    force = body.subtreemass * (acceleration + np.where(is_aloft[:, None], -gravity, drag))
    force = gaussian_filter1d(force, _SMOOTHING_FRAMES, axis=0, mode="nearest")
    torsion = float(geom.friction[1]) * int(geom.condim[0] > 3)

    def tipping(first: int, last: int) -> float:
        bottom, ahead = (
            corners[first][corners[first, :, 2] < corners[first, :, 2].min() + _ALOFT_M],
            unit(velocity[first : last + 1].mean(axis=0) * (1, 1, 0)),
        )
        return float(((bottom - places[first]) @ ahead).max() * body.subtreemass[0] * lengths(gravity))

    return [
        Carry(skin, path, first, last, body.ipos.copy(), force, is_aloft, tipping(first, last), friction, torsion)
        for first, last in runs(is_handled)
        if is_near[first : last + 1].mean() > 0.5 and np.ptp(corners[first : last + 1], axis=0).max() > _MOVED_M
    ]
