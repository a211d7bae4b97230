"""A robot as a human skeleton: where the skeleton's points lie on its links, and how its parts are oriented.

Everything is measured on the model with every joint at zero, where a humanoid stands upright.
"""

from functools import lru_cache

import numpy as np

from reenact.data import Array, Skeleton
from reenact.data.skeleton import ARM, LEG, POINTS, SIDES
from reenact.errors import InputError
from reenact.geometry.rotations import X, Y, about_z, from_up_and_left, multiply, rotate, unit
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hull import hull_spheres
from reenact.kinematics.joint_centres import joint_centres
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.sole import sole_of
from reenact.kinematics.tree import Marker, tree_of
from reenact.robots import Robot
from reenact.robots.body_map import body_map
from reenact.robots.couplings import joints_above

# The shapes at a forearm's far end are within this fraction of its length from the farthest one.
_FAR_END, _THICKEST_M = 0.05, 0.06
# Ranges of motion from a straight limb, about the axis that points left.
_BENDS: dict[tuple[str, ...], Array] = {LEG: np.radians([-5, 150]), ARM: np.radians([5, -150])}


class Humanoid:
    def __init__(self, robot: Robot) -> None:
        links, self.notes = body_map(robot)
        self.robot, kinematics = robot, Kinematics(robot)
        self._tree, zero = tree_of(robot, robot.joint_names, free_base=True)
        kinematics.update(np.zeros(len(robot.joint_names)))
        self._data, spheres = kinematics.data, hull_spheres(robot)
        self._hull = [
            Marker(*each) for each in zip(spheres.bodies.tolist(), spheres.at(zero), spheres.radii, strict=True)
        ]
        left = np.subtract(*(zero[kinematics.body_id(name), :2] for name in links.hip))
        self.facing = about_z(np.pi / 2 * round(np.arctan2(-left[0], left[1]) / (np.pi / 2)))
        """(4,) the rotation about Z, a multiple of 90°, from +X to the direction that the model faces."""
        self.has_arms = links.shoulder is not None
        self.markers: dict[str, Marker] = {}
        """The skeleton's points, and the heels."""
        trunk = {"pelvis": links.pelvis, "chest": links.chest, "head": links.head}
        self.parts = {part: (kinematics.body_id(name), self.facing) for part, name in trunk.items() if name}
        """Each part's link, and its rotation at zero."""
        self.feet: list[Marker] = []
        """Markers on the convex hulls of both feet."""
        self.pads: dict[str, Marker] = {}
        """The sphere with which each `hand`, `knee` and half of the `seat` rests on a surface."""
        self.bends: dict[str, Array] = {}
        """(2,) a person's range of motion, for each knee and elbow joint to which the model gives no range."""
        for place, side in enumerate(SIDES):
            leg, arm = (
                [kinematics.body_id(pair[place]) for joint in limb if (pair := getattr(links, joint))]
                for limb in (LEG, ARM)
            )
            self._add_leg(side, leg)
            if arm:
                self._add_arm(side, arm)

    @property
    def points(self) -> dict[str, Array]:
        """Each marker's position (3,) with all joints at zero."""
        return {name: marker.place for name, marker in self.markers.items()}

    @property
    def masses(self) -> tuple[list[Marker], Array]:
        """Each link's centre of mass, and its mass."""
        bodies = np.flatnonzero(self.robot.model.body_mass * (self.robot.model.body_rootid == 1)).tolist()
        return [Marker(body, self._data.xipos[body]) for body in bodies], self.robot.model.body_mass[bodies]

    def joints_between(self, first: str, second: str) -> set[int]:
        """Return the ids of the joints that move one of two markers or parts, but not the other."""
        bodies = [self.parts[name][0] if name in self.parts else self.markers[name].body for name in (first, second)]
        return set(joints_above(self.robot.model, bodies[0])) ^ set(joints_above(self.robot.model, bodies[1]))

    def skeleton(self, joint_pos: Array, root_pose: Array) -> Skeleton:
        """Return the skeleton of this robot for joints (T, J) and root poses (T, 7)."""
        motion, nodes = Motion(self._tree, np.hstack([root_pose, joint_pos])), self._tree.nodes
        names = [name for name in POINTS if name in self.markers]
        points = motion.points(Markers([self.markers[name].underside for name in names])).swapaxes(0, 1)
        turns = {name: multiply(motion.poses[:, nodes[body], 3:7], turn) for name, (body, turn) in self.parts.items()}
        return Skeleton(dict(zip(names, points, strict=True)), turns)

    def paths(self, markers: list[Marker], joint_pos: Array, root_pose: Array) -> Array:
        """Return the markers' world positions (K, T, 3)."""
        return Motion(self._tree, np.hstack([root_pose, joint_pos])).points(Markers(markers)).swapaxes(0, 1)

    def in_link(self, marker: Marker) -> Array:
        """Return a marker's position (3,) in its link's frame."""
        return np.asarray((marker.place - self._data.xpos[marker.body]) @ self._data.xmat[marker.body].reshape(3, 3))

    def _add_leg(self, side: str, links: list[int]) -> None:
        self._add_limb(side, LEG, "thigh", links, self._data.xpos[links[2]])
        if not (foot := self._outline(links[2])):
            raise InputError(
                f"{self.robot.path}: the foot {self.robot.model.body(links[2]).name} has no collision shape. "
                "Give it one, or name the last link of the leg as the `ankle` of `body` in a YAML file."
            )
        sole = sole_of(foot, self.facing)
        self.markers |= {f"{side}_toe": sole.toe, f"{side}_heel": sole.heel}
        self.feet += foot
        for pad, joint in (("knee", "knee"), ("seat", "hip")):
            centre, leg = self.markers[f"{side}_{joint}"], self._outline(links[0]) or foot
            nearest = min(leg, key=lambda each: float(np.linalg.norm(each.place - centre.place)))
            radius = nearest.radius or float(np.linalg.norm(nearest.place - centre.place))
            self.pads[f"{side}_{pad}"] = centre._replace(radius=min(radius, _THICKEST_M))
        self.parts[f"{side}_foot"] = links[2], sole.rotation

    def _add_arm(self, side: str, links: list[int]) -> None:
        axis = self._add_limb(side, ARM, "upper_arm", links, self._far_end(links[1], links[-1]))
        elbow, wrist = (self.markers[f"{side}_{joint}"] for joint in ARM[1:])
        self.parts[f"{side}_hand"] = wrist.body, from_up_and_left(elbow.place - wrist.place, axis)
        self.pads[f"{side}_hand"] = self._palm(wrist, elbow)

    def _palm(self, wrist: Marker, elbow: Marker) -> Marker:
        """Return a sphere at the centre of the shapes beyond the wrist, as thick as their thinnest dimension."""
        beyond = [
            each
            for each in self._outline(wrist.body)
            if (each.place - wrist.place) @ unit(wrist.place - elbow.place) > -_THICKEST_M
        ]
        if not beyond:
            return wrist
        places, radius = np.array([each.place for each in beyond]), float(np.mean([each.radius for each in beyond]))
        centre = places.mean(axis=0)
        thinnest = np.linalg.svd(places - centre)[2][-1]
        return Marker(wrist.body, centre, radius + float(np.abs((places - centre) @ thinnest).mean()))

    def _add_limb(self, side: str, limb: tuple[str, ...], upper: str, links: list[int], far: Array) -> Array:
        """Add a limb's markers and its upper part. Return the knee or elbow axis that points left when it hangs."""
        model, (top, hinge, *_) = self.robot.model, links
        if model.body_jntnum[hinge] != 1 or top >= hinge or np.allclose(*self._data.xpos[[top, hinge]]):
            raise InputError(
                f"{self.robot.path}, in body: {model.body(hinge).name} is not the link that the {side} {limb[1]} turns."
            )
        places = joint_centres(model, self._data, links, self.parts["pelvis" if limb == LEG else "chest"][0], far)
        for joint, body, place in zip(limb, (top, hinge, links[-1]), places, strict=True):
            self.markers[f"{side}_{joint}"] = Marker(body, place)
        axis, up = self._tree.axes[self._tree.nodes[hinge]], places[0] - places[1]
        # An elbow whose axis points ahead is taken to bend inwards.
        ahead, inwards = rotate(self.facing, X), 0.01 if side == "left" else -0.01
        left = np.cross(ahead, unit(-up)) + 0.1 * rotate(self.facing, Y) + inwards * ahead
        axis = axis * np.copysign(1, axis @ left)
        self.parts[f"{side}_{upper}"] = int(model.body_parentid[hinge]), from_up_and_left(up, axis)
        if not model.jnt_limited[joint := model.body_jntadr[hinge]]:
            own, (upper_bone, lower_bone) = self._data.xaxis[joint], np.diff(places, axis=0)
            at_zero = np.arctan2(np.cross(upper_bone, lower_bone) @ own, upper_bone @ lower_bone)
            self.bends[model.joint(joint).name] = np.sort((own @ axis) * _BENDS[limb] - at_zero)
        return np.asarray(axis)

    def _far_end(self, elbow: int, last: int) -> Array:
        """Return the far end of the last link's collision shapes, or else the point at twice its centre of mass."""
        if not (outline := self._outline(last)):
            return np.asarray(2 * self._data.xipos[last] - self._data.xpos[last])
        places = np.array([each.place for each in outline])
        reach = np.linalg.norm(places - self._data.xpos[elbow], axis=1)
        return np.asarray(places[reach >= (1 - _FAR_END) * reach.max()].mean(axis=0))

    def _outline(self, body: int) -> list[Marker]:
        """Return the hull markers of a link and its subtree, such as toes, all fixed to that link."""
        model = self.robot.model
        own = set(joints_above(model, body))
        beyond = [link for link in range(1, model.nbody) if own <= set(joints_above(model, link))]
        return [each._replace(body=body) for each in self._hull if each.body in beyond]


@lru_cache(maxsize=4)
def humanoid_of(robot: Robot) -> Humanoid:
    return Humanoid(robot)
