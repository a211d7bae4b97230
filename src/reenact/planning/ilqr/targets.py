"""What a whole-body reference asks of a robot's links, soles and objects, in every frame."""

from itertools import product

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.checks.links import tracked_links
from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import lengths, rotate
from reenact.geometry.series import runs
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.extremities import feet_of
from reenact.kinematics.ground import Ground
from reenact.kinematics.hull import Spheres, hull_spheres
from reenact.planning.carrying.guide import Guide
from reenact.planning.costs import CORNERS, body_poses
from reenact.retarget.body.objects import is_still
from reenact.sim import Simulation

USUAL_LEG_M = 0.75
# A sole's corner is fully planted below this height and speed, and not at all at twice as much. If the robot hovers by
# less than _HOVER_M, its lowest corner is assumed to be on the floor.
_LOW_M, _SLOW_M_S, _HOVER_M = 0.01, 0.15, 0.05
_SOLE_M, _SMOOTHING_FRAMES, _FLOOR_SMOOTHING_FRAMES = 0.01, 1.0, 3.0


class Targets:
    """P points on bodies: the links' origins from the base on, then the corners of objects, tools and soles."""

    def __init__(self, simulation: Simulation, scene: CollisionModel, guide: Guide | None = None) -> None:
        """`simulation` is at its first state."""
        robot, model, reference, layout = scene.robot, scene.model, simulation.reference, simulation.header.layout
        reference = guide.reference if guide else reference
        assert reference
        self.holds = guide.holds if guide else []
        self.torques, self.torque_shares = (guide.torques, guide.shares) if guide else [0 * reference.joint_pos] * 2
        self.qpos = reference.qpos_in(layout, simulation.state.qpos)
        self.lead = 0.0 if reference.lead is None else reference.lead
        self.qvel = _velocities(model, self.qpos)
        poses, home = (
            body_poses(scene, self.qpos),
            body_poses(scene, np.r_[0, 0, 0, 1, 0, 0, 0, scene.home[7:]][None])[0],
        )
        self.size = float(max(0.1, -home[scene.is_link, 2].min()) / USUAL_LEG_M)
        """The height of the base above the lowest link, relative to an adult-sized robot's."""
        fingers = {model.joint(name).bodyid[0] for name in robot.fingers}
        links = [model.body(name).id for name in dict.fromkeys((robot.base, *tracked_links(robot)))]
        links = [link for link in links if link not in fingers]
        objects = [model.body(name).id for name in sorted(reference.objects.keys() & layout.objects.keys())]
        tools = [(robot.arms[side], path) for side, path in reference.targets.items() if reference.is_hand_clip]
        held = [model.body(arm.link).id for arm, _ in tools]
        soles = _soles(scene, home)
        self.counts = len(links), len(objects) * len(CORNERS), len(tools) * len(CORNERS), len(soles.bodies)
        self.bodies = np.r_[links, np.repeat(objects + held, len(CORNERS)), soles.bodies].astype(np.intp)
        of_tools = [arm.link_from_tool[:3] + rotate(arm.link_from_tool[3:], CORNERS) for arm, _ in tools]
        self.offsets = np.vstack(
            [np.zeros((len(links), 3)), np.tile(CORNERS, (len(objects), 1)), *of_tools, soles.centres]
        )
        self.paths = np.ascontiguousarray(poses[:, self.bodies, :3] + rotate(poses[:, self.bodies, 3:], self.offsets))
        """(T, P, 3)."""
        for number, (_, path) in enumerate(tools):  # Where an arm falls short, the waist and the legs then help it.
            first, placed = sum(self.counts[:2]) + number * len(CORNERS), reference.in_scene(path, self.qpos[0], layout)
            self.paths[:, first : first + len(CORNERS)] = placed[:, None, :3] + rotate(placed[:, None, 3:], CORNERS)
        of_soles = self.paths[:, sum(self.counts[:3]) :]
        resting = _ground_under(of_soles, model, self.qpos, objects) + soles.radii
        heights = _grounded(of_soles[..., 2] - resting, _HOVER_M * self.size)
        of_soles[..., 2], speeds = resting + heights, lengths(rate_of(of_soles) * (1, 1, 0))
        self.standing = (2 - heights / (_LOW_M * self.size)).clip(0, 1) * (2 - speeds / _SLOW_M_S).clip(0, 1)
        """(T, S) how firmly each corner of the soles is planted, from 0 to 1."""
        masses = model.body_mass * scene.is_link
        centres = poses[..., :3] + rotate(poses[..., 3:], model.body_ipos)
        self.centre_of_mass = np.einsum("b,tbi->ti", masses / masses.sum(), centres)


