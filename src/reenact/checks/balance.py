"""Checking that a whole-body reference at rest is supported, unlike a person who sits on a missing chair."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reenact.checks.run import Run
from reenact.checks.series import past_limit
from reenact.data import Array, Finding, FindingKind
from reenact.geometry.rotations import rotate
from reenact.geometry.series import marked, runs
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hull import hull_spheres

OVERHANG_M, LASTING_SECONDS = 0.06, 0.8
_STILL_M_S = 0.25
# Retargeted knees and hands hover, so whatever is this near to the floor or to an object may carry weight.
_NEAR_M = 0.1
_STRIDE_FRAMES, _CHUNK = 5, 1024
_DIRECTIONS = np.array([np.cos(_TURNS := np.arange(24) * np.pi / 12), np.sin(_TURNS)])


def check_balance(run: Run, is_on_floor: NDArray[np.bool_]) -> Iterator[Finding]:
    """Find rests in which the centre of mass is outside the support polygon. The value is that distance."""
    reference, rate = run.reference, run.header.rates.control_hz
    assert reference.root_pose is not None
    time, sampled = np.arange(reference.frames) / rate, np.arange(0, reference.frames, _STRIDE_FRAMES)
    places = reference.root_pose[sampled, :3]
    speeds = np.linalg.norm(np.diff(places, axis=0, append=places[-1:]), axis=1) * rate / _STRIDE_FRAMES

    def lasting(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
        stretches = [each for each in runs(flags) if np.ptp(time[sampled[list(each)]]) >= LASTING_SECONDS - 1e-9]
        return np.flatnonzero(marked(stretches, len(flags)))

    overhang, resting = np.zeros(len(sampled)), lasting((speeds < _STILL_M_S) & is_on_floor[sampled])
    for start in range(0, len(resting), _CHUNK):
        overhang[resting[start : start + _CHUNK]] = _overhang(run, sampled[resting[start : start + _CHUNK]])
    if len(suspect := lasting(overhang > OVERHANG_M)):
        near = run.scene.contacts(run.wanted_qpos()[sampled[suspect]], _NEAR_M)
        link, other = near.bodies.T
        leans = ~run.scene.is_link[other] & ~run.scene.is_foot[link] & (near.geoms[:, 1] != run.scene.floor)
        overhang[suspect[near.frame[leans].astype(int)]] = 0
        text = "is unsupported, with the centre of mass {} outside its contacts with the floor"
        kind, base = FindingKind.UNSUPPORTED, run.robot.base
        yield from past_limit(kind, base, text, overhang, time[sampled], OVERHANG_M, "m", LASTING_SECONDS)


def _overhang(run: Run, frames: NDArray[np.intp]) -> Array:
    reference, model, spheres = run.reference, run.robot.model, hull_spheres(run.robot)
    assert reference.root_pose is not None
    poses = Kinematics(run.robot).poses(range(model.nbody), reference.joint_pos[frames], reference.root_pose[frames])
    centre = np.average(poses[..., :3] + rotate(poses[..., 3:], model.body_ipos), axis=1, weights=model.body_mass)
    points = spheres.at(poses)
    heights = points[..., 2] - spheres.radii
    carries = heights < np.maximum(0, heights.min(axis=1, keepdims=True)) + _NEAR_M
    reach = np.where(carries[..., None], points[..., :2] @ _DIRECTIONS, -np.inf).max(axis=1)
    return np.asarray((centre[:, :2] @ _DIRECTIONS - reach).max(axis=1))
