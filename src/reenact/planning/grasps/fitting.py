"""Fitting rough grasps to the object, many at once: each is a frame of the trajectory solver."""

from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.kinematics.costs import ORIGIN, MarkerVectors, Posture, ToolPose, VectorTarget
from reenact.kinematics.kernels.pose import PoseWeights
from reenact.kinematics.limits import JointLimits
from reenact.kinematics.motion import Motion
from reenact.kinematics.solver import Convergence, Rows, Term, TrajectorySolver
from reenact.planning.grasps.seeds import Seeds
from reenact.planning.grasps.site import Site

ABOVE_TABLE_M = 0.004
OPEN_M = 0.018
"""The gap between each pad and the object during the approach."""
_WATCHED_M, _LONGEST_PUSH_M, _LIMITS = 0.004, 0.015, 1.0


def fitted(site: Site, seeds: Seeds) -> Array:
    """Return the seeds' `q`, adjusted so that the pads touch the object and nothing penetrates it or the table."""
    q, posture = seeds.q.copy(), Posture(site.hand.tree, site.hand.relaxed, 0.004 * (not site.hand.is_gripper))
    wrist = ToolPose(site.hand.hand.wrist, seeds.q[:, :7], PoseWeights(0.03, 0.012), caution=0.0)
    _solve(site, q, [_pads(site, seeds, 1.0, 0.015), wrist, posture, _Skin(site, 0 * seeds.used, 0.3)], 8)
    _solve(site, q, [_pads(site, seeds, 0.3, 0.01), wrist, posture, _Skin(site, seeds.used, 2.0)], 8)
    # The pads then slide to where the hand has room.
    pads = site.hand.pads_in(q)[0]
    distances, normals = site.shape.probe(pads)
    settled = Seeds(q, pads - distances[..., None] * normals, normals, seeds.used)
    _solve(site, q, [_pads(site, settled, 0.2, 0.004), _Skin(site, 2 * seeds.used, 4.0)], 6, trust_rad=0.15)
    return q


def opened(site: Site, q: Array) -> Array:
    """Return `q` with the same wrist poses, and with the fingers opened to clear the object where possible."""
    pads, facing = site.hand.pads_in(q)
    distances, normals = site.shape.probe(pads)
    targets = pads + (OPEN_M - distances).clip(0)[..., None] * normals
    seeds, result = Seeds(q, targets, -facing, np.ones(distances.shape)), q.copy()
    wrist = ToolPose(site.hand.hand.wrist, q[:, :7], PoseWeights(100.0, 30.0), caution=0.0)
    _solve(site, result, [_pads(site, seeds, 0.5, 0.003), wrist, _Skin(site, 0 * seeds.used, 1.0, OPEN_M / 2)], 8)
    result[:, :7] = q[:, :7]
    return result


def _solve(site: Site, q: Array, costs: list[Term], iterations: int, trust_rad: float = 0.4) -> None:
    convergence = Convergence(
        settled_rad=2e-3, margin_frames=0, iterations=iterations, trust_rad=trust_rad, damping=2e-4
    )
    TrajectorySolver(site.hand.tree, costs, [JointLimits(site.hand.tree, _LIMITS)], 2).solve(q, convergence)


def _pads(site: Site, seeds: Seeds, place: float, facing: float) -> MarkerVectors:
    vectors = []
    for k, (pad, beyond) in enumerate(zip(site.hand.pads, site.hand.beyond_pads, strict=True)):
        used = seeds.used[:, k, None]
        vectors.append(VectorTarget(pad, ORIGIN, seeds.targets[:, k], place * used))
        vectors.append(VectorTarget(beyond, pad, -seeds.normals[:, k], facing * used))
    return MarkerVectors(vectors)


@dataclass(frozen=True)
class _Skin:
    """Pushes the skin out of the object and the table, and pulls the fingertips onto the object."""

    site: Site
    pulls: Array
    """(N, F) weights."""
    push: float
    clearance_m: float = 0.0

    def linearise(self, motion: Motion) -> Rows:
        hand, pulls = self.site.hand, self.pulls[motion.frames]
        near = self.site.nearest(motion, self.clearance_m + _WATCHED_M + ABOVE_TABLE_M)
        errors = ((self.clearance_m, ABOVE_TABLE_M) - near.distances).clip(-_LONGEST_PUSH_M, _LONGEST_PUSH_M)
        # A contact that was just cleared still damps the step, or the next step would undo it.
        weights = self.push * np.where(errors > 0, 1, 0.15 * (errors > -_WATCHED_M))
        is_pulled = np.zeros(errors.shape, bool)
        rows, fingers = np.nonzero(pulls)
        tips = np.where(hand.is_tip[fingers], near.distances[rows, :, 0], np.inf).argmin(axis=1)
        is_pulled[rows, tips, 0] = True
        weights[rows, tips, 0] = np.maximum(weights[rows, tips, 0], pulls[rows, fingers])
        chosen = np.nonzero(weights)
        bodies, points = np.outer(hand.skin.bodies[chosen[1]], (0, 1)), near.points[chosen][:, None].repeat(2, axis=1)
        jacobians = motion.jacobians(
            chosen[0], bodies, points, (weights[chosen][:, None] * near.normals[chosen])[:, None]
        )
        return Rows(chosen[0], jacobians, (weights * np.where(is_pulled, errors, errors.clip(0)))[chosen][:, None])
