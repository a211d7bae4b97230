"""Choosing two points on an object, near the recorded hands, between which two palms can squeeze it."""

from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import conjugate, lengths, rotate, unit
from reenact.kinematics.tree import Indices
from reenact.planning.carrying.carries import Carry
from reenact.retarget.body.objects import in_frame

_PLACES, _FRAMES, _SQUEEZES_N = 70, 10, np.array([0.0, 4, 8, 13, 20, 28, 38, 50])
_SURE_SHARE, _LINE_M = 0.65, 0.012
"""The fraction of the friction that a grip relies on, and the lever arm with which a palm resists twisting."""
# Each of these adds 1 to a grip's cost.
_MOVED_M, _OUT_OF_REACH_M, _SQUEEZE_N, _LACKING_SHARE, _UNEVEN = 0.12, 0.04, 40.0, 0.06, 0.25
_OTHER_GRIP_M, _TILT_RAD = 0.08, 0.25


class Arms(NamedTuple):
    """The left and the right arm in the reference."""

    palms: Array
    shoulders: Array
    """(2, T, 3) each."""
    reach: float
    radius: float
    """The distances from a shoulder to the centre of its palm, and from there to the palm's surface."""


class Grip(NamedTuple):
    places: Array
    normals: Array
    """(2, 3) each, in the object's frame."""
    squeeze: float
    """In N, along the line between the places."""
    cost: float


def best_grips(carry: Carry, arms: Arms, count: int) -> list[Grip]:
    """Return `count` distinct grips, the best first."""
    frames = np.linspace(carry.first, carry.last, _FRAMES).round().astype(int)
    (left, of_left), (right, of_right) = (_places(carry, arms, side, frames) for side in range(2))
    pairs = np.stack(np.meshgrid(left, right, indexing="ij"), axis=-1).reshape(-1, 2)
    places, normals = carry.skin.points[pairs], carry.skin.normals[pairs]
    centres = places + arms.radius * normals
    lacking = _lacking(carry, places, normals, frames)
    weight = max(1.0, float(lengths(carry.force[frames]).mean()))
    by_squeeze = lacking / (weight * _LACKING_SHARE) + _SQUEEZES_N / _SQUEEZE_N
    costs = by_squeeze.min(axis=1) + np.add.outer(of_left, of_right).ravel()
    across = rotate(conjugate(carry.path[frames, 3:]), (arms.shoulders[0] - arms.shoulders[1])[frames]).mean(axis=0)
    costs += 100 * (
        (lengths(centres[:, 0] - centres[:, 1]) < 2 * arms.radius) | ((centres[:, 0] - centres[:, 1]) @ across < 0)
    )
    grips = []
    for _ in range(count):
        best = int(costs.argmin())
        grips.append(
            Grip(places[best], normals[best], float(_SQUEEZES_N[by_squeeze[best].argmin()]), float(costs[best]))
        )
        costs = np.where(lengths(places - places[best]).max(axis=1) < _OTHER_GRIP_M, np.inf, costs)
    return grips


def hand_forces(carry: Carry, places: Array, frames: Indices | slice) -> tuple[Array, Array]:
    """Return each hand's force (..., F, 2, 3) without squeezing at `places` (..., 2, 3), and the twist (..., F).

    The forces are in the object's frame. The twist is the remaining torque about the line between the two points.
    """
    force = rotate(conjugate(carry.path[frames, 3:]), carry.force[frames])
    span = (places[..., 1, :] - places[..., 0, :])[..., None, :]
    torque = np.cross((carry.centre - places.mean(axis=-2))[..., None, :], force) * carry.is_aloft[frames, None]
    couple = np.cross(torque, span) / np.maximum(1e-4, (span**2).sum(axis=-1, keepdims=True))
    return np.stack([force / 2 - couple, force / 2 + couple], axis=-2), (torque * unit(span)).sum(axis=-1)


def _places(carry: Carry, arms: Arms, side: int, frames: Indices) -> tuple[Indices, Array]:
    """Return the indices and costs of well-spread, low-cost surface points that have room for a palm."""
    skin, path = carry.skin, carry.path[frames]
    centres = skin.points + arms.radius * skin.normals
    palm, shoulder = (in_frame(path, each[side, frames]) for each in (arms.palms, arms.shoulders))
    costs = (lengths(centres[:, None] - palm) / _MOVED_M).mean(axis=1)
    costs += ((lengths(centres[:, None] - shoulder) - arms.reach).clip(0) / _OUT_OF_REACH_M).mean(axis=1)
    near = skin.tree.query(skin.points, min(24, len(skin.points)))[1]
    costs += (1 - np.einsum("pki,pi->p", skin.normals[near], skin.normals) / near.shape[1]) / _UNEVEN
    costs += lengths(skin.points[near].mean(axis=1) - skin.points) / 0.02
    costs += 100 * (skin.tree.query(centres)[0] < 0.9 * arms.radius)
    heights = path[:, 2] + centres @ rotate(conjugate(path[:, 3:]), (0, 0, 1)).T
    costs += 100 * (heights.min(axis=1) < skin.lowest(path).min() + 2.2 * arms.radius)
    chosen, left = list[int](), costs.copy()
    while len(chosen) < _PLACES and np.isfinite(left.min()):
        chosen.append(best := int(left.argmin()))
        apart = 0.03 + 0.015 * (costs[best] - costs[chosen[0]])
        left[(lengths(skin.points - skin.points[best]) < apart) & (skin.normals @ skin.normals[best] > 0.7)] = np.inf
    return np.array(chosen), costs[chosen]


def _lacking(carry: Carry, places: Array, normals: Array, frames: Indices) -> Array:
    """Return (pairs, squeezes): the mean force, in N, that friction cannot supply."""
    forces, twist = hand_forces(carry, places, frames)
    line = unit(places[:, 1] - places[:, 0])[:, None] * np.array([[1], [-1]])
    forces = forces[:, None] + (_SQUEEZES_N[:, None, None] * line[:, None])[:, :, None]
    inwards = -normals[:, None, None]
    pressing = (forces * inwards).sum(axis=-1)
    # An object whose mass is above its grip is twisted further by any tilt.
    above = ((carry.centre - places.mean(axis=1))[:, None] * forces[:, 0].sum(axis=2)).sum(axis=-1).clip(0)
    twist = np.abs(twist) + _TILT_RAD * above * carry.is_aloft[frames]
    twisting = twist[:, None, :, None] / (2 * (carry.torsion_m + _LINE_M))
    sliding = np.hypot(lengths(forces - pressing[..., None] * inwards), twisting)
    slips = (sliding - _SURE_SHARE * carry.friction * pressing).clip(0).sum(axis=-1)
    path = carry.path[frames]
    heights = (
        path[:, 2] + places.mean(axis=1) @ rotate(conjugate(path[:, 3:]), (0, 0, 1)).T - carry.skin.lowest(path)
    ).clip(0.01)
    tips = (lengths(carry.force[frames, :2]) - _SURE_SHARE * carry.tipping_nm / heights).clip(0) * ~carry.is_aloft[
        frames
    ]
    return np.asarray((slips + tips[:, None] / 4).mean(axis=-1))
