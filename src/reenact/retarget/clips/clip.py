"""A clip retargeted to a robot's hands and settled on a table, before the hands are mounted on arms."""

from dataclasses import dataclass
from typing import Any

from reenact.data import Episode, Finding
from reenact.errors import InputError
from reenact.kinematics.hand_tree import HandTree, hand_tree
from reenact.retarget.clips.motion import ClipMotion, motion_of
from reenact.retarget.clips.settle import settled
from reenact.retarget.resample import played_frames
from reenact.robots import FloatingHand, HandedRobot, Robot, ServoedHands
from reenact.robots.hands import has_gripper
from reenact.settings import RetargetSettings


@dataclass(frozen=True)
class Clip:
    index: int
    hands: dict[str, HandTree]
    motion: ClipMotion
    object: dict[str, Any] | None
    """The object, as the keys of a scene file."""
    table_z: float
    dropping: int
    """How many frames at the start show the object dropping onto the table."""
    notes: tuple[str, ...]
    report: dict[str, Any]
    findings: tuple[Finding, ...]


def clip_of(episode: Episode, robot: Robot, settings: RetargetSettings) -> Clip:
    assert episode.hand
    sides, notes, report = episode.hand_sides, list(episode.notes), dict[str, Any]()
    if not isinstance(robot, FloatingHand | ServoedHands | HandedRobot) and not has_gripper(robot):
        raise InputError(f"{episode.source} is a hand clip, which needs fingers. Pass --hands dex3, inspire or wuji.")
    if len(sides) > 1 and len(robot.arms) < len(sides):
        raise InputError(f"{episode.source} has two hands, and {robot.name} has one arm. Choose a robot with two.")
    hands = {side: hand_tree(robot, side) for side in sides}
    motion, dropping = motion_of(episode, hands, notes, report).take(played_frames(episode)), 0
    findings: tuple[Finding, ...] = ()
    if (keys := episode.hand.object) and not settings.no_settle:
        motion, dropping, findings = settled(motion, keys, settings.table_z, settings.settle_sec, notes)
    return Clip(episode.index, hands, motion, keys, settings.table_z, dropping, tuple(notes), report, findings)
