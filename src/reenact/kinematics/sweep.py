"""The contacts along a path: at its frames, and between them wherever a link moves far."""

from dataclasses import replace

import mujoco
import numpy as np

from reenact.data import Array
from reenact.kinematics.collisions import CollisionModel, Contacts

_CHUNK = 2048
# From one checked pose to the next, a link moves by at most its own thickness, taken within these bounds.
_SHORTEST_M, _LONGEST_M = 0.02, 0.06
# A link that turns full circle ends where it began, so a step as large as this gets the most poses.
_LEAP_RAD = 1.0
_MOST_POSES = 100


def sweep(
    scene: CollisionModel, qpos: Array, within: float, fine_stride: float | None = None, first: int = 0
) -> Contacts:
    """Return the contacts nearer than `within` along a path (T, nq), interpolated in joint space from frame `first`.

    With `fine_stride`, a link near another body is checked each time it moves by that much, or by their distance if
    that is larger.
    """
    parts = []
    for start in range(first, max(first + 1, len(qpos) - 1), _CHUNK):
        path = qpos[start : start + _CHUNK + 1]
        body_poses = np.empty((len(path), scene.model.nbody, 7))
        # Two links that are further apart than a stride in each checked pose cannot have met in between.
        watched = max(within, _SHORTEST_M) if fine_stride else within
        at_frames = scene.contacts(path, watched, body_poses)
        at_frames = replace(at_frames, frame=start + at_frames.frame)
        travel, thickness = _travel(scene, body_poses)
        longest = _SHORTEST_M if fine_stride else _LONGEST_M
        strides = np.tile(np.clip(thickness, _SHORTEST_M, longest), (len(path), 1))
        between = _between(scene, path, start, travel / strides[1:], watched)
        if fine_stride:
            near, strides = Contacts.joined([at_frames, between]), np.full_like(strides, np.inf)
            allowed = np.maximum(fine_stride, near.distance)[:, None]
            for frame in (np.floor(near.frame) - start, np.maximum(0, np.ceil(near.frame) - start - 1)):
                np.minimum.at(strides, (frame.astype(int)[:, None], near.bodies), allowed)
            between = _between(scene, path, start, travel / strides[:-1], within)
        parts += [each[each.distance < within] for each in (at_frames, between)]
    return Contacts.joined(parts)


def _travel(scene: CollisionModel, body_poses: Array) -> tuple[Array, Array]:
    """Return the farthest that any point of each link moves per frame (T - 1, nbody), and its thickness (nbody,)."""
    model = scene.model
    geoms = np.flatnonzero(scene.is_solid & scene.is_link[model.geom_bodyid])
    bodies, (radius, thickness) = model.geom_bodyid[geoms], np.zeros((2, model.nbody))
    np.maximum.at(radius, bodies, np.linalg.norm(model.geom_pos[geoms], axis=1) + model.geom_rbound[geoms])
    np.maximum.at(thickness, bodies, 2 * model.geom_aabb[geoms, 3:].min(axis=1))
    cosine = np.einsum("tbi,tbi->tb", body_poses[1:, :, 3:], body_poses[:-1, :, 3:])
    shift = np.linalg.norm(np.diff(body_poses[..., :3], axis=0), axis=2)
    return (radius > 0) * shift + 2 * np.sqrt(np.maximum(0, 1 - cosine**2)) * radius, thickness


def _between(scene: CollisionModel, path: Array, start: int, strides: Array, within: float) -> Contacts:
    """Return the contacts between frames, at one pose per whole stride (T - 1, nbody) of the fastest link.

    `path` begins at frame `start`. The results are the same to the last bit wherever a longer path is cut.
    """
    leaps = (np.abs(np.diff(path[:, scene.robot.layout.qpos_index], axis=0)) > _LEAP_RAD).any(axis=1)
    added = np.where(leaps, _MOST_POSES, np.minimum(strides.max(axis=1), _MOST_POSES)).astype(int)
    before = np.repeat(np.arange(len(added)), added)
    number = np.arange(len(before)) - (np.cumsum(added) - added)[before] + 1
    shares = number / (added[before] + 1)
    contacts = scene.contacts(_interpolated(scene.model, path[before], path[before + 1], shares), within)
    return replace(contacts, frame=((start + before) + shares)[contacts.frame.astype(int)])


def _interpolated(model: mujoco.MjModel, before: Array, after: Array, shares: Array) -> Array:
    """Interpolate linearly between poses. This changes `after`, and MuJoCo normalises the quaternions later."""
    for start in model.jnt_qposadr[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)]:
        turn = slice(start + 3, start + 7)
        after[(before[:, turn] * after[:, turn]).sum(axis=1) < 0, turn] *= -1
    return np.asarray(before + shares[:, None] * (after - before))
