"""The contact forces with which grasps would carry the object, the friction that they need, and the motors' efforts.

Each contact pushes along its normal. The forces that balance the object are those nearest to an even squeeze, in a
measure that makes friction costly. They are linear in the squeeze and in gravity, so one solve gives all.
"""

from typing import NamedTuple

import numpy as np

from reenact.data import GRAVITY, Array
from reenact.geometry.rotations import lengths, unit
from reenact.kinematics.motion import Motion
from reenact.kinematics.tree import BASE
from reenact.planning.grasps.fitting import ABOVE_TABLE_M
from reenact.planning.grasps.site import Site

_TOUCHING_M, _MOST_CONTACTS = 0.003, 10
# The weight of friction forces relative to normal forces, and the radius over which a pad resists twisting.
_FRICTION_SHARE, _PAD_M, _SLIP_M = 0.1, 0.004, 0.01
# The squeeze is the sum of the normal forces: this many times the weight, and at least so many newtons.
_WEIGHTS, _LEAST_N, _EFFORT_SHARE = 20.0, 20.0, 0.95
_LEVELS = np.geomspace(1, 0.1, 9)


class Grips(NamedTuple):
    friction: Array
    """(N,) the friction coefficient that each grasp needs."""
    depth: Array
    """(N,) the metres by which each grasp penetrates the object or lacks clearance from the table."""
    squeeze: Array
    """(N, D) efforts of the hand's independent joints."""
    carrying: Array
    """(N, D, 3) multiplied by the up direction, the extra efforts that carry the object's weight."""


def grips_of(site: Site, q: Array) -> Grips:
    hand, shape, motion = site.hand, site.shape, Motion(site.hand.tree, q)
    near = site.nearest(motion, 2 * ABOVE_TABLE_M)
    depth = ((0, ABOVE_TABLE_M / 2) - near.distances).max(axis=(1, 2)).clip(0)
    is_tip, rows = hand.is_tip.any(axis=0), np.arange(len(q))[:, None]
    patches = np.argsort(near.distances[..., 0] - 0.001 * is_tip, axis=1, kind="stable")[:, :_MOST_CONTACTS]
    points, inwards = near.points[rows, patches, 0], -near.normals[rows, patches, 0]
    # Near an edge, a pad that slips a little is on another face.
    slipped = points + _SLIP_M * unit(site.ups[1] - inwards * (inwards @ site.ups[1])[..., None])
    inwards = unit(inwards - shape.probe(slipped)[1])
    bodies, shares = hand.skin.bodies[patches], (near.distances[rows, patches, 0] < _TOUCHING_M).astype(float)
    shares *= np.where(is_tip[patches], 1.0, 0.4) / ((bodies[..., None] == bodies[:, None]) * shares[:, None]).sum(
        axis=2
    ).clip(1)
    own, (distances, outwards) = points.shape[1], shape.probe(site.other_pads)
    others = site.other_pads - distances[:, None] * outwards, -outwards, np.ones(len(distances))
    points, inwards, shares = (
        np.concatenate([each, np.broadcast_to(other, (len(q), *other.shape))], axis=1)
        for each, other in zip((points, inwards, shares), others, strict=True)
    )

    levers = np.cross((points - shape.centre)[..., None, :], np.eye(3)).swapaxes(2, 3)
    to_wrench = np.concatenate([np.broadcast_to(np.eye(3), levers.shape), levers], axis=2)
    along = inwards[..., None] * inwards[..., None, :]
    slack = np.diag([1e-6] * 3 + [_FRICTION_SHARE * _PAD_M**2] * 3)
    for _ in range(3):  # A contact that would pull is dropped.
        spread = shares[..., None, None] * (along + _FRICTION_SHARE * (np.eye(3) - along)) @ to_wrench.swapaxes(2, 3)
        even = shares[..., None] * inwards
        wanted = np.concatenate(
            [-(to_wrench @ even[..., None]).sum(axis=1), np.tile(shape.mass * GRAVITY * np.eye(6, 3), (len(q), 1, 1))],
            axis=2,
        )
        multipliers = np.linalg.solve((to_wrench @ spread).sum(axis=1) + slack, wanted)
        forces = spread @ multipliers[:, None]
        forces[..., 0] += even
        pressing = (forces[..., 0] * inwards).sum(axis=2)
        shares = shares * (pressing > 0)

    jacobians = motion.jacobians(
        rows.repeat(patches.shape[1]),
        np.outer(bodies, (0, 1)),
        points[:, :own].reshape(-1, 1, 3).repeat(2, axis=1),
        np.tile(np.eye(3), (bodies.size, 1, 1)),
    )[..., BASE:].reshape(*bodies.shape, 3, -1)
    efforts = np.einsum("ncid,ncik->ndk", jacobians, forces[:, :own])
    total = np.maximum(pressing[:, :own].clip(0).sum(axis=1), 0.05)
    levels = max(_WEIGHTS * shape.mass * GRAVITY, _LEAST_N) / total[:, None] * _LEVELS
    loads = np.abs(efforts[:, None, :, :1] * levels[..., None, None] + (efforts[..., 1:] @ site.ups.T)[:, None])
    strain = (loads.max(axis=3) / hand.efforts).max(axis=2)
    step = np.maximum(strain, _EFFORT_SHARE).argmin(axis=1)
    level, strain = levels[rows[:, 0], step], strain[rows[:, 0], step]

    cases = np.concatenate(
        [np.tile(level[:, None, None], (1, 1, len(site.ups))), np.tile(site.ups.T, (len(q), 1, 1))], axis=1
    )
    acting, missed = (forces @ cases[:, None]).swapaxes(2, 3), (slack @ multipliers @ cases).swapaxes(1, 2)
    normal = (acting * inwards[:, :, None]).sum(axis=3)
    sliding = lengths(acting - normal[..., None] * inwards[:, :, None]) + 2 * (-normal).clip(0)
    needed = sliding.sum(axis=1) + lengths(missed[..., 3:]) / _PAD_M + 10 * lengths(missed[..., :3])
    mean = needed / normal.clip(0).sum(axis=1).clip(1e-6)
    worst = (sliding / (normal.clip(0) + 0.05 * normal.clip(0).sum(axis=1, keepdims=True) + 1e-6)).max(axis=1)
    friction = ((mean + worst) / 2).max(axis=1) + 2 * (strain - 1).clip(0)
    return Grips(friction, depth, efforts[..., 0] * level[:, None], efforts[..., 1:])