def rate_of(series: Array) -> Array:
    """Return the smoothed time derivative of `series`, per second."""
    return np.asarray(CONTROL_HZ * gaussian_filter1d(series, _SMOOTHING_FRAMES, axis=0, order=1, mode="nearest"))


def _velocities(model: mujoco.MjModel, qpos: Array) -> Array:
    qvel = np.zeros((len(qpos), model.nv))
    for frame, row in enumerate(qvel):
        before, after = max(frame - 1, 0), min(frame + 1, len(qpos) - 1)
        mujoco.mj_differentiatePos(model, row, max(1, after - before) / CONTROL_HZ, qpos[before], qpos[after])
    return np.asarray(gaussian_filter1d(qvel, _SMOOTHING_FRAMES, axis=0, mode="nearest"))


def _soles(scene: CollisionModel, home: Array) -> Spheres:
    """A sphere at each of the four corners of each foot's sole. `home` (nbody, 7) has the robot upright."""
    spheres, chosen = hull_spheres(scene.robot), []
    centres = spheres.at(home)
    for foot in feet_of(scene.robot):
        own = np.flatnonzero(spheres.bodies == foot)
        own = own[(heights := centres[own, 2] - spheres.radii[own]) < heights.min() + _SOLE_M]
        spread = np.ptp(centres[own, :2], axis=0) + 1e-6
        chosen += [own[(centres[own, :2] / spread @ corner).argmax()] for corner in product((-1, 1), repeat=2)]
    return Spheres(spheres.bodies[chosen], spheres.centres[chosen], spheres.radii[chosen])


def _ground_under(soles: Array, model: mujoco.MjModel, qpos: Array, objects: list[int]) -> Array:
    """Return the ground height (T, S) under the soles' corners.

    A corner that is beyond an edge, or deep inside an object, takes the level of its foot's other corners.
    """
    ground = Ground(model)
    heights = ground.under(soles)[0]
    for body in objects:
        for first, last in runs(is_still(qpos[:, model.jnt_qposadr[model.body_jntadr[body]] :][:, :7])):
            frames = slice(first, last + 1)
            heights[frames] = np.maximum(heights[frames], Ground(model, qpos[first], [body]).under(soles[frames])[0])
    if not heights.size:
        return heights
    heights = np.where(heights > soles[..., 2] + _HOVER_M / 2, ground.floor, heights).reshape(len(soles), -1, 4)
    highest = heights.max(axis=2, keepdims=True)
    return np.where(heights < highest - 2 * _HOVER_M, highest, heights).reshape(soles.shape[:2])


def _grounded(heights: Array, hover_m: float) -> Array:
    """Return the corner heights (T, S) with sinking and slight hovering removed, which would make the robot stamp."""
    if not heights.size:
        return heights
    floor = gaussian_filter1d(heights.min(axis=1).clip(max=hover_m), _FLOOR_SMOOTHING_FRAMES, mode="nearest")
    by_foot = heights.reshape(len(heights), -1, 4) - floor[:, None, None]
    return np.asarray(by_foot - by_foot.min(axis=2, keepdims=True).clip(max=0)).reshape(heights.shape)
