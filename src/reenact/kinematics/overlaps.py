"""The collisions of a motion, pair by pair, excluding intended contacts such as stance and grasps."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.collisions import TOLERANCE_M, CollisionModel, Contacts
from reenact.kinematics.grasps import is_grasp
from reenact.kinematics.sweep import sweep

# A foot stands on what it meets from above. In retargeted motion it sinks in by up to 4 cm.
_LEVEL, _SINKING_M = 0.7, 0.04


@dataclass(frozen=True)
class Overlap:
    link: str
    other: str
    """A link, an object or the floor."""
    is_self: bool
    is_graze: bool
    """Whether a hand is in the surface that its arm stands on, by no more than the robot's `floor_tolerance_m`."""
    frames: Array
    """(K,) increasing frame numbers, which are fractional between two frames."""
    depths: Array
    """(K,) in metres."""


def stretches_of(frames: Array) -> list[tuple[float, float]]:
    """Return the first and last frame of each run of increasing frames that are at most one apart."""
    parts = np.split(frames, np.flatnonzero(np.diff(frames) > 1 + 1e-9) + 1)
    return [(float(part[0]), float(part[-1])) for part in parts]


def find_overlaps(scene: CollisionModel, qpos: Array) -> list[Overlap]:
    """Return the overlaps along a path (T, nq)."""
    return overlaps_among(scene, sweep(scene, qpos, 0.0))


def overlaps_among(scene: CollisionModel, contacts: Contacts, ignored: Collection[str] = ()) -> list[Overlap]:
    """Group `contacts` into one overlap per pair, skipping the objects named in `ignored`."""
    contacts = _named_for_what_lies_on_the_floor(scene, contacts[~_is_work(scene, contacts)])
    contacts = contacts[contacts.distance < -TOLERANCE_M]
    names = np.array([scene.name(geom) for geom in range(scene.model.ngeom)])
    # Use one geom to represent all that share its name.
    _, first, inverse = np.unique(names, return_index=True, return_inverse=True)
    pairs, overlaps = first[inverse][contacts.geoms], []
    for link, other in np.unique(pairs, axis=0):
        if names[other] not in ignored:
            own = contacts[(pairs == (link, other)).all(axis=1)]
            own = own[np.lexsort((own.distance, own.frame))]
            frames, deepest = np.unique(own.frame, return_index=True)
            is_self = bool(scene.is_link[own.bodies[0, 1]])
            on_surface = scene.hand[own.bodies[0, 0]] > 0 and np.isin(own.geoms[:, 1], scene.stood_on).all()
            is_graze = bool(on_surface and -own.distance.min() < scene.robot.config.floor_tolerance_m)
            depths = -own.distance[deepest]
            overlaps.append(Overlap(str(names[link]), str(names[other]), is_self, is_graze, frames, depths))
    return overlaps


def _is_work(scene: CollisionModel, contacts: Contacts) -> NDArray[np.bool_]:
    """Return which contacts are intended: a standing foot's, and a grasped object's from its first touch."""
    link, other = contacts.bodies.T
    other = np.where(scene.is_link[other], other, scene.model.body_rootid[other])  # An object with all its links.
    of_hand, of_scene, depth = scene.hand[link] > 0, ~scene.is_link[other], -contacts.distance
    stands = scene.is_foot[link] & of_scene & (contacts.normal[:, 2] < -_LEVEL) & (depth < _SINKING_M)
    touches, held_from = of_hand & of_scene & (scene.model.body_weldid[other] > 0), np.full(scene.model.nbody, np.inf)
    for body in np.unique(other[touches]):
        if _is_ever_grasped(own := contacts[touches & (other == body)]):
            held_from[body] = own.frame.min()
    return np.asarray(stands | (contacts.frame >= held_from[other]))


def _is_ever_grasped(contacts: Contacts) -> bool:
    contacts = contacts[np.argsort(contacts.frame)]
    frames = np.split(np.arange(len(contacts.frame)), np.flatnonzero(np.diff(contacts.frame)) + 1)
    return any(is_grasp(contacts.bodies[rows, 0], contacts.normal[rows]) for rows in frames)


def _named_for_what_lies_on_the_floor(scene: CollisionModel, contacts: Contacts) -> Contacts:
    """Reassign floor contacts to any fixed board that lies on the floor there, such as a table top."""
    model, data = scene.model, scene.data
    geoms, distance, bodies = contacts.geoms.copy(), contacts.distance.copy(), model.geom_bodyid
    is_box = scene.is_solid & (model.geom_type == int(mujoco.mjtGeom.mjGEOM_BOX))
    floor = data.geom_xpos[scene.floor, 2]
    for box in np.flatnonzero(is_box & ~scene.is_link[bodies] & (model.body_weldid[bodies] == 0)):
        centre, axes, size = data.geom_xpos[box], data.geom_xmat[box].reshape(3, 3), model.geom_size[box]
        if abs(axes[2, 2]) > 0.999 and centre[2] - size[2] < floor + TOLERANCE_M:
            is_over = (np.abs((contacts.point - centre) @ axes)[:, :2] <= size[:2]).all(axis=1)
            under = is_over & (geoms[:, 1] == scene.floor)
            geoms[under, 1] = box
            distance[under] -= centre[2] + size[2] - floor
    return replace(contacts, geoms=geoms, distance=distance)
