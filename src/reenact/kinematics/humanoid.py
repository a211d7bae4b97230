"""A robot seen as a body: where its skeleton's points are on its links, and how its parts are turned.

All is measured on the model with every joint at zero, in which a humanoid stands on flat feet and faces +X.
"""

from functools import lru_cache

import msgspec
import numpy as np

from reenact.config import built_in, read_config
from reenact.data import Array, Skeleton
from reenact.data.skeleton import ARM, LEG, POINTS, SIDES
from reenact.errors import InputError
from reenact.geometry.rotations import X, Y, from_up_and_left, multiply, unit
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hull import hull_spheres
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.tree import Marker, tree_of
from reenact.robots import Robot, RobotConfig
from reenact.robots.config import BodyConfig
from reenact.robots.couplings import joints_above
from reenact.robots.layouts import HUMANOIDS

_SOLE_M, _EDGE_M = 0.005, 0.01


class Humanoid:
    def __init__(self, robot: Robot, links: BodyConfig) -> None:
        self.robot, kinematics = robot, Kinematics(robot)
        self._tree, self._zero = tree_of(robot, robot.joint_names, free_base=True)
        spheres, identity = hull_spheres(robot), np.array([1.0, 0, 0, 0])
        self._hull = [
            Marker(*each) for each in zip(spheres.bodies.tolist(), spheres.at(self._zero), spheres.radii, strict=True)
        ]
        self.markers: dict[str, Marker] = {}
        """The skeleton's points, and the heels."""
        self.parts = {
            "pelvis": (kinematics.body_id(links.pelvis), identity),
            "chest": (kinematics.body_id(links.chest), identity),
        }
        """Each part's link, and its rotation at zero."""
        self.feet: list[Marker] = []
        """The outline of both."""
        if links.head:
            self.parts["head"] = kinematics.body_id(links.head), identity
        for place, side in enumerate(SIDES):
            bodies = {
                joint: kinematics.body_id(pair[place]) for joint in (*LEG, *ARM) if (pair := getattr(links, joint))
            }
            self._add_side(side, {joint: Marker(body, self._zero[body, :3]) for joint, body in bodies.items()})

    @property
    def points(self) -> dict[str, Array]:
        """(3,) at zero."""
        return {name: marker.place for name, marker in self.markers.items()}

    def joints_between(self, first: str, second: str) -> set[int]:
        """The model's joints that move one of two markers or parts, and not the other."""
        bodies = [self.parts[name][0] if name in self.parts else self.markers[name].body for name in (first, second)]
        return set(joints_above(self.robot.model, bodies[0])) ^ set(joints_above(self.robot.model, bodies[1]))

    def skeleton(self, joint_pos: Array, root_pose: Array) -> Skeleton:
        """Of a motion (T, J) and (T, 7) of this robot."""
        motion, nodes = Motion(self._tree, np.hstack([root_pose, joint_pos])), self._tree.nodes
        points = motion.points(Markers([self.markers[name].underside for name in POINTS])).swapaxes(0, 1)
        turns = {name: multiply(motion.poses[:, nodes[body], 3:7], turn) for name, (body, turn) in self.parts.items()}
        return Skeleton(dict(zip(POINTS, points, strict=True)), turns)

    def _add_side(self, side: str, at: dict[str, Marker]) -> None:
        foot = self._outline(at["ankle"].body, "foot")
        sole = [each for each in foot if _bottom(each) < min(map(_bottom, foot)) + _SOLE_M]
        at |= {"toe": _edge(sole, X), "heel": _edge(sole, -X)}
        if "wrist" not in at:
            elbow = at["elbow"]
            far = max(self._outline(elbow.body, "forearm"), key=lambda each: np.linalg.norm(each.place - elbow.place))
            at["wrist"] = far._replace(radius=0.0)
        self.feet += foot
        self.markers |= {f"{side}_{joint}": marker for joint, marker in at.items()}
        for part, (top, hinge, _) in (("thigh", LEG), ("upper_arm", ARM)):
            body, axis = self._hinge(at[top], at[hinge], f"{side} {hinge}")
            self.parts[f"{side}_{part}"] = body, from_up_and_left(at[top].place - at[hinge].place, axis)
        self.parts[f"{side}_foot"] = at["ankle"].body, self.parts["pelvis"][1]
        self.parts[f"{side}_hand"] = at["wrist"].body, from_up_and_left(at["elbow"].place - at["wrist"].place, axis)

    def _hinge(self, top: Marker, hinge: Marker, name: str) -> tuple[int, Array]:
        """The link above a knee or an elbow, and the axis that points left when the limb hangs."""
        model = self.robot.model
        if model.body_jntnum[hinge.body] != 1 or top.body >= hinge.body or np.allclose(top.place, hinge.place):
            raise InputError(
                f"{self.robot.path}, in body: {model.body(hinge.body).name} is not the link that the {name} turns."
            )
        axis = self._tree.axes[self._tree.nodes[hinge.body]]
        left = np.cross(X, unit(hinge.place - top.place)) + 0.1 * Y
        return int(model.body_parentid[hinge.body]), axis * np.copysign(1, axis @ left)

    def _outline(self, body: int, what: str) -> list[Marker]:
        model = self.robot.model
        if not (found := [each for each in self._hull if model.body_weldid[each.body] == model.body_weldid[body]]):
            raise InputError(
                f"{self.robot.path}, in body: the {what} {model.body(body).name} has no collision shape. "
                "Name the last link of the limb, or give it one."
            )
        return found


def _bottom(marker: Marker) -> float:
    return float(marker.underside.place[2])


def _edge(sole: list[Marker], direction: Array) -> Marker:
    """The middle of the sole's front or back edge."""
    reach = max(each.place @ direction for each in sole)
    edge = [each for each in sole if each.place @ direction > reach - _EDGE_M]
    place = np.mean([each.place for each in edge], axis=0)
    return Marker(edge[0].body, place, float(place[2] - min(map(_bottom, edge))))


@lru_cache(maxsize=4)
def humanoid_of(robot: Robot) -> Humanoid:
    """A robot with no `body` of its own takes that of a built-in humanoid whose links it has."""
    names = {robot.model.body(body).name for body in range(robot.model.nbody)}
    known = (read_config(built_in("robot")[name], RobotConfig).body for name in HUMANOIDS)
    links = robot.config.body or next((each for each in known if each and _links(each) <= names), None)
    if not robot.floating:
        raise InputError(
            f"{robot.name} is bolted down, and a body's motion needs a humanoid: {', '.join(HUMANOIDS)} or your own."
        )
    if not links:
        pairs = "".join(f"\n      {joint}: [LEFT, RIGHT]" for joint in (*LEG, *ARM))
        raise InputError(
            f"{robot.name} does not say which of its links are which body part. Its links are "
            f"{', '.join(sorted(names - {'world'}))}. Give --robot a YAML file with its `model` and:"
            f"\n\n    body:\n      pelvis: LINK\n      chest: LINK{pairs}"
        )
    return Humanoid(robot, links)


def _links(body: BodyConfig) -> set[str]:
    values = filter(None, msgspec.structs.astuple(body))
    return {name for value in values for name in ([value] if isinstance(value, str) else value)}
