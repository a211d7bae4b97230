"""Dexterous hands that replace a robot's own hands or grippers."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import msgspec
import mujoco
import numpy as np

from reenact.assets import resolve
from reenact.assets.menagerie import MENAGERIE, is_menagerie_name, menagerie_hands
from reenact.config import Config, built_in, find_config, read_config
from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import about_axis, from_z_to, multiply
from reenact.robots.anatomy import palm_of
from reenact.robots.cameras import Vector, find_body
from reenact.robots.config import ArmConfig, RobotConfig
from reenact.robots.couplings import add_couplings, joints_above
from reenact.robots.description import MODEL_SUFFIXES, Description
from reenact.robots.floating_hands import ServoedHands
from reenact.robots.g1 import THREE_POINTS
from reenact.robots.hand import USUAL_GAINS, Hand, cut_out, keep_off_itself, read_hand
from reenact.robots.robot import Robot
from reenact.robots.specs import attach, compile_bare, posed
from reenact.robots.surfaces import surface_points
from reenact.robots.urdf import Urdf

SIDES = ("left", "right")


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
    """The right hand's fingertips, which follow a clip's keypoints: a link and a point in it. Inferred if omitted."""


class HandedRobot(Robot):
    def __init__(self, robot: Robot, hands: str, sides: Sequence[str] = ("right",)) -> None:
        """A robot with one arm gets the hand of the last of `sides`."""
        self.hands_path, self.hands, self.by_side = _load_hands(hands)
        self._bare = robot
        if len(self.by_side) > 1 and not robot.floating and len(robot.arms) == 1 and not self._fits_wrists:
            self.by_side = {sides[-1]: self.by_side[sides[-1]]}
        self.linkages = {name: rule for hand in self.by_side.values() for name, rule in hand.couplings.items()}
        """The couplings of the fingers."""
        names = tuple(name for hand in self.by_side.values() for name in hand.joint_names)
        config = robot.config if self._fits_wrists else self._with_hands_as_tools(robot.config)
        groups, gains = config.groups | {"fingers": names}, config.gains | dict.fromkeys(names, self.hands.gains)
        super().__init__(robot.path, msgspec.structs.replace(config, groups=groups, gains=gains), robot.source)

    @cached_property
    def _description(self) -> Description:
        bare = self._bare._description
        home = {name: value for name, value in bare.home.items() if self._fits_wrists or name not in self._bare.fingers}
        notes = dict.fromkeys(note for hand in self.by_side.values() for note in hand.notes)
        return bare._replace(home=home, notes=[*bare.notes, *notes])

    @cached_property
    def _fits_wrists(self) -> bool:
        """Whether the hands come from a model of this same robot, so that their wrist links match."""
        spec = self._bare._description.spec
        return all(hand.link in self.hands.wrists and spec.body(hand.link) for hand in self.by_side.values())

    def spec(self) -> mujoco.MjSpec:
        spec = super().spec()
        for side, hand in self.by_side.items():
            wrist = find_body(spec, hand.link if self._fits_wrists else self._flanges[side][0], str(self.hands_path))
            for geom in wrist.geoms:
                if "hand" in geom.name or "hand" in geom.meshname:
                    spec.delete(geom)
            if self._fits_wrists:
                _replace_hand(wrist, hand)
                continue
            for gripper in wrist.bodies:
                spec.delete(gripper)
            hand.attach_to(wrist, compose(self._flanges[side][1], invert(hand.link_from_palm)))
        return spec

    def _with_hands_as_tools(self, config: RobotConfig) -> RobotConfig:
        arms = dict(config.arms)
        for side, hand in self.by_side.items():
            arms[arm_for(self._bare, side)] = ArmConfig(tool=hand.link, gripper={})
        gone = self._bare.fingers
        home = {name: value for name, value in config.home.items() if name not in gone}
        aliases = {name: to for name, to in config.aliases.items() if getattr(to, "joint", to) not in gone}
        return msgspec.structs.replace(config, arms=arms, home=home, aliases=aliases)

    @cached_property
    def _flanges(self) -> dict[str, tuple[str, Array]]:
        return {side: _flange(self._bare, arm_for(self._bare, side)) for side in self.by_side}


def has_gripper(robot: Robot) -> bool:
    return any(arm.gripper for arm in robot.arms.values())


def arm_for(robot: Robot, side: str) -> str:
    """Return the name of the arm that carries the hand of this side."""
    if side not in robot.arms and len(robot.arms) != 1:
        raise InputError(f"{robot.name} has no {side} arm for a hand. Name one under `arms` in its YAML file.")
    return side if side in robot.arms else next(iter(robot.arms))


@lru_cache(maxsize=4)
def hand_of(robot: Robot, side: str) -> Hand:
    """Return the hand that --hands put on this side, or else the robot's own gripper."""
    if isinstance(robot, ServoedHands):
        return robot.by_side[side]
    if isinstance(robot, HandedRobot):
        if side not in robot.by_side:
            (other,) = robot.by_side
            raise InputError(
                f"{robot.hands_path} has the shape of a {other} hand, and the clip needs a {side} one. "
                "Give --hands that model. For both hands, keep their files together, under names "
                "that differ only in left and right."
            )
        return robot.by_side[side]
    model, where = robot.model, f"The gripper of {robot.name}"
    wrist = model.body(model.body_weldid[model.body(robot.arms[arm_for(robot, side)].link).id]).name
    alone = compile_bare(cut_out(robot.spec(), wrist), where)
    palm = alone.body(palm_of(alone, where)).name
    return Hand(side=side, link=palm, source=cut_out(robot.spec(), palm), where=where)


