"""Measuring the clearance of the arms' links along a path."""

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
    """Finds contacts whose `distance` is the margin beyond the pair's required clearance."""

    def __init__(self, scene: CollisionModel, arms: Sequence[Arm], metres: float) -> None:
        model, robot = scene.model, scene.robot
        self.scene, self._metres = scene, metres
        joints = np.concatenate([arm.joints for arm in arms])
        self.places = robot.layout.qpos_index[joints]
        """(N,) qpos indices of the arms' joints."""
        ids = [model.joint(robot.joint_names[joint]).id for joint in joints]
        self.nodes = attach_bodies(model, ids)[0]
        """(nbody,) the last of those joints that moves a body, or `WORLD`."""
        ends = np.cumsum([len(arm.joints) for arm in arms])
        self.columns = [slice(end - len(arm.joints), end) for arm, end in zip(arms, ends, strict=True)]
        """Each arm's slice of the N joints."""
        self.arm_of = np.where(self.nodes == WORLD, -1, np.searchsorted(ends, self.nodes, "right"))
        """(nbody,) the arm that moves a body, or -1."""
        of_hand, of_scene = scene.hand > 0, ~scene.is_link
        is_worked_on = np.isin([model.body(body).name for body in range(model.nbody)], ("world", "table"))
        self._wanted = np.where(np.outer(of_hand, of_hand | is_worked_on), min(metres, _WORKING_M), metres)
        # Links that are near each other by design keep half of their distance at home.
        near = scene.contacts([scene.home], 2 * metres)
        near = near[scene.is_link[near.bodies[:, 1]]]
        np.minimum.at(self._wanted, tuple(near.bodies.T), near.distance / 2)
        # Skip pairs that no arm joint can separate, and free objects, which do not stay where they start.
        self._is_avoided = (self.nodes[:, None] != self.nodes) & ~(of_scene & (model.body_weldid > 0))

    def give_up_on_inescapable(self, arms: Sequence[Arm], qpos: Array) -> None:
        """Ignore the pairs that overlap in every pose of the arms, such as a first link in its clamp."""
        poses = np.tile(qpos, (_PROBES, 1))
        poses[:, self.places] = np.hstack([arm.spread(_PROBES) for arm in arms])
        near = self.scene.contacts(poses, 0.0)
        seen = np.unique(np.c_[near.bodies, near.frame].astype(int), axis=0)
        pairs, counts = np.unique(seen[:, :2], axis=0, return_counts=True)
        self._is_avoided[*pairs[counts == _PROBES].T] = False

    def along(self, qpos: Array, slack: float, fine_stride: float | None = None) -> Contacts:
        """Return the contacts along a path (T, nq) whose margin is less than `slack`."""
        return self._beyond(sweep(self.scene, qpos, self._metres + slack, fine_stride), slack)

    def depths_alone(self, arm: int, qpos: Array, joints: Array) -> Array:
        """Return (K,): the clearance in metres that `arm` lacks at `joints` in each qpos, ignoring the other arms."""
        qpos, depths = qpos.copy(), np.zeros(len(qpos))
        qpos[:, self.places[self.columns[arm]]] = joints
        near = self._beyond(self.scene.contacts(qpos, self._metres), 0.0)
        near = near[self.is_alone(arm, near.bodies)]
        np.maximum.at(depths, near.frame.astype(int), -near.distance)
        return depths

    def is_alone(self, arm: int, pairs: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Return (C,): whether `arm`, and no other arm, moves each pair of bodies (C, 2)."""
        moving = self.arm_of[pairs]
        return np.asarray((moving == arm).any(axis=1) & np.isin(moving, (arm, -1)).all(axis=1))

    def touching(self, contacts: Contacts) -> Contacts:
        """Return the contacts whose shapes actually overlap."""
        return contacts[contacts.distance < -self._wanted[tuple(contacts.bodies.T)]]

    def _beyond(self, contacts: Contacts, slack: float) -> Contacts:
        pairs = tuple(contacts.bodies.T)
        contacts = replace(contacts, distance=contacts.distance - self._wanted[pairs])
        return contacts[self._is_avoided[pairs] & (contacts.distance < slack)]
