"""A clip as the motion of a robot's hands, at the control rate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import rotate
from reenact.kinematics.fingertips import FingertipSolver
from reenact.kinematics.hand_tree import HandTree
from reenact.retarget.resample import Resampler
from reenact.robots import with_followers


@dataclass(frozen=True)
class HandPath:
    wrist: Array
    """(T, 7) the world pose of the hand's root link."""
    fingers: Array
    """(T, J) the positions of the hand's joints."""
    keypoints: Array | None = None
    """(T, 21, 3) the person's keypoints."""
    squeeze: Array | None = None
    """(T, J) the efforts that press the fingers onto the object."""


@dataclass(frozen=True)
class ClipMotion:
    hands: dict[str, HandPath]
    """Each hand's path, by side."""
    object: Array | None
    """(T, 7) the object's world pose."""
    object_joints: dict[str, Array] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return len(next(iter(self.hands.values())).wrist)

    def moved(self, new_from_old: Array) -> "ClipMotion":
        """Return the motion moved by one rigid transform (7,), or by one for each frame (T, 7)."""
        each = np.broadcast_to(new_from_old, (self.frames, 7))

        def of(hand: HandPath) -> HandPath:
            points = None if hand.keypoints is None else each[:, None, :3] + rotate(each[:, None, 3:], hand.keypoints)
            return replace(hand, wrist=compose(each, hand.wrist), keypoints=points)

        return replace(
            self, hands=self._each_hand(of), object=None if self.object is None else compose(each, self.object)
        )

    def take(self, frames: Any) -> "ClipMotion":
        def of(hand: HandPath) -> HandPath:
            parts: dict[str, Any] = {name: None if part is None else part[frames] for name, part in vars(hand).items()}
            return HandPath(**parts)

        joints = {name: series[frames] for name, series in self.object_joints.items()}
        return ClipMotion(self._each_hand(of), None if self.object is None else self.object[frames], joints)

    def _each_hand(self, change: Callable[[HandPath], HandPath]) -> dict[str, HandPath]:
        return {side: change(hand) for side, hand in self.hands.items()}


def motion_of(episode: Episode, hands: Mapping[str, HandTree], notes: list[str], report: dict[str, Any]) -> ClipMotion:
    """Use the clip's finger joints if they are this hand's, or else retarget its keypoints."""
    assert episode.hand
    at_rate, paths, errors = Resampler(episode.time), {}, []
    for side, keypoints in episode.hand.by_side.items():
        hand, names = hands[side], episode.joint_names if side == episode.hand.side else ()
        foreign = [name for name in names if name not in hand.robot.joint_names]
        if names and not foreign:
            wrist, fingers = _as_recorded(episode, hand, notes)
        elif keypoints is not None:
            solved = FingertipSolver(hand).solve(keypoints)
            wrist, fingers = solved.wrist, solved.joint_pos
            errors.append(solved.errors.ravel())
        else:
            raise InputError(
                f"{episode.source} moves the joint {foreign[0]!r}, which this {side} hand lacks, and has no keypoints. "
                "Choose the hand that it was made for with --hands."
            )
        points = None if keypoints is None else at_rate.linear(keypoints)
        paths[side] = HandPath(at_rate.poses(wrist), at_rate.linear(fingers), points)
    if errors:
        mean, most = (float(each(np.concatenate(errors))) for each in (np.mean, np.max))
        report["fingertips"] = {"error_mean_m": mean, "error_max_m": most}
        notes.append(f"Fingers retargeted from the keypoints: the tips are {1000 * mean:.1f} mm off on average.")
    object_path = at_rate.poses(episode.objects["object"]) if "object" in episode.objects else None
    return ClipMotion(paths, object_path, {name: at_rate.linear(each) for name, each in episode.object_joints.items()})


def _as_recorded(episode: Episode, hand: HandTree, notes: list[str]) -> tuple[Array, Array]:
    robot = hand.robot
    fingers = np.tile(robot.home, (episode.frames, 1))
    columns = with_followers(dict(zip(episode.joint_names, episode.joint_pos.T, strict=True)), hand.hand.couplings)
    fingers.T[robot.index(columns)] = list(columns.values())
    if (largest := np.abs(episode.joint_pos).max()) > 2 * np.pi:
        raise InputError(f"{episode.source}: a finger joint reaches {largest:.3g}. Pass --angle-unit deg.")
    within = np.clip(fingers, *robot.limits.T)
    if (excess := np.abs(within - fingers).max()) > 1e-3:
        notes.append(f"Finger joints held within their limits, which the clip exceeds by up to {excess:.2f} rad.")
    # A hand that was cut from a robot's model begins with that robot's wrist, and its own root is the next link.
    link_from_root = hand.at_zero[1 if robot.model.body_geomnum[1] else 2]
    assert episode.hand and episode.hand.root_pose is not None
    return compose(episode.hand.root_pose, invert(link_from_root)), within