@lru_cache(maxsize=4)
def _load_models(files: tuple[Path, ...], stamps: tuple[float, ...]) -> dict[str, Hand]:
    """Return the hands by side. A symmetric hand serves on both. `stamps` invalidate the cache when a file changes."""
    hands = {}
    for file in files:
        right = read_hand(file, "right")
        for side in filter(None, [right.anatomy.side]) if right.anatomy.side else SIDES:
            hands[side] = right if side == "right" else read_hand(file, side)
    return dict(sorted(hands.items()))


def _with_mirror(file: Path) -> tuple[Path, ...]:
    """Return the other hand's file, if its name differs only in the side, and then `file`, which takes precedence."""
    names = {file.name.replace(*sides) for sides in (SIDES, SIDES[::-1])} - {file.name}
    return (*(other for name in sorted(names) if (other := file.with_name(name)).is_file()), file)


def _load_hands(name: str) -> tuple[Path | str, HandConfig, dict[str, Hand]]:
    """Return the name or path that loads the hands again, their config, and the hands by side."""
    if is_menagerie_name(name, built_in("hand")):
        name = MENAGERIE + name
    if name.startswith(MENAGERIE) or name.lower().endswith(MODEL_SUFFIXES):
        files = (
            menagerie_hands(name) if name.startswith(MENAGERIE) else _with_mirror(Path(name).expanduser().absolute())
        )
        if not files[-1].is_file():
            raise InputError(f"The hand's model {files[-1]} does not exist. Check --hands.")
        hands = _load_models(files, tuple(map(os.path.getmtime, files)))
        return name, HandConfig(model=name, gains=USUAL_GAINS, wrists=()), hands
    path = find_config("hand", name, "a URDF, MJCF or YAML file, or a Menagerie name such as wonik_allegro")
    config = read_config(path, HandConfig)
    urdf, hands = Urdf(resolve(config.model, path.parent)), {}
    for wrist in config.wrists:
        part, side = urdf.beyond(wrist), "left" if "left" in wrist.lower() or wrist.lower()[:2] == "l_" else "right"
        spec = part.spec()
        for joint in spec.joints:
            joint.armature = config.armature
        keep_off_itself(spec)
        add_couplings(spec, {name: urdf.mimics[name] for name in part.moving_joints if name in urdf.mimics})
        hand = Hand(side=side, link=wrist, source=spec, where=str(path), gains=config.gains)
        hand = replace(hand, has_palm_axes=wrist in THREE_POINTS)
        hands[side] = replace(hand, tips=dict(config.fingertips.items())) if side == "right" else hand
    return path, config, hands


def _replace_hand(wrist: mujoco.MjsBody, hand: Hand) -> None:
    """Attach the hand to the wrist. The wrist's inertia included the old hand, so it becomes the bare link's."""
    bare = (spec := hand.copy()).body(hand.link)
    wrist.mass, wrist.ipos, wrist.iquat, wrist.inertia = bare.mass, bare.ipos, bare.iquat, bare.inertia
    wrist.fullinertia = bare.fullinertia
    for palm in bare.bodies:
        attach(wrist, spec.body(palm.name))


def _flange(robot: Robot, arm: str) -> tuple[str, Array]:
    """Return the link that an arm's last joint moves, and the pose (7,) of a palm frame at that link's outer end."""
    model, tool = robot.model, robot.arms[arm]
    link = int(model.jnt_bodyid[joints_above(model, model.body(tool.link).id)[-1]])
    data, body = posed(model), model.body(tool.link).id
    link_from_world = invert(np.r_[data.xpos[link], data.xquat[link]])
    outwards = compose(link_from_world, compose(np.r_[data.xpos[body], data.xquat[body]], tool.link_from_tool))[:3]
    axes = np.vstack([np.eye(3), -np.eye(3)])
    axis = axes[(axes @ outwards).argmax()]
    if robot.floating:  # A humanoid's last link includes its stock hand.
        length = 0.4 * float(outwards @ axis)
    else:
        points = surface_points(model, data, [link], 0.005).points - data.xpos[link]
        length = float((points @ data.xmat[link].reshape(3, 3) @ axis).max(initial=0))
    turn = multiply(from_z_to(axis), about_axis(1, -np.pi / 2))
    across = outwards - axis * (outwards @ axis)
    return model.body(link).name, np.r_[length * axis + across, turn]
