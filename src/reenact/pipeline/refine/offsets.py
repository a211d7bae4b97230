"""What the search varies: offsets to the reference that the policy is shown.

A frame has one for the base's velocity over the floor (2), its yaw rate, its height, its tilt (2), and each joint.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import CONTROL_HZ, Array, Layout, Reference
from reenact.geometry.rotations import conjugate, from_rotation_vector, multiply, to_rotation_vector

PLACE, YAW, HEIGHT, TILT, JOINTS = slice(0, 2), slice(2, 3), slice(3, 4), slice(4, 6), slice(6, None)
BASE = 6
# For a policy that is shown the reference's place and not its velocity, that place moves as far as in this time.
_LEAD_SECONDS = 0.4


def shown_reference(reference: Reference, frames: NDArray[np.intp], offsets: Array) -> Reference:
    """N versions of these W frames, one after the other, for offsets (N, W, 6 + J)."""
    assert reference.root_pose is not None and reference.root_vel is not None
    count = len(offsets)
    pose, velocity = (np.tile(series[frames], (count, 1, 1)) for series in (reference.root_pose, reference.root_vel))
    pose[..., :2] += _LEAD_SECONDS * offsets[..., PLACE]
    pose[..., 2:3] += offsets[..., HEIGHT]
    turn = np.concatenate([offsets[..., TILT], _LEAD_SECONDS * offsets[..., YAW]], axis=-1)
    pose[..., 3:] = multiply(from_rotation_vector(turn), pose[..., 3:])
    velocity[..., :2] += offsets[..., PLACE]
    # Turned with the base, so that the velocity as the base sees it does not depend on the offset of its heading.
    cos, sin = np.cos(turn[..., 2]), np.sin(turn[..., 2])
    x, y = velocity[..., 0].copy(), velocity[..., 1].copy()
    velocity[..., 0], velocity[..., 1] = cos * x - sin * y, sin * x + cos * y
    velocity[..., 5:] += offsets[..., YAW]
    series = {
        "joint_pos": reference.joint_pos[frames] + offsets[..., JOINTS],
        "joint_vel": reference.joint_vel[frames] + np.gradient(offsets[..., JOINTS], axis=1) * CONTROL_HZ,
        "root_pose": pose,
        "root_vel": velocity,
    }
    flat: dict[str, Any] = {name: each.reshape(count * len(frames), -1) for name, each in series.items()}
    # Tracks at the recording's own rate, such as IK's residuals, are none that a policy can read.
    shown = {name: track for name, track in reference.tracks.items() if len(track) == reference.frames}
    return replace(reference, **flat, tracks={name: track[np.tile(frames, count)] for name, track in shown.items()})


def shortfall(reference: Reference, frames: NDArray[np.intp], qpos: Array, layout: Layout) -> Array:
    """(F, 6 + J) by how much the robot in `qpos` (F, nq) misses each quantity that an offset steers."""
    assert reference.root_pose is not None and layout.root
    wanted, root = reference.root_pose[frames], qpos[:, layout.root.pose]
    turn = to_rotation_vector(multiply(wanted[:, 3:], conjugate(root[:, 3:])))
    shift = wanted[:, :3] - root[:, :3]
    return np.c_[
        shift[:, :2], turn[:, 2], shift[:, 2], turn[:, :2], reference.joint_pos[frames] - qpos[:, layout.qpos_index]
    ]
