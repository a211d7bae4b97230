"""Rough grasps to start from: variations of known ones, and pinches between opposite sides of the object."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from reenact.data import Array
from reenact.geometry.rotations import from_rotation_vector, lengths, multiply, rotate, unit
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.tree import BASE
from reenact.planning.grasps.site import Site

_RAYS, _TARGETS, _ON_RAY_M, _OPPOSITE = 400, 2500, 0.005, 0.8
_LOWEST_PAD_M, _DIRECTIONS = 0.008, 4


class Seeds(NamedTuple):
    q: Array
    targets: Array
    normals: Array
    """(N, F, 3) where each pad should be, and the surface's outward direction there."""
    used: Array
    """(N, F) 1 for a finger that should touch, else 0."""

    @classmethod
    def joined(cls, *parts: "Seeds") -> "Seeds":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def nudged(site: Site, q: Array, spread: float, random: Generator) -> Array:
    """Return `q` with random changes. A `spread` of 1 is about 1 cm, and about 10° at the wrist and the joints."""
    q, count, lower, upper = q.copy(), len(q), site.hand.tree.lower[BASE:], site.hand.tree.upper[BASE:]
    size, middle = spread * random.uniform(0, 1.5, (count, 1)), site.hand.pads_in(q)[0].mean(axis=1)
    turns = from_rotation_vector(0.17 * size * random.normal(size=(count, 3)))
    q[:, :3] = middle + rotate(turns, q[:, :3] - middle) + 0.01 * size * random.normal(size=(count, 3))
    q[:, 3:7] = multiply(turns, q[:, 3:7])
    q[:, 7:] += 0.15 * size * np.minimum(1, upper - lower) * random.normal(size=q[:, 7:].shape)
    q[:, 7:] = q[:, 7:].clip(lower, upper)
    return q


def variations(site: Site, q: Array, count: int, spread: float, random: Generator) -> Seeds:
    """Return `count` random variations of the grasps `q`."""
    q = nudged(site, q[np.arange(count) % len(q)], spread, random)
    pads = site.hand.pads_in(q)[0]
    distances, normals = site.shape.probe(pads)
    used = (distances < 0.025) | (np.arange(pads.shape[1]) < 2)
    return Seeds(q, pads - distances[..., None] * normals, normals, used.astype(float))


class Pinches:
    """The thumb presses on one end of a line through the object, and the other fingers lie in a row at the other."""

    def __init__(self, site: Site, random: Generator) -> None:
        shape, self._site = site.shape, site
        heights = (shape.points @ site.planes[:, :3].T - site.planes[:, 3]).min(axis=1)
        free = np.flatnonzero(heights > min(_LOWEST_PAD_M, heights.max() / 3))
        starts, ends = random.choice(free, _RAYS), random.permutation(free)[:_TARGETS]
        origins, rays, points = (
            each.astype(np.float32) for each in (shape.points[starts], -shape.normals[starts], shape.points[ends])
        )
        depths = rays @ points.T - (origins * rays).sum(axis=1)[:, None]
        aside = (origins**2).sum(axis=1)[:, None] - 2 * origins @ points.T + (points**2).sum(axis=1) - depths**2
        allowed = (_ON_RAY_M * max(1, len(free) / _TARGETS) ** 0.5 + 0.1 * depths) ** 2
        fits = (depths > 0.001) & (aside < allowed) & (rays @ shape.normals[ends].T.astype(np.float32) > _OPPOSITE)
        exits = np.where(fits, depths + np.sqrt(aside.clip(0)), np.inf).argmin(axis=1)
        widths, found = depths[np.arange(_RAYS), exits].clip(0.002), fits.any(axis=1)
        origins, rays = shape.points[starts], -shape.normals[starts]
        ends = origins + widths[:, None] * rays
        self._thumbs, self._axes, self._widths = origins, rays, widths
        lever = shape.centre - (origins + ends) / 2
        arms = lengths(np.cross(lever[:, None], site.ups)).mean(axis=1)
        self._costs = arms * min(2, 0.5 + 3 * shape.mass) + 3 * (widths - 0.75 * site.hand.span).clip(0) + 0.1 * widths
        self._costs += 1.0 * ~found + 1.0 * (widths > site.hand.span)
        # A pad near an upper edge soon slips over it.
        slips = 0.012 * unit(site.ups[1] - rays * (rays @ site.ups[1])[:, None])
        for each in (origins, ends):
            self._costs += 3 * (shape.probe(each + slips)[0] - 0.002).clip(0)
        thumb, others = site.persons_pads[0], site.persons_pads[1:].mean(axis=0)
        self._from_person = (lengths(origins - thumb) + lengths(ends - others)) / 2

    def draw(self, count: int, boldness: float, random: Generator) -> Seeds:
        """Sample `count` pinches: near the person's grasp with a `boldness` of 0, and anywhere with 1."""
        site, hand = self._site, self._site.hand
        bold = boldness * random.uniform(0, 2, (count, 1)).clip(max=1)
        costs = self._costs + 0.7 * (1 - bold) * self._from_person
        pairs = (costs - (0.006 + 0.01 * bold) * random.gumbel(size=costs.shape)).argmin(axis=1)
        thumbs, axes, widths = self._thumbs[pairs], self._axes[pairs], self._widths[pairs, None]
        middles, fingers = thumbs + axes * widths / 2, len(hand.pads)
        used = (np.arange(fingers) < random.integers(min(3, fingers), fingers + 2, (count, 1))).astype(float)

        q = np.tile(np.r_[IDENTITY, hand.relaxed], (count, 1))
        pads = hand.pads_in(q)[0]
        others = (pads[:, 1:] * used[:, 1:, None]).sum(axis=1) / used[:, 1:].sum(axis=1, keepdims=True)
        own_middle, own_axis = (pads[:, 0] + others) / 2, unit(others - pads[:, 0])
        own = _frames(own_axis, own_middle - hand.hand.hand.link_from_palm[:3])
        theirs = site.persons_pads.mean(axis=0) - site.person[:, :3].mean(axis=0)
        ways = unit(theirs) + (0.25 + 1.5 * bold[..., None]) * random.normal(size=(count, _DIRECTIONS, 3))
        ways = unit(ways - axes[:, None] * (ways * axes[:, None]).sum(axis=2, keepdims=True))
        wrists = middles[:, None] - ways * lengths(own_middle)[:, None, None]
        room = (wrists @ site.planes[:, :3].T - site.planes[:, 3]).min(axis=2).clip(max=0.06)
        room += site.shape.probe(middles[:, None] - 0.06 * ways)[0].clip(max=0.01)
        way = ways[np.arange(count), room.argmax(axis=1)]
        turns = _frames(axes, way) @ own.swapaxes(1, 2)
        q[:, 3:7] = Rotation.from_matrix(turns).as_quat(scalar_first=True)
        q[:, :3] = middles - rotate(q[:, 3:7], own_middle)

        across = np.cross(axes, way)[:, None]
        row = (rotate(q[:, None, 3:7], pads - others[:, None]) * across).sum(axis=2, keepdims=True) * across
        is_thumb = (np.arange(fingers) == 0)[:, None]
        targets = np.where(is_thumb, thumbs[:, None], (thumbs + axes * widths)[:, None] + row)
        return Seeds(q, targets, np.where(is_thumb, -1, 1) * axes[:, None], used)


def _frames(first: Array, second: Array) -> Array:
    """Return rotations (N, 3, 3) whose first axis is `first`, and whose second is as near to `second` as possible."""
    third = unit(np.cross(first, second))
    return np.stack([first, np.cross(third, first), third], axis=2)
