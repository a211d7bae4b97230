"""A clip as the motion of a robot's hand, at the control rate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import rotate
from reenact.kinematics.fingertips import FingertipSolver
from reenact.kinematics.forward import Kinematics
from reenact.retarget.resample import Resampler
from reenact.robots import FloatingHand, with_followers


@dataclass(frozen=True)
class ClipMotion:
    wrist: Array
    """(T, 7)."""
    fingers: Array
    """(T, J) over the floating hand's joints."""
    keypoints: Array | None
    """(T, 21, 3)."""
    object: Array | None
    """(T, 7)."""

    def moved(self, new_from_old: Array) -> "ClipMotion":
        """By one rigid transform (7,), or by one for each frame (T, 7)."""
        each = np.broadcast_to(new_from_old, self.wrist.shape)
        points = None if self.keypoints is None else each[:, None, :3] + rotate(each[:, None, 3:], self.keypoints)
        object_path = None if self.object is None else compose(each, self.object)
        return replace(self, wrist=compose(each, self.wrist), keypoints=points, object=object_path)

    def take(self, frames: Any) -> "ClipMotion":
        parts: dict[str, Any] = {name: None if part is None else part[frames] for name, part in vars(self).items()}
        return ClipMotion(**parts)


def motion_of(episode: Episode, hand: FloatingHand, notes: list[str], report: dict[str, Any]) -> ClipMotion:
    """The clip's own finger joints if they are this hand's; else its keypoints, retargeted."""
    assert episode.hand
    keypoints, object_path = episode.hand.keypoints, episode.objects.get("object")
    foreign = [name for name in episode.joint_names if name not in hand.joint_names]
    if episode.joint_names and not foreign:
        wrist, fingers = _as_recorded(episode, hand, notes)
    elif keypoints is not None:
        solved = FingertipSolver(hand).solve(keypoints)
        wrist, fingers, errors = solved.wrist, solved.joint_pos, solved.errors
        report["fingertips"] = {"error_mean_m": float(errors.mean()), "error_max_m": float(errors.max())}
        notes.append(
            f"Fingers retargeted from the keypoints: the tips are {1000 * errors.mean():.1f} mm off on average."
        )
    else:
        raise InputError(
            f"{episode.source} moves the joint {foreign[0]!r}, which this right hand lacks, and has no keypoints. "
            "Choose the hand that it was made for with --hands."
        )
    at_rate = Resampler(episode.time)
    keypoints = None if keypoints is None else at_rate.linear(keypoints)
    object_path = None if object_path is None else at_rate.poses(object_path)
    return ClipMotion(at_rate.poses(wrist), at_rate.linear(fingers), keypoints, object_path)


def _as_recorded(episode: Episode, hand: FloatingHand, notes: list[str]) -> tuple[Array, Array]:
    fingers = np.tile(hand.home, (episode.frames, 1))
    columns = with_followers(dict(zip(episode.joint_names, episode.joint_pos.T, strict=True)), hand.owner.linkages)
    fingers.T[hand.index(columns)] = list(columns.values())
    if (largest := np.abs(episode.joint_pos).max()) > 2 * np.pi:
        raise InputError(f"{episode.source}: a finger joint reaches {largest:.3g}. Pass --angle-unit deg.")
    within = np.clip(fingers, *hand.limits.T)
    if (excess := np.abs(within - fingers).max()) > 1e-3:
        notes.append(f"Finger joints held within their limits, which the clip passes by up to {excess:.2f} rad.")
    # The first link beyond the wrist is the hand's root.
    wrist_from_root = Kinematics(hand).poses([hand.model.body(2).name], hand.home[None])[0, 0]
    assert episode.hand and episode.hand.root_pose is not None
    return compose(episode.hand.root_pose, invert(wrist_from_root)), within
