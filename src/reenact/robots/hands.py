"""Dexterous hands, put on a robot's wrists in place of its own."""

import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Literal

import msgspec
import mujoco

from reenact.assets import resolve
from reenact.config import Config, read_config
from reenact.errors import InputError
from reenact.robots.cameras import Vector, find_body
from reenact.robots.config import RobotConfig
from reenact.robots.g1 import WRIST
from reenact.robots.robot import Robot
from reenact.robots.specs import TOUCHES_SCENE, add_floor, attach
from reenact.robots.urdf import read_urdf


class HandConfig(Config, frozen=True):
    model: str
    """A URDF of the robot with these hands. Only what lies beyond the wrists is taken."""
    gains: tuple[float, float]
    armature: float = 0.0
    wrists: tuple[str, ...] = ("left_wrist_yaw_link", "right_wrist_yaw_link")
    fingers: dict[str, dict[str, tuple[float, float]]] = msgspec.field(default_factory=dict)
    """For each opening, such as `left_index`, the joints that it moves, with their angles when open and closed."""
    grasp_point: tuple[float, float, float] = (0.13, 0.04, 0.0)
    """Where the centre of a held object is, in the right wrist's frame."""
    fingertips: dict[Literal["thumb", "index", "middle", "ring", "pinky"], tuple[str, Vector]] = msgspec.field(
        default_factory=dict
    )
    """The right hand's tips, which follow a clip's keypoints: a link, and a point in its frame."""


class HandedRobot(Robot):
    def __init__(self, robot: Robot, path: Path) -> None:
        self.hands, self.hands_path = read_config(path, HandConfig), path
        self._urdf = resolve(self.hands.model, path.parent)
        try:
            self._tree = ET.parse(self._urdf).getroot()
        except (OSError, ET.ParseError) as error:
            raise InputError(f"{path}: cannot read the model {self._urdf}: {error}.") from error
        self._joints = {wrist: self._joints_beyond(wrist) for wrist in self.hands.wrists}
        moving = [joint for joints in self._joints.values() for joint in joints if joint.get("type") != "fixed"]
        names = tuple(joint.attrib["name"] for joint in moving)
        self.linkages = {
            joint.attrib["name"]: (m.attrib["joint"], float(m.get("multiplier", 1)), float(m.get("offset", 0)))
            for joint in moving
            if (m := joint.find("mimic")) is not None
        }
        """For each joint that follows another: its leader, the ratio and the offset."""
        config = msgspec.structs.replace(
            robot.config,
            groups=robot.config.groups | {"fingers": names},
            gains=robot.config.gains | dict.fromkeys(names, self.hands.gains),
        )
        super().__init__(robot.path, config)

    def spec(self) -> mujoco.MjSpec:
        spec = super().spec()
        for name in self.hands.wrists:
            wrist, hand = find_body(spec, name, str(self.hands_path)), self.hand_spec(name)
            for geom in wrist.geoms:
                if "hand" in geom.name or "hand" in geom.meshname:
                    spec.delete(geom)
            # The robot's wrist link includes the mass of the hand that has just gone.
            bare = hand.body(name)
            wrist.mass, wrist.ipos, wrist.iquat, wrist.inertia = bare.mass, bare.ipos, bare.iquat, bare.inertia
            wrist.fullinertia = bare.fullinertia
            for palm in bare.bodies:
                attach(wrist, palm)
        for follower, (leader, ratio, offset) in self.linkages.items():
            linkage = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=follower, name2=leader, solref=(0.01, 1))
            linkage.data[:5] = offset, ratio, 0, 0, 0
        return spec

    def _joints_beyond(self, link: str) -> list[ET.Element]:
        joints = [each for each in self._tree.findall("joint") if _link(each, "parent") == link]
        return [found for joint in joints for found in (joint, *self._joints_beyond(_link(joint, "child")))]

    def hand_spec(self, wrist: str) -> mujoco.MjSpec:
        links = {wrist, *(_link(joint, "child") for joint in self._joints[wrist])}
        if len(links) == 1:
            raise InputError(f"{self.hands_path}: {self._urdf.name} has nothing beyond the link {wrist!r}.")
        pruned = ET.Element("robot", name=wrist)
        pruned.extend([*self._tree.findall("material"), *self._joints[wrist]])
        for link in self._tree.findall("link"):
            if link.get("name") in links:
                parts = link.findall("inertial") if link.get("name") == wrist else link
                ET.SubElement(pruned, "link", link.attrib).extend(parts)
        for mesh in pruned.iter("mesh"):
            mesh.set("filename", str(self._urdf.absolute().parent / mesh.attrib["filename"]))
        with tempfile.NamedTemporaryFile(suffix=".urdf") as file:
            ET.ElementTree(pruned).write(file.name)
            hand = read_urdf(Path(file.name))
        hand.default.name = wrist  # Once attached, it is one class among others.
        for joint in hand.joints:
            joint.armature = self.hands.armature
        for geom in hand.geoms:
            # The fingers' convex hulls overlap each other, so they touch objects and the floor alone.
            geom.contype, geom.conaffinity = TOUCHES_SCENE * bool(geom.contype), 0
        return hand


class FloatingHand(Robot):
    """The right hand by itself, on a free wrist link."""

    def __init__(self, owner: HandedRobot) -> None:
        super().__init__(owner.path, RobotConfig(model=owner.hands.model, gains={"*": owner.hands.gains}))
        self.owner = owner

    def spec(self) -> mujoco.MjSpec:
        spec, hand = mujoco.MjSpec(), self.owner.hand_spec(WRIST)
        spec.compiler.degree = False
        attach(spec.worldbody, hand.body(WRIST)).add_freejoint()
        add_floor(spec)
        return spec


def _link(joint: ET.Element, role: str) -> str:
    element = joint.find(role)
    return "" if element is None else element.get("link", "")
