"""Bodies that move in the recording, and are missing from the replay."""

from collections.abc import Iterator

import numpy as np

from reenact.checks.series import over_stretches, seconds_of
from reenact.data import Episode, Finding, FindingKind
from reenact.geometry.series import runs

MOVED_M = 0.02
TURNED_RAD = np.radians(5)


def check_unplayed_bodies(episode: Episode) -> Iterator[Finding]:
    """Yield a finding for each unplayed body that moves, or whose joint does (`door_joint` for the body `door`)."""
    for name, poses in episode.unplayed_bodies.items():
        distance = np.linalg.norm(poses[:, :3] - poses[0, :3], axis=1)
        lengths = np.linalg.norm(poses[:, 3:], axis=1)
        has_turned = np.abs(poses[:, 3:] @ poses[0, 3:]) < np.cos(TURNED_RAD / 2) * lengths * lengths[0]
        joints = episode.joint_pos[:, [joint.startswith(f"{name}_") for joint in episode.joint_names]]
        has_moved = (distance > MOVED_M) | has_turned | (np.abs(joints - joints[0]) > TURNED_RAD).any(axis=1)
        if has_moved.any():
            ranges, text = seconds_of(runs(has_moved), episode.time), f"{name} moves in the recording but is not played"
            yield over_stretches(FindingKind.UNPLAYED, name, text, ranges)
