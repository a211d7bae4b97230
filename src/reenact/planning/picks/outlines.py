"""A scene's objects as bounding boxes, for approximate placement and clearance tests."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import rotate
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.picks.errand import Errand
from reenact.planning.smoothing import envelope
from reenact.robots import posed

_SIGNS = np.array(list(product((-1, 1), repeat=3)))
_CLEAR_M, _HOP_FRAMES, _LEAST_SUPPORT_M = 0.008, 6.0, 0.15


class Outlines:
    def __init__(self, scene: CollisionModel) -> None:
        model, data = scene.model, posed(scene.model)
        geoms = np.flatnonzero(
            scene.is_solid & ~scene.is_link[model.geom_bodyid] & (np.arange(model.ngeom) != scene.floor)
        )
        roots = model.body_rootid[model.geom_bodyid[geoms]]
        own = model.geom_aabb[geoms, None, :3] + _SIGNS * model.geom_aabb[geoms, None, 3:]
        corners = data.geom_xpos[geoms, None] + own @ data.geom_xmat[geoms].reshape(-1, 3, 3).swapaxes(1, 2)
        is_fixed = model.body_dofnum[roots] == 0
        self.fixed = np.stack([corners[is_fixed].min(axis=1), corners[is_fixed].max(axis=1)], axis=1)
        """(F, 2, 3) the lowest and the highest corner of each shape that is fixed."""
        self.is_support = np.ptp(self.fixed, axis=1)[:, :2].min(axis=1) > _LEAST_SUPPORT_M
        self.supports = [scene.floor, *geoms[is_fixed][self.is_support].tolist()]
        """The geoms that things stand on."""
        self.floor_z = float(data.geom_xpos[scene.floor, 2])
        self.loose = {
            model.body(root).name: (corners[roots == root].reshape(-1, 3) - data.xpos[root])
            @ data.xmat[root].reshape(3, 3)
            for root in sorted(set(roots[~is_fixed].tolist()))
        }
        """(V, 3) corners in each object's own frame."""

    def bounds(self, name: str, poses: Array) -> Array:
        """Return a free object's axis-aligned bounds (..., 2, 3) in `poses` (..., 7)."""
        corners = poses[..., None, :3] + rotate(poses[..., None, 3:], self.loose[name])
        return np.stack([corners.min(axis=-2), corners.max(axis=-2)], axis=-2)

    def hops(self, errand: Errand) -> dict[str, Array]:
        """Return (T,) by arm: how much higher it must carry its objects in transit to clear the others."""
        rises = {name: np.zeros(errand.frames) for name in errand.tools}
        for carry in errand.carries:
            frames = np.arange(carry.close, carry.release, 2)
            own, need = self.bounds(carry.object, errand.objects[carry.object][frames]), np.zeros(errand.frames)
            others = [self.bounds(name, path[frames]) for name, path in errand.objects.items() if name != carry.object]
            for other in (*others, *self.fixed[~self.is_support]):
                depth = (other[..., 1, 2] + _CLEAR_M - own[:, 0, 2]) * overlap(own, other, _CLEAR_M)
                need[frames] = np.maximum(need[frames], depth)
            transit = errand.transit(carry.arm)
            rises[carry.arm] = np.maximum(rises[carry.arm], envelope(need * (transit > 0.5), _HOP_FRAMES) * transit)
        return rises

    def has_room(self, name: str, pose: Array, was: Array, others: dict[str, Array], gap: float) -> bool:
        """Whether an object that lay at `was` has the same support at `pose`, and is `gap` from all else."""
        own, before = self.bounds(name, pose), self.bounds(name, was)
        under = self.fixed[self.is_support & overlap(self.fixed, before, 0) & (self.fixed[:, 1, 2] < before[1, 2])]
        is_over = ((under[:, 0, :2] <= own[0, :2]) & (own[1, :2] <= under[:, 1, :2])).all(axis=1)
        beside = [
            *self.fixed[self.fixed[:, 1, 2] > before[:, 2].mean()],
            *(self.bounds(*each) for each in others.items()),
        ]
        return bool(is_over.any() or not len(under)) and not any(overlap(own, each, gap) for each in beside)

    def gap(self, name: str, pose: Array, others: dict[str, Array], *, with_fixed: bool = True) -> float:
        """Return the horizontal distance from an object at `pose` to the nearest object beside it."""
        own = self.bounds(name, pose)
        beside = np.reshape(
            [
                *self.fixed[(self.fixed[:, 1, 2] > own[:, 2].mean()) & with_fixed],
                *(self.bounds(*each) for each in others.items()),
            ],
            (-1, 2, 3),
        )
        return float(
            np.maximum(beside[:, 0, :2] - own[1, :2], own[0, :2] - beside[:, 1, :2]).max(axis=1).min(initial=np.inf)
        )


def overlap(a: Array, b: Array, margin: float) -> NDArray[np.bool_]:
    """Whether bounds (..., 2, 3) come within `margin` of each other, seen from above."""
    return np.asarray(
        ((a[..., 0, :2] < b[..., 1, :2] + margin) & (b[..., 0, :2] < a[..., 1, :2] + margin)).all(axis=-1)
    )
