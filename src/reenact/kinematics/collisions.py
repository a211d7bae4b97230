"""Which links of a robot touch each other or the scene, in given poses."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.extremities import feet_of, hands_of
from reenact.robots import FLOOR, Robot
from reenact.scenes.config import TABLE
from reenact.scenes.stance import stands_on_table
from reenact.scenes.urdf import link_names

TOLERANCE_M = 0.001
"""An overlap up to this depth is not a collision."""
# Contact types. Each hand has a bit of its own above these, so that its fingers may touch each other.
_LINK, _FLOOR, _OBJECT, _FIRST_HAND = 1, 2, 4, 8
_ALL = 2**31 - 1
_MOST_HANDS = 27


@dataclass(frozen=True)
class Contacts:
    """C contacts. Of each pair of bodies, the first is a link, and the second a later link, an object or the world."""

    frame: Array
    """(C,) the frame of each contact, which is fractional between two frames."""
    bodies: NDArray[np.intp]
    geoms: NDArray[np.intp]
    """(C, 2), as are the bodies."""
    distance: Array
    """(C,) in metres, negative for an overlap."""
    point: Array
    """(C, 3) in the world."""
    normal: Array
    """(C, 3) from the first body towards the second."""

    def __getitem__(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Contacts":
        return Contacts(*(each[kept] for each in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable["Contacts"]) -> "Contacts":
        return cls(*(np.concatenate(each) for each in zip(*(vars(part).values() for part in parts), strict=True)))


class CollisionModel:
    """A scene in which all of the robot's shapes collide, regardless of their contact types in physics.

    It ignores the pairs that the model excludes, the parts of one hand, and feet on the floor. Two links of one chain
    that overlap in the home pose may overlap that deeply in any pose, and their distance is measured from there.
    """

    def __init__(self, robot: Robot, scene: mujoco.MjModel) -> None:
        self.robot, self.model = robot, (model := copy.copy(scene))
        roots = {robot.model.body(body).name for body in robot.model.body_rootid[1:]}
        self.is_link = np.array([model.body(root).name in roots and root > 0 for root in model.body_rootid])
        """(nbody,) whether each body belongs to the robot."""
        self.hand = hands_of(robot, model)
        """(nbody,) the number, from 1, of the hand that each body belongs to; otherwise 0."""
        self.is_foot = np.isin(link_names(model), [link_names(robot.model)[foot] for foot in feet_of(robot)])
        self.is_solid = (model.geom_contype | model.geom_conaffinity) != 0
        """(ngeom,) whether each geom collides."""
        self.floor: int = model.geom(FLOOR).id
        self.stood_on = [self.floor, model.geom(TABLE).id] if stands_on_table(model) else [self.floor]
        """The floor, and the table if the robot stands on that."""
        self._above = np.zeros((model.nbody, model.njnt), int)
        is_joint = model.jnt_type != int(mujoco.mjtJoint.mjJNT_FREE)
        for body in np.flatnonzero(self.is_link):
            self._above[body] = self._above[model.body_parentid[body]] + is_joint * (model.jnt_bodyid == body)
        only_first = self._above @ (1 - self._above).T
        self.joints_apart = only_first + only_first.T
        """(nbody, nbody) how many joints are between two links."""
        self._ignored = np.eye(model.nbody, dtype=bool) | self._unsimulated_neighbours()
        self._set_contact_types()
        self.data = mujoco.MjData(model)
        self.home = model.qpos0.copy()
        """(nq,) with the robot's joints at home."""
        self.home[robot.layout.qpos_index] = robot.home
        self.poses_checked = 0
        self._allowed = np.zeros((model.nbody, model.nbody))
        self._allow_overlaps_at_home()

    @property
    def has_shapes(self) -> bool:
        """Whether any link that moves can collide."""
        bodies = self.model.geom_bodyid[self.is_solid]
        return bool((self.is_link[bodies] & (self.model.body_weldid[bodies] > 0)).any())

    @property
    def least_distances(self) -> Array:
        """(nbody, nbody) the distance at which two links collide: 0, less if they overlap at home, -inf if never."""
        collides = np.outer(self.is_link, self.is_link) & ~(self._ignored | self._ignored.T)
        return np.where(collides, -self._allowed - self._allowed.T, -np.inf)

    def name(self, geom: int) -> str:
        """Return the name of a geom's link or object, or the geom's own name if it belongs to the world."""
        body = self.model.geom_bodyid[geom]
        body = body if self.is_link[body] else self.model.body_rootid[body]
        return (self.model.body(body).name if body else self.model.geom(geom).name) or f"shape {geom}"

    def contacts(self, poses: Iterable[Array], within: float, body_poses: Array | None = None) -> Contacts:
        """Return the contacts nearer than `within` in each qpos. Also fill `body_poses` (T, nbody, 7), if given."""
        model, data, rows, found = self.model, self.data, [], []
        model.opt.o_margin = max(within, 0.0)
        qpos, xpos, xquat = data.qpos, data.xpos, data.xquat
        for row, pose in enumerate(poses):
            qpos[:] = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            self.poses_checked += 1
            if body_poses is not None:
                body_poses[row, :, :3], body_poses[row, :, 3:] = xpos, xquat
            if data.ncon:
                contact = data.contact
                rows += [row] * data.ncon
                found.append((contact.geom.copy(), contact.dist.copy(), contact.pos.copy(), contact.frame.copy()))
        none = np.zeros((0, 2), np.intp), np.zeros(0), np.zeros((0, 3)), np.zeros((0, 9))
        geoms, distance, point, axes = (np.concatenate(each) for each in zip(none, *found, strict=True))
        bodies = model.geom_bodyid[geoms].astype(np.intp)
        order = np.where(self.is_link[bodies], bodies, bodies + model.nbody)
        swapped = (order[:, 0] > order[:, 1])[:, None]
        bodies, geoms = (np.where(swapped, each[:, ::-1], each) for each in (bodies, geoms))
        normal = np.where(swapped, -axes[:, :3], axes[:, :3])
        distance = distance + self._allowed[*bodies.T]
        contacts = Contacts(np.array(rows, float), bodies, geoms, distance, point, normal)
        return contacts[(distance < within) & ~self._ignored[*bodies.T]]

    def _allow_overlaps_at_home(self) -> None:
        at_home = self.contacts([self.home], -TOLERANCE_M)
        first, second = at_home.bodies.T
        self.at_home = at_home[self.is_link[second] & (self._above[first] <= self._above[second]).all(axis=1)]
        """The overlaps that are allowed."""
        np.maximum.at(self._allowed, tuple(self.at_home.bodies.T), -self.at_home.distance)

    def _unsimulated_neighbours(self) -> NDArray[np.bool_]:
        """Return (nbody, nbody): the links at most two joints apart that cannot collide in physics, so may overlap."""
        model = self.model
        meets = (model.body_contype[:, None] & model.body_conaffinity) != 0
        return np.asarray((self.joints_apart <= 2) & ~(meets | meets.T) & np.outer(self.is_link, self.is_link))

    def _set_contact_types(self) -> None:
        model = self.model
        paired = np.r_[model.pair_geom1, model.pair_geom2]
        if not self.is_solid[paired].all():  # Such shapes are in no bounding volume tree.
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self.is_solid[paired] = True
        # Explicit pairs collide whatever their types, so each becomes the floor with itself.
        model.pair_signature[:], model.pair_geom1[:], model.pair_geom2[:] = 0, self.floor, self.floor
        model.opt.disableflags &= ~(mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
        model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
        own = np.where(self.hand > 0, _FIRST_HAND << (self.hand - 1) % _MOST_HANDS, 0)
        types = np.where(self.is_link, np.where(own, own, _LINK), _OBJECT)
        affinities = np.where(self.is_link, _ALL & ~own & ~(_FLOOR * self.is_foot), 0)
        model.geom_contype[:] = types[model.geom_bodyid] * self.is_solid
        model.geom_conaffinity[:] = affinities[model.geom_bodyid] * self.is_solid
        model.geom_contype[self.floor], types[0] = _FLOOR, _FLOOR | _OBJECT
        has_shape = np.isin(np.arange(model.nbody), model.geom_bodyid[self.is_solid])
        model.body_contype[:], model.body_conaffinity[:] = types * has_shape, affinities * has_shape


@lru_cache(maxsize=4)
def notes_on_collisions(robot: Robot) -> tuple[str, ...]:
    """Return notes on the collisions of this robot that cannot be detected."""
    scene = CollisionModel(robot, robot.model)
    if not scene.has_shapes:
        return (f"{robot.name} has no collision shapes, so collisions are not checked.",)
    if pairs := dict.fromkeys(" / ".join(map(scene.name, geoms)) for geoms in scene.at_home.geoms):
        return (f"These links overlap in the home pose, so only a deeper overlap is a collision: {', '.join(pairs)}.",)
    return ()
