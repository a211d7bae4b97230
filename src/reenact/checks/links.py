"""How far a floating-base robot's links are from the reference's."""

from dataclasses import dataclass

import numpy as np

from reenact.checks.run import Run
from reenact.data import Array
from reenact.geometry.rotations import lengths, turn_between
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.robots.g1 import TRACKED_LINKS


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
    """(T, B) each link's distance in metres, after aligning the bases' horizontal positions and headings."""


def tracked_links(robot: Robot) -> tuple[str, ...]:
    """Return the links to measure: the usual fourteen for a G1, and otherwise every link that has a joint."""
    links = [robot.model.body(index) for index in range(1, robot.model.nbody)]
    if set(TRACKED_LINKS) <= {link.name for link in links}:
        return TRACKED_LINKS
    return tuple(link.name for link in links if link.name and link.jntnum[0])


def link_errors_by_frame(run: Run, frames: range) -> Array:
    """Return (F, 4 + B): the mean global, local, velocity and acceleration errors, then each link's pose error."""
    kinematics, lead_in = Kinematics(run.robot), min(2, frames.start)
    bodies = [kinematics.body_id(name) for name in tracked_links(run.robot)]
    part = slice(frames.start - lead_in, frames.stop)
    root, wanted_root = run.root[part], run.wanted_root[part]
    wanted_qpos = kinematics.qpos_of(run.reference.joint_pos[part], wanted_root)
    if np.array_equal(wanted_qpos, run.qpos[part, : wanted_qpos.shape[1]]):
        return np.zeros((len(frames), 4 + len(bodies)))
    actual, wanted = kinematics.origins(bodies, run.qpos[part]), kinematics.origins(bodies, wanted_qpos)
    error, means = actual - wanted, np.zeros((len(root), 4))
    means[:, 0] = lengths(error).mean(axis=1)
    means[:, 1] = lengths(error - (root - wanted_root)[:, None, :3]).mean(axis=1)
    for order in (1, 2):
        means[order:, 1 + order] = lengths(np.diff(error, order, axis=0)).mean(axis=1)
    turn = np.exp(1j * turn_between(wanted_root[:, 3:], root[:, 3:]))[:, None]
    sideways = np.abs(_from_above(actual, root) - turn * _from_above(wanted, wanted_root))
    return np.hstack([means, np.hypot(sideways, error[..., 2])])[lead_in:]


def link_errors(robot: Robot, by_frame: Array) -> LinkErrors:
    """Summarise the rows of `link_errors_by_frame`."""
    counts = np.maximum(1, len(by_frame) - np.array([0, 0, 1, 2]))
    mpjpe_global, mpjpe_local, velocity, acceleration = (by_frame[:, :4].sum(axis=0) / counts).tolist()
    return LinkErrors(tracked_links(robot), mpjpe_global, mpjpe_local, velocity, acceleration, by_frame[:, 4:])


def _from_above(points: Array, root: Array) -> Array:
    """Return (T, B): the points' horizontal positions relative to the base, as complex numbers."""
    return np.asarray(points[..., 0] - root[:, :1] + 1j * (points[..., 1] - root[:, 1:2]))
