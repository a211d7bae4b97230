"""How far the arms' links are from keeping their clearance, in the poses of a path."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.arms import Arm
from reenact.kinematics.collisions import CollisionModel, Contacts
from reenact.kinematics.sweep import sweep
from reenact.kinematics.tree import WORLD, attach_bodies

# A gripper's work brings it up to the table, and up to the other gripper.
_WORKING_M = 0.001
_PROBES = 48


class Clearance:
    """A contact's `distance` is here what is left beyond the pair's clearance."""

    def __init__(self, scene: CollisionModel, arms: Sequence[Arm], metres: float) -> None:
        model, robot = scene.model, scene.robot
        self.scene, self._metres = scene, metres
        joints = np.concatenate([arm.joints for arm in arms])
        self.places = robot.layout.qpos_index[joints]
        """(N,) of the arms' joints in qpos."""
        ids = [model.joint(robot.joint_names[joint]).id for joint in joints]
        self.nodes = attach_bodies(model, ids)[0]
        """(nbody,) the last of those joints that moves a body, or `WORLD`."""
        ends = np.cumsum([len(arm.joints) for arm in arms])
        self.columns = [slice(end - len(arm.joints), end) for arm, end in zip(arms, ends, strict=True)]
        """Of each arm among the N joints."""
        self.arm_of = np.where(self.nodes == WORLD, -1, np.searchsorted(ends, self.nodes, "right"))
        """(nbody,) the arm that moves a body, or -1."""
        of_hand, of_scene = scene.hand > 0, ~scene.is_link
        is_worked_on = np.isin([model.body(body).name for body in range(model.nbody)], ("world", "table"))
        self._wanted = np.where(np.outer(of_hand, of_hand | is_worked_on), min(metres, _WORKING_M), metres)
        # Links that are near each other by design keep half of their distance at home.
        near = scene.contacts([scene.home], 2 * metres)
        near = near[scene.is_link[near.bodies[:, 1]]]
        np.minimum.at(self._wanted, tuple(near.bodies.T), near.distance / 2)
        # No joint of an arm parts two bodies that move alike, and a loose object does not stay where it starts.
        self._is_avoided = (self.nodes[:, None] != self.nodes) & ~(of_scene & (model.body_weldid > 0))

    def give_up_on_inescapable(self, arms: Sequence[Arm], qpos: Array) -> None:
        """On the pairs that overlap however the arms stand, such as a first link in a clamp."""
        poses = np.tile(qpos, (_PROBES, 1))
        poses[:, self.places] = np.hstack([arm.spread(_PROBES) for arm in arms])
        near = self.scene.contacts(poses, 0.0)
        seen = np.unique(np.c_[near.bodies, near.frame].astype(int), axis=0)
        pairs, counts = np.unique(seen[:, :2], axis=0, return_counts=True)
        self._is_avoided[*pairs[counts == _PROBES].T] = False

    def along(self, qpos: Array, slack: float, fine_stride: float | None = None) -> Contacts:
        """The contacts of a path (T, nq) that have less than `slack` left."""
        return self._beyond(sweep(self.scene, qpos, self._metres + slack, fine_stride), slack)

    def depths_alone(self, arm: int, qpos: Array, joints: Array) -> Array:
        """(K,) how far that arm falls short with its `joints` in each qpos, were the other arms not there."""
        qpos, depths = qpos.copy(), np.zeros(len(qpos))
        qpos[:, self.places[self.columns[arm]]] = joints
        near = self._beyond(self.scene.contacts(qpos, self._metres), 0.0)
        near = near[self.is_alone(arm, near.bodies)]
        np.maximum.at(depths, near.frame.astype(int), -near.distance)
        return depths

    def is_alone(self, arm: int, pairs: NDArray[np.intp]) -> NDArray[np.bool_]:
        """(C,) whether that arm, and no other, moves a pair of bodies (C, 2)."""
        moving = self.arm_of[pairs]
        return np.asarray((moving == arm).any(axis=1) & np.isin(moving, (arm, -1)).all(axis=1))

    def touching(self, contacts: Contacts) -> Contacts:
        """Those that have no distance at all."""
        return contacts[contacts.distance < -self._wanted[tuple(contacts.bodies.T)]]

    def _beyond(self, contacts: Contacts, slack: float) -> Contacts:
        pairs = tuple(contacts.bodies.T)
        contacts = replace(contacts, distance=contacts.distance - self._wanted[pairs])
        return contacts[self._is_avoided[pairs] & (contacts.distance < slack)]
