"""The contacts along a path: at its frames, and between them wherever a link moves far."""

from dataclasses import replace

import mujoco
import numpy as np

from reenact.data import Array
from reenact.kinematics.collisions import CollisionModel, Contacts

_CHUNK = 2048
# From one checked pose to the next, a link moves by at most its own thickness, taken within these bounds.
_STRIDE_M = (0.02, 0.06)
# A link that turns full circle ends where it began, so the joints' steps are bounded too.
_STRIDE_RAD = 0.2
_MOST_POSES = 64


def sweep(scene: CollisionModel, qpos: Array, within: float, fine_stride: float | None = None) -> Contacts:
    """Those nearer than `within`, for a path (T, nq) that is straight in joint space from frame to frame.

    From a frame that has a contact to its neighbours, no link moves further than `fine_stride` unchecked.
    """
    parts = []
    for start in range(0, max(1, len(qpos) - 1), _CHUNK):
        path = qpos[start : start + _CHUNK + 1]
        body_poses = np.empty((len(path), scene.model.nbody, 7))
        at_frames = scene.contacts(path, within, body_poses)
        frames = _frames_between(scene, path, body_poses, at_frames, fine_stride)
        between = scene.contacts(_interpolated(scene.model, path, frames), within)
        parts += [replace(at_frames, frame=start + at_frames.frame)]
        parts += [replace(between, frame=start + frames[between.frame.astype(int)])]
    return Contacts.joined(parts)


def _frames_between(
    scene: CollisionModel, path: Array, body_poses: Array, near: Contacts, fine_stride: float | None
) -> Array:
    model = scene.model
    geoms = np.flatnonzero(scene.is_solid & scene.is_link[model.geom_bodyid])
    radius, thickness = np.zeros((2, model.nbody))
    bodies = model.geom_bodyid[geoms]
    np.maximum.at(radius, bodies, np.linalg.norm(model.geom_pos[geoms], axis=1) + model.geom_rbound[geoms])
    np.maximum.at(thickness, bodies, 2 * model.geom_aabb[geoms, 3:].min(axis=1))
    poses = body_poses[:, links := np.unique(bodies)]
    cosine = np.einsum("tbi,tbi->tb", poses[1:, :, 3:], poses[:-1, :, 3:])
    travel = np.linalg.norm(np.diff(poses[..., :3], axis=0), axis=2)
    travel += 2 * np.sqrt(np.maximum(0, 1 - cosine**2)) * radius[links]
    stride = np.tile(np.clip(thickness, *_STRIDE_M), (len(path), 1))
    if fine_stride:
        stride[near.frame.astype(int)[:, None], near.bodies] = fine_stride
    strides = (travel / np.minimum(stride[1:], stride[:-1])[:, links]).max(axis=1, initial=0)
    turns = np.abs(np.diff(path[:, scene.robot.layout.qpos_index], axis=0)).max(axis=1, initial=0) / _STRIDE_RAD
    added = np.minimum(np.maximum(strides, turns), _MOST_POSES).astype(int)
    before = np.repeat(np.arange(len(added)), added)
    number = np.arange(len(before)) - (np.cumsum(added) - added)[before] + 1
    return np.asarray(before + number / (added[before] + 1))


def _interpolated(model: mujoco.MjModel, path: Array, frames: Array) -> Array:
    """MuJoCo normalises the quaternions."""
    before, after = path[frames.astype(int)], path[frames.astype(int) + 1]
    for start in model.jnt_qposadr[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)]:
        turn = slice(start + 3, start + 7)
        after[(before[:, turn] * after[:, turn]).sum(axis=1) < 0, turn] *= -1
    return np.asarray(before + (frames % 1)[:, None] * (after - before))
