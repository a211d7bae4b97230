"""A hand as the grasp search models it: its pads, its skin and its motors."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import lengths, rotate, unit
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hand_tree import HandTree
from reenact.kinematics.kernels.nearest import Skin, probe_skin
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.tree import BASE
from reenact.planning.grasps.shape import Shape
from reenact.robots.surfaces import surface_points

_SPACING_M, _PATCH_M, _RELAXED = 0.005, 0.035, 0.3
_STRONGEST = 1e3
# A servo that is asked for more than its motor's limit keeps pressing when its finger gives way.
_SATURATED = 1.5


class Nearest(NamedTuple):
    """For T poses and L patches of skin: (T, L, 2) to the object and to the table, and (T, L, 2, 3)."""

    distances: Array
    points: Array
    normals: Array


class GraspingHand:
    def __init__(self, hand: HandTree, longest_lead: float) -> None:
        self.hand, self.tree, robot, fingers = hand, hand.tree, hand.robot, hand.hand.anatomy.fingers
        self.pads = [hand.marker(each.link, each.pad) for each in fingers]
        self.beyond_pads = [hand.marker(each.link, each.pad + each.normal) for each in fingers]
        """A point one metre along each pad's outward normal."""
        self._markers = Markers(self.pads + self.beyond_pads)
        self.efforts = np.array([robot.effort_limit(robot.joint_names[each]) or _STRONGEST for each in hand.leaders])
        self.most_squeeze = _SATURATED * self.efforts
        if longest_lead < np.inf:
            self.efforts = self.most_squeeze = np.minimum(self.efforts, longest_lead * robot.gains[0, hand.leaders])
        self.is_gripper = len(hand.leaders) <= 2
        lower, upper = self.tree.lower[BASE:].clip(-np.pi), self.tree.upper[BASE:].clip(max=np.pi)
        self.relaxed = (lower + upper) / 2 if self.is_gripper else np.clip(_RELAXED * (lower + upper), lower, upper)
        """The joints of a hand that is about to grasp."""
        self.skin = self._skin()
        ends = robot.model.body_weldid[[pad.body for pad in self.pads]]
        self.is_tip = ends[:, None] == robot.model.body_weldid[self.skin.bodies]
        """(F, L) the patches on each finger's last link."""
        ends_of_travel = np.c_[np.tile(IDENTITY, (3, 1)), [lower, upper, np.clip(0, lower, upper)]]
        pads = self.pads_in(ends_of_travel[: 2 if self.is_gripper else 3])[0]
        self.span = float(lengths(pads[:, 0] - pads[:, 1:].mean(axis=1)).max())
        """The widest opening between the thumb and the fingers, in metres."""

    def pads_in(self, q: Array | Motion) -> tuple[Array, Array]:
        """Return the pads' positions and outward normals, (T, F, 3) each."""
        points = (q if isinstance(q, Motion) else Motion(self.tree, q)).points(self._markers)
        pads, beyond = np.split(points, 2, axis=1)
        return pads, unit(beyond - pads)

    def nearest(self, motion: Motion, shape: Shape, planes: Array, within: float) -> Nearest:
        """Find the skin's distances.

        `motion` and the table's `planes`, (K, 4) or (T, K, 4), are in the object's frame.
        """
        found = np.empty((len(motion.q), len(self.skin.bodies), 2, 7))
        planes = np.array(np.broadcast_to(planes, (len(motion.q), *planes.shape[-2:])), order="C")
        probe_skin(self.tree, motion.poses, self.skin, shape.field, planes, within, found)
        return Nearest(found[..., 0], found[..., 1:4], found[..., 4:])

    def direction(self, q: Array) -> Array:
        """Return the direction (T, 3) in which the straight fingers point."""
        return rotate(q[:, 3:7], rotate(self.hand.hand.link_from_palm[3:], (1, 0, 0)))

    def _skin(self) -> Skin:
        kinematics = Kinematics(self.hand.robot)
        kinematics.data.xpos[:], kinematics.data.xquat[:] = self.hand.at_zero[:, :3], self.hand.at_zero[:, 3:]
        bodies, points, _ = surface_points(
            kinematics.model, kinematics.data, range(1, kinematics.model.nbody), _SPACING_M
        )
        corners = np.array([points[bodies == body].min(axis=0, initial=1) for body in range(kinematics.model.nbody)])
        cells = np.c_[bodies, (points - corners[bodies]) // _PATCH_M]
        _, firsts, patches = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        groups = [points[patches == patch] for patch in range(len(firsts))]
        centres = np.array([(each.min(axis=0) + each.max(axis=0)) / 2 for each in groups])
        radii = np.array([lengths(each - centre).max() for each, centre in zip(groups, centres, strict=True)])
        return Skin(bodies[firsts], centres, radii, np.cumsum([0, *map(len, groups)]), np.vstack(groups))


grasping_hand = lru_cache(maxsize=4)(GraspingHand)
