"""Checking that the floor can hold up a whole-body reference, unlike a person who sits on a missing chair."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reenact.checks.run import Run
from reenact.checks.series import merged_ranges, past_limit
from reenact.data import GRAVITY, Array, Finding, FindingKind
from reenact.geometry.rotations import rotate
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hull import hull_spheres

OVERHANG_M, LASTING_SECONDS, WINDOW_SECONDS = 0.06, 0.8, 1.5
# Retargeted knees and hands hover, so whatever is this near to the floor or to an object may carry weight.
_NEAR_M = 0.1
_STRIDE_FRAMES, _CHUNK = 5, 256
_DIRECTIONS = np.array([np.cos(_TURNS := np.arange(24) * np.pi / 12), np.sin(_TURNS)])


def check_balance(run: Run, is_on_floor: NDArray[np.bool_]) -> Iterator[Finding]:
    """Find where the centre of mass stays on one side of the support polygon. The value is its distance from it."""
    sampled, rate = np.arange(0, run.reference.frames, _STRIDE_FRAMES), run.header.rates.control_hz
    if sampled[-1] / rate < LASTING_SECONDS:
        return
    parts = [_overhangs(run, sampled[start : start + _CHUNK]) for start in range(0, len(sampled), _CHUNK)]
    centre, overhangs = (np.concatenate(each) for each in zip(*parts, strict=True))
    overhangs[~is_on_floor[sampled]] = 0
    if len(suspect := np.flatnonzero(_topples(centre, overhangs, rate / _STRIDE_FRAMES))):
        near = run.scene.contacts(run.wanted_qpos()[sampled[suspect]], _NEAR_M)
        link, other = near.bodies.T
        leans = ~run.scene.is_link[other] & (near.geoms[:, 1] != run.scene.floor)
        leans &= ~run.scene.is_foot[link] | (near.point[:, 2] > _NEAR_M)  # A lower foot is in the polygon already.
        overhangs[suspect[near.frame[leans].astype(int)]] = 0
        values = overhangs.max(axis=1) * _topples(centre, overhangs, rate / _STRIDE_FRAMES)
        text = "is unsupported, with the centre of mass {} outside its contacts with the floor"
        for each in past_limit(FindingKind.UNSUPPORTED, run.robot.base, text, values, sampled / rate, OVERHANG_M, "m"):
            yield replace(each, ranges=merged_ranges(each.ranges, LASTING_SECONDS))


def _topples(centre: Array, overhangs: Array, rate: float) -> NDArray[np.bool_]:
    """Flag the samples (N,) that overhang on one side for `LASTING_SECONDS` of a window, allowing for acceleration."""
    steps = min(len(centre) - 1, round(WINDOW_SECONDS * rate))
    velocity = np.gradient(centre[:, :2], axis=0) * rate
    acceleration = (velocity[steps:] - velocity[:-steps]) * rate / steps
    height = sliding_window_view(centre[:, 2], steps + 1).mean(axis=1, keepdims=True)
    lean = np.maximum(0, height * acceleration @ _DIRECTIONS / GRAVITY)
    is_out = sliding_window_view(overhangs, steps + 1, axis=0) > OVERHANG_M + lean[..., None]
    is_out &= is_out.sum(axis=2, keepdims=True) > round(LASTING_SECONDS * rate)
    window, offset = np.nonzero(is_out.any(axis=1))
    return np.bincount(window + offset, minlength=len(centre)) > 0


def _overhangs(run: Run, frames: NDArray[np.intp]) -> tuple[Array, Array]:
    """Return the centre of mass (N, 3), and how far it is beyond the support in each direction (N, directions)."""
    reference, model, spheres = run.reference, run.robot.model, hull_spheres(run.robot)
    assert reference.root_pose is not None
    poses = Kinematics(run.robot).poses(range(model.nbody), reference.joint_pos[frames], reference.root_pose[frames])
    centre = np.average(poses[..., :3] + rotate(poses[..., 3:], model.body_ipos), axis=1, weights=model.body_mass)
    points = spheres.at(poses)
    heights = points[..., 2] - spheres.radii
    frame, sphere = np.nonzero(heights < np.maximum(0, heights.min(axis=1, keepdims=True)) + _NEAR_M)
    reach = np.maximum.reduceat(points[frame, sphere, :2] @ _DIRECTIONS, np.searchsorted(frame, np.arange(len(frames))))
    return centre, centre[:, :2] @ _DIRECTIONS - reach
