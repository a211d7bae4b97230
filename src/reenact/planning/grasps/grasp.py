"""Proposing grasps for one hold: sampling, fitting, ranking by their forces, and choosing an approach direction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import lengths, unit
from reenact.kinematics.motion import Motion
from reenact.planning.grasps.fitting import fitted, opened
from reenact.planning.grasps.forces import grips_of
from reenact.planning.grasps.seeds import Pinches, Seeds, nudged, variations
from reenact.planning.grasps.site import Site

STAND_OFF_M = 0.06
_WAYS = unit(np.array([each for each in product((-1.0, 0.0, 1.0), repeat=3) if any(each)]))
_STEPS = STAND_OFF_M * np.array([0.2, 0.5, 1.0])
# Each costs as much as a required friction of 1: a penetration depth, and a distance from the person's grasp.
_DEPTH_M, _FAR_M = 0.004, 0.25
# Grasps whose pads are nearer to each other than this count as one.
_SAME_M = 0.006
# The size of a mutation: the `spread` of `nudged`, and the effort noise as a fraction of each motor's limit.
_SPREAD, _EFFORT_NOISE = 0.6, 0.4
# An arm is taken to need this much room above the table, at this distance behind the palm.
_ARM_RADIUS_M, _BEHIND_M = 0.05, 0.06


@dataclass(frozen=True, eq=False)
class Grasp:
    """A grasp, in the object's frame."""

    q: Array
    opened: Array
    """The joints before the fingers close."""
    stand_off: Array
    """(3,) the offset from the wrist to the start of its approach."""
    squeeze: Array
    carrying: Array
    """The efforts, as in `Grips`."""
    from_person_m: float


class Proposer:
    def __init__(self, site: Site, seed: int) -> None:
        self._site, self._random = site, np.random.default_rng(seed)
        self._pinches, self._proposed = Pinches(site, self._random), np.zeros((0, len(site.hand.pads), 3))

    def seeds(self, count: int, boldness: float, elites: Sequence[Grasp]) -> Seeds:
        """Return `count` seeds: new pinches, and variations of the `elites` or else of the person's grasp."""
        known = np.array([each.q for each in elites]) if elites else self._site.person
        share = count * (3 if len(self._site.other_pads) else 1) // 4
        near = variations(self._site, known, share, _SPREAD if elites else 1.0, self._random)
        return Seeds.joined(near, self._pinches.draw(count - share, boldness, self._random))

    def mutant(self, grasp: Grasp) -> Grasp:
        """Return a small random change of `grasp`, to be judged only in physics, which the force model approximates."""
        site, random = self._site, self._random
        q = nudged(site, grasp.q[None], _SPREAD, random)
        noise = random.uniform(0, _EFFORT_NOISE) * site.hand.efforts * random.normal(size=len(grasp.squeeze))
        squeeze = grasp.squeeze * np.exp(random.normal(0.1, 0.3)) + noise
        return replace(grasp, q=q[0], squeeze=squeeze, from_person_m=float(site.distance_from_person(q)[0]))

    def fit(self, seeds: Seeds) -> Array:
        return fitted(self._site, seeds)

    def best(self, q: Array, count: int, boldness: float) -> list[Grasp]:
        """Return the most promising of the fitted `q` that differ from the grasps proposed so far."""
        site = self._site
        grips, from_person, pads = grips_of(site, q), site.distance_from_person(q), site.hand.pads_in(q)[0]
        costs = grips.friction / site.shape.friction + (grips.depth - 0.001).clip(0) / _DEPTH_M
        costs += (1 - boldness) * from_person / _FAR_M
        if site.has_arm:
            behind = q[:, :3] - _BEHIND_M * site.hand.direction(q)
            costs += 30 * (_ARM_RADIUS_M - (behind @ site.planes[:, :3].T - site.planes[:, 3]).min(axis=1)).clip(0)
        if len(site.other_pads):  # Each hand keeps to its own side.
            costs += 4 * from_person / _FAR_M
        chosen: list[int] = []
        for each in np.argsort(costs, kind="stable").tolist():
            others = np.concatenate([self._proposed, pads[chosen]])
            if len(chosen) < 2 * count and lengths(others - pads[each]).mean(axis=1).min(initial=1) > _SAME_M:
                chosen.append(each)
        if not chosen:
            return []
        wide = opened(site, q[chosen])
        ways, room = self._ways_in(wide)
        order = np.argsort(costs[chosen] + (0.003 - room).clip(0) / _DEPTH_M / 2, kind="stable")[:count]
        self._proposed = np.concatenate([self._proposed, pads[chosen][order]])
        return [
            Grasp(q[n], wide[k, 7:], STAND_OFF_M * ways[k], grips.squeeze[n], grips.carrying[n], float(from_person[n]))
            for k, n in zip(order, np.array(chosen)[order], strict=True)
        ]

    def _ways_in(self, q: Array) -> tuple[Array, Array]:
        """Return the best retreat directions (N, 3) of the open hands `q`, and the least clearance along each."""
        site, up = self._site, self._site.planes[0, :3]
        pads = site.hand.pads_in(q)[0].mean(axis=1)
        back = unit(q[:, :3] - pads)[:, None]
        ways = np.concatenate(
            [back, unit(back + 0.6 * _WAYS[::2]), unit(back + up), np.tile(up, (len(q), 1, 1))], axis=1
        )
        ways = unit(ways - up * (ways @ up).clip(max=0)[..., None])
        moved = np.tile(q[:, None, None], (1, ways.shape[1], len(_STEPS), 1))
        moved[..., :3] += ways[:, :, None] * _STEPS[:, None]
        near = site.nearest(Motion(site.hand.tree, moved.reshape(-1, q.shape[1])), 0.006)
        gaps = near.distances[..., 0].min(axis=1).reshape(moved.shape[:3])
        rating = (
            gaps.min(axis=2).clip(max=0.006) + 0.2 * gaps[..., -1].clip(max=0.02) + 0.002 * (ways * back).sum(axis=2)
        )
        best = np.arange(len(q)), rating.argmax(axis=1)
        return ways[best], gaps.min(axis=2)[best]
