"""Random references and states, for checking what a policy is shown."""

import numpy as np
from scipy.spatial.transform import Rotation

from reenact.data import State
from support.models import resting

FRAMES = 60


def rotation(pose):
    return Rotation.from_quat(pose[3:], scalar_first=True)


def poses(rng, count):
    angles = rng.uniform(-1, 1, (count, 3)) * (3, 0.6, 0.6)
    return np.c_[rng.normal(size=(count, 3)), Rotation.from_euler("ZYX", angles).as_quat(scalar_first=True)]


def moving(robot, seed, frames=FRAMES):
    """A reference and as many states, all turned and moving, and unrelated to each other."""
    rng, count = np.random.default_rng(seed), len(robot.joint_names)
    series = {name: rng.normal(0, 0.4, (frames, count)) for name in ("joint_pos", "joint_vel")}
    tracks = {"smpl_joint": rng.normal(size=(frames, 72))}
    reference = resting(robot, frames / 50, **series, root_pose=poses(rng, frames), whole_body=True, tracks=tracks)
    reference.root_vel[:] = np.random.default_rng(seed + 1).normal(size=(frames, 6))
    states = [
        State(
            0,
            tick,
            4 * tick,
            tick / 50,
            np.r_[pose, rng.normal(0, 0.4, count)],
            rng.normal(size=6 + count),
            robot.layout,
        )
        for tick, pose in enumerate(poses(rng, frames))
    ]
    return reference, states
