"""A robot's limbs: chains of joints that mirror each other. They are found from the tree and its geometry alone."""

from typing import NamedTuple

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import X, Y, Z
from reenact.robots.couplings import joints_above
from reenact.robots.specs import posed

# As fractions of the robot's size: how far a limb may cross the midplane, and may start from its mirror image.
_MIDDLE, _MIRRORED = 0.01, 0.1
# Legs end within this fraction of the robot's size from its lowest point.
_LEVEL = 0.05
# A foot is this many times as long as it is high. A hanging hand is not.
_FOOT_ASPECT = 1.5
# Shoulders or front legs are at least this fraction of the robot's size from the hips.
_TRUNK = 0.2
LEG_JOINTS, _ARM_JOINTS = 3, 2


class Limb(NamedTuple):
    joints: list[int]
    """From the trunk outwards, without fingers or side branches such as gears."""
    tip: Array
    """(3,) the approximate end of the last link."""


type Pair = tuple[Limb, Limb]


class Limbs:
    """A model's limbs, measured with every joint at zero and the base upright at the origin."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model, qpos = model, np.zeros(model.nq)
        qpos[model.jnt_qposadr[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)] + 3] = 1
        self.data = posed(model, qpos)
        self._is_under = np.eye(model.nbody, dtype=bool)
        for body in range(1, model.nbody):
            self._is_under[:, body] |= self._is_under[:, model.body_parentid[body]]
        self._is_solid = (model.geom_contype | model.geom_conaffinity) != 0
        self._is_solid[[*model.pair_geom1, *model.pair_geom2]] = True
        self._links = [body for body in range(2, model.nbody) if model.body_jntnum[body] and self._is_under[1, body]]
        self.size = float(np.ptp(self.data.xpos[1:], axis=0).max()) or 1.0
        """The robot's largest extent, in metres."""
        self.side, pairs = max(((axis, self._pairs(axis)) for axis in (Y, X)), key=lambda each: len(each[1]))
        """The lateral axis, which points from the second limb of each pair to the first."""
        heights = [self._bottom(pair[0]) for pair in pairs]
        ground = min([*heights, *self.data.xpos[1:, 2]]) + _LEVEL * self.size
        is_leg = [self._hangs(pair[0]) and height < ground for pair, height in zip(pairs, heights, strict=True)]
        self.legs = [pair for pair, flag in zip(pairs, is_leg, strict=True) if flag]
        """The pairs that reach down to the robot's lowest point."""
        self.arms = [pair for pair, flag in zip(pairs, is_leg, strict=True) if not flag]
        """The other pairs."""

    @property
    def stands(self) -> bool:
        """Whether the robot certainly has legs. Hanging limbs could also be a torso's arms or a hand's fingers."""
        if not self.legs:
            return False
        hips, shoulders = (self.data.xanchor[[pair[0].joints[0] for pair in each]] for each in (self.legs, self.arms))
        if len(hips) > 1:
            return bool(np.ptp(hips @ np.cross(self.side, Z)) > _TRUNK * self.size)
        if (shoulders[:, 2] > hips[0, 2] + _TRUNK * self.size).any():
            return True
        leg = self.legs[0][0]
        last = self._is_under[self.model.jnt_bodyid[leg.joints[-1]], self.model.geom_bodyid]
        if not len(geoms := np.flatnonzero(last & self._is_solid)):
            return False
        centres, halves = np.split(self.model.geom_aabb[geoms], 2, axis=1)
        turns = self.data.geom_xmat[geoms].reshape(-1, 3, 3)
        centres = self.data.geom_xpos[geoms] + np.matvec(turns, centres)
        halves = np.matvec(np.abs(turns), halves)
        extent = (centres + halves).max(axis=0) - (centres - halves).min(axis=0)
        return bool(abs(extent @ np.cross(self.side, Z)) > _FOOT_ASPECT * extent[2])

    def children(self, link: int) -> list[int]:
        """Return the moving links that are jointed to `link`, or to a body that is fixed to it."""
        weld, parents = self.model.body_weldid, self.model.body_parentid
        return [each for each in self._links if weld[parents[each]] == weld[link]]

    def below(self, link: int) -> list[int]:
        """Return `link` and the moving links in its subtree."""
        return [each for each in self._links if self._is_under[link, each]]

    def carrier(self, pair: Pair) -> int:
        """Return the last link that moves both limbs."""
        first, second = (self.model.jnt_bodyid[limb.joints[0]] for limb in pair)
        common = np.flatnonzero(self._is_under[:, first] & self._is_under[:, second])[-1]
        return max(1, int(self.model.body_weldid[common]))

    def centre(self, link: int) -> Array:
        """Return the centre of mass (3,) of the subtree of `link`."""
        masses = self.model.body_mass * self._is_under[link]
        return np.asarray(np.average(self.data.xipos, axis=0, weights=masses + 1e-12 * self._is_under[link]))

    def _bottom(self, limb: Limb) -> float:
        """Return the height of the limb's tip, or of a lower frame on the limb, such as a URDF's foot link."""
        frames = self.data.xpos[self._is_under[self.model.jnt_bodyid[limb.joints[0]]]]
        return float(min(limb.tip[2], frames[:, 2].min()))

    def _hangs(self, limb: Limb) -> bool:
        span = limb.tip - self.data.xanchor[limb.joints[0]]
        return len(limb.joints) >= LEG_JOINTS and bool(-span @ Z > 0.5 * np.linalg.norm(span))

    def _pairs(self, side: Array) -> list[Pair]:
        """Return the mirrored pairs of limbs. A limb is a maximal subtree that stays on one side of the midplane."""
        middle, found, waiting = self.data.xpos[1] @ side, {1: list[Limb](), -1: list[Limb]()}, self.children(1)
        while waiting:
            link = waiting.pop()
            offsets = (self.data.xanchor[self.model.body_jntadr[self.below(link)]] @ side - middle) / self.size
            signs = set(np.sign(offsets[np.abs(offsets) > _MIDDLE]).astype(int).tolist())
            if len(signs) != 1:
                waiting += self.children(link)
            elif len((limb := self._limb(link)).joints) >= _ARM_JOINTS:
                found[signs.pop()].append(limb)

        def mismatch(first: Limb, second: Limb) -> float:
            starts = self.data.xanchor[[first.joints[0], second.joints[0]]]
            return float(np.linalg.norm(starts[0] - 2 * (starts[0] @ side - middle) * side - starts[1])) / self.size

        nearest = [(each, min(found[-1], key=lambda other: mismatch(each, other))) for each in found[1] if found[-1]]
        return [pair for pair in nearest if mismatch(*pair) < _MIRRORED]

    def _limb(self, first: int) -> Limb:
        """Follow the heaviest branch from `first`, and stop at a palm, where several branches have collision shapes."""
        model, link = self.model, first
        inner = len(joints_above(model, model.body_parentid[first]))
        while branches := self.children(link):
            solid = [each for each in branches if self._is_under[each, model.geom_bodyid[self._is_solid]].any()]
            heaviest = max(solid or branches, key=lambda each: model.body_subtreemass[each])
            is_palm = len(solid or branches) > 1 and len(joints_above(model, link)) - inner > LEG_JOINTS
            if is_palm or model.jnt_type[model.body_jntadr[heaviest]] == mujoco.mjtJoint.mjJNT_SLIDE:
                break
            link = heaviest
        joints = joints_above(model, link)[inner:]
        return Limb(joints, 2 * self.centre(link) - self.data.xanchor[joints[-1]])
