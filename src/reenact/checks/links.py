"""How far a free robot's links are from the reference's."""

from dataclasses import dataclass

import numpy as np

from reenact.checks.run import Run
from reenact.data import Array
from reenact.geometry.rotations import heading
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.robots.g1 import TRACKED_LINKS

_CHUNK = 2048


@dataclass(frozen=True)
class LinkErrors:
    names: tuple[str, ...]
    mpjpe_global: float
    """The mean distance over all links and frames, in metres."""
    mpjpe_local: float
    """The same with each base's position subtracted. Heading is not aligned."""
    velocity: float
    acceleration: float
    """The mean length of the first and the second difference of the links' errors, from frame to frame."""
    pose: Array
    """(T, B) each link's distance once the base's place on the floor and its heading are taken out. Height stays."""


def tracked_links(robot: Robot) -> tuple[str, ...]:
    """For a G1, the fourteen that the literature measures. For any other robot, every link that has a joint."""
    links = [robot.model.body(index) for index in range(1, robot.model.nbody)]
    if set(TRACKED_LINKS) <= {link.name for link in links}:
        return TRACKED_LINKS
    return tuple(link.name for link in links if link.name and link.jntnum[0])


def link_errors(run: Run) -> LinkErrors:
    kinematics, names, frames = Kinematics(run.robot), tracked_links(run.robot), len(run.qpos)
    bodies, pose, totals = [kinematics.body_id(name) for name in names], np.zeros((frames, len(names))), np.zeros(2)
    changes, before = np.zeros(2), np.zeros((0, len(names), 3))
    for start in range(0, frames, _CHUNK):
        part = slice(start, min(start + _CHUNK, frames))
        root, wanted_root = run.root[part], run.wanted_root[part]
        wanted_qpos = kinematics.qpos_of(run.reference.joint_pos[part], wanted_root)
        if np.array_equal(wanted_qpos, run.qpos[part, : wanted_qpos.shape[1]]):
            continue
        actual, wanted = kinematics.origins(bodies, run.qpos[part]), kinematics.origins(bodies, wanted_qpos)
        error = actual - wanted
        totals += _length(error).sum(), _length(error - (root - wanted_root)[:, None, :3]).sum()
        for order in (1, 2):
            changes[order - 1] += _length(np.diff(np.concatenate([before[-order:], error]), order, axis=0)).sum()
        before = error[-2:]
        sideways = np.abs(_from_above(actual, root) - _from_above(wanted, wanted_root))
        pose[part] = np.hypot(sideways, error[..., 2])
    mpjpe_global, mpjpe_local = (totals / pose.size).tolist()
    velocity, acceleration = (changes / len(names) / np.maximum(1, (frames - 1, frames - 2))).tolist()
    return LinkErrors(names, mpjpe_global, mpjpe_local, velocity, acceleration, pose)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("tbi,tbi->tb", vectors, vectors))


def _from_above(points: Array, root: Array) -> Array:
    """(T, B) as complex numbers, in the frame that lies on the floor below the base and faces as it does."""
    offsets = points[..., 0] - root[:, :1] + 1j * (points[..., 1] - root[:, 1:2])
    return np.asarray(offsets * np.exp(-1j * heading(root[:, 3:]))[:, None])
