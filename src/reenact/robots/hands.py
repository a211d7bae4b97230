"""Dexterous hands, put on a robot's wrists in place of its own."""

from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
import mujoco

from reenact.assets import resolve
from reenact.config import Config, read_config
from reenact.robots.cameras import Vector, find_body
from reenact.robots.config import RobotConfig
from reenact.robots.couplings import add_couplings
from reenact.robots.description import Description
from reenact.robots.g1 import WRIST
from reenact.robots.robot import Robot
from reenact.robots.specs import TOUCHES_SCENE, add_floor, attach
from reenact.robots.urdf import Urdf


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
        urdf = Urdf(resolve(self.hands.model, path.parent))
        self._parts = {wrist: urdf.beyond(wrist) for wrist in self.hands.wrists}
        names = tuple(name for part in self._parts.values() for name in part.moving_joints)
        self.linkages = {name: urdf.mimics[name] for name in names if name in urdf.mimics}
        """The couplings of the fingers."""
        self._bare = robot
        groups = robot.config.groups | {"fingers": names}
        gains = robot.config.gains | dict.fromkeys(names, self.hands.gains)
        super().__init__(robot.path, msgspec.structs.replace(robot.config, groups=groups, gains=gains), robot.source)

    @cached_property
    def _description(self) -> Description:
        return self._bare._description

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
        add_couplings(spec, self.linkages)
        return spec

    def hand_spec(self, wrist: str) -> mujoco.MjSpec:
        hand = self._parts[wrist].spec()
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
        config = RobotConfig(model=owner.hands.model, gains={"*": owner.hands.gains}, groups={"fingers": ("*",)})
        super().__init__(owner.path, config, owner.source)
        self.owner = owner

    @cached_property
    def _description(self) -> Description:
        return Description(mujoco.MjSpec(), {}, [], {})

    def spec(self) -> mujoco.MjSpec:
        spec, hand = mujoco.MjSpec(), self.owner.hand_spec(WRIST)
        spec.compiler.degree = False
        attach(spec.worldbody, hand.body(WRIST)).add_freejoint()
        add_floor(spec)
        return spec
