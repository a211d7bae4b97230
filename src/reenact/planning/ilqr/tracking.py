"""The objective of following a whole-body reference, smoothly and within the robot's limits."""

from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.checks.links import tracked_links
from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import conjugate, rotate
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.extremities import feet_of
from reenact.kinematics.hull import hull_spheres
from reenact.planning.costs import body_poses
from reenact.planning.ilqr.kernels.objective import Objective
from reenact.planning.ilqr.kernels.structure import Mechanism
from reenact.planning.ilqr.mechanism import indices
from reenact.sim import Simulation

_LEG_M = 0.75
"""The weights are for a robot whose base is this far from its soles. Lengths are scaled for any other."""
_CORNERS = 0.1 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


@dataclass(frozen=True)
class TrackingWeights:
    """Each multiplies a squared error in SI units."""

    links: float = 100.0
    height: float = 0.0
    local: float = 110.0
    soles: float = 30.0
    sole_height: float = 30.0
    objects: float = 100.0
    linear_from_m: float = 0.12
    capture: float = 50.0
    capture_s: float = 0.27
    la: float = 0.8
    adapt: float = 0.5
    base_turn: float = 6.0
    joints: float = 0.25
    base_velocity: float = 0.2
    base_spin: float = 0.03
    joint_velocity: float = 0.003
    acceleration: float = 0.07
    targets: float = 0.06
    effort: float = 1.5
    effort_from: float = 0.85
    range: float = 100.0
    speed: float = 0.3
    clearance: float = 300.0
    clearance_m: float = 0.005
    hover_m: float = 0.05
    smoothing: float = 1.0


def tracking_objective(
    simulation: Simulation, scene: CollisionModel, mechanism: Mechanism, model: mujoco.MjModel, rating: Array, weights: TrackingWeights
) -> Objective:
    """For a simulation at its first state. `model` has the servos' gains, and `rating` (nu,) is their strength."""
    robot, reference, layout = scene.robot, simulation.reference, simulation.header.layout
    assert reference and layout.root
    qpos = reference.qpos_in(layout, simulation.state.qpos)
    qvel, poses, size = _velocities(model, qpos, weights.smoothing), body_poses(scene, qpos), size_of(scene)
    links = [model.body(name).id for name in dict.fromkeys((robot.base, *tracked_links(robot))) if not _is_finger(scene, name)]
    feet, corners, radii = _soles(scene)
    objects = [model.body(name).id for name in sorted(reference.objects.keys() & layout.objects.keys())]
    bodies = indices(np.r_[links, feet, np.repeat(objects, len(_CORNERS))])
    offsets = np.vstack([np.zeros((len(links), 3)), corners, np.tile(_CORNERS, (len(objects), 1))])
    paths = np.ascontiguousarray(poses[:, bodies, :3] + rotate(poses[:, bodies, 3:], offsets))
    soles, floor = len(links) + np.arange(len(feet)), model.geom_pos[scene.floor, 2]
    paths[:, soles, 2] = floor + radii + _grounded(paths[:, soles, 2] - radii - floor, weights.hover_m * size)
    point_weights = np.repeat(
        [
            np.array([weights.links, weights.height, weights.local]) / len(links),
            np.array([weights.soles, weights.sole_height, 0]) * 2 / max(1, len(feet)),
            (weights.objects / len(_CORNERS), 0, 0),
        ],
        [len(links), len(feet), len(objects) * len(_CORNERS)],
        axis=0,
    )

    joints, root = layout.qvel_index, layout.root.velocity
    of_state, bounds = np.zeros((2, model.nv)), np.tile([-np.inf, np.inf, 0.0], (2, model.nv, 1))
    of_state[:, root] = np.repeat([(0, weights.base_turn), (weights.base_velocity / size, weights.base_spin)], 3, axis=1)
    of_state[:, joints] = [[weights.joints], [weights.joint_velocity]]
    bounds[0, joints] = np.c_[robot.limits + np.array([0.01, -0.01]), np.full(len(joints), weights.range)]
    bounds[1, joints] = np.c_[-0.9 * robot.speed_limits, 0.9 * robot.speed_limits, np.full(len(joints), weights.speed)]
    places = np.zeros(model.nv, np.intp)
    places[joints] = layout.qpos_index

    kp, kd = -model.actuator_biasprm[:, 1], -model.actuator_biasprm[:, 2]
    targets = qpos[:, layout.qpos_index] + np.divide(kd, kp, out=np.zeros(len(kp)), where=kp > 0) * qvel[:, joints]
    targets[:-1] = (targets[:-1] + targets[1:]) / 2  # A command holds for the whole tick, so it aims at its middle.
    masses = model.body_mass * scene.is_link
    centre = np.einsum("b,tbi->ti", masses / masses.sum(), poses[..., :3] + rotate(poses[..., 3:], model.body_ipos))
    seconds = weights.capture_s * size**0.5
    rough = np.sqrt(np.mean(np.diff(qpos[:, layout.qpos_index], 2, axis=0) ** 2)) * 2500
    return Objective(
        qpos=qpos,
        qvel=qvel,
        targets=np.ascontiguousarray(targets),
        all_kp=kp,
        state_weights=of_state[:, mechanism.dofs].ravel(),
        state_bounds=np.ascontiguousarray(bounds[:, mechanism.dofs].reshape(-1, 3)),
        bound_places=places[mechanism.dofs],
        acceleration_weight=weights.acceleration * (8 / max(4, rough)) ** weights.adapt,
        acceleration_linear_from=weights.la,
        target_weight=weights.targets,
        effort_weight=weights.effort,
        effort_bounds=weights.effort_from * rating[mechanism.servos],
        point_bodies=bodies,
        point_offsets=offsets,
        point_paths=paths,
        point_weights=point_weights / size**2,
        linear_from_m=weights.linear_from_m * size,
        capture_path=centre + seconds * CONTROL_HZ * gaussian_filter1d(centre, weights.smoothing, axis=0, order=1, mode="nearest"),
        shift=np.zeros(3),
        capture_seconds=seconds,
        capture_weight=weights.capture / size**2,
        clearance=weights.clearance_m * size + scene.least_distances,
        clearance_weight=weights.clearance / size**2,
    )


def _velocities(model: mujoco.MjModel, qpos: Array, smoothing_frames: float) -> Array:
    qvel = np.zeros((len(qpos), model.nv))
    for frame, row in enumerate(qvel):
        before, after = max(frame - 1, 0), min(frame + 1, len(qpos) - 1)
        mujoco.mj_differentiatePos(model, row, max(1, after - before) / CONTROL_HZ, qpos[before], qpos[after])
    return np.asarray(gaussian_filter1d(qvel, smoothing_frames, axis=0, mode="nearest"))


def _is_finger(scene: CollisionModel, link: str) -> bool:
    return any(scene.model.joint(name).bodyid[0] == scene.model.body(link).id for name in scene.robot.fingers)


def _home(scene: CollisionModel) -> Array:
    """(nbody, 7) with the robot upright at the origin."""
    return body_poses(scene, np.r_[0, 0, 0, 1, 0, 0, 0, scene.home[7:]][None])[0]


def size_of(scene: CollisionModel) -> float:
    return float(max(0.1, -_home(scene)[:, 2].min()) / _LEG_M)


def _soles(scene: CollisionModel) -> tuple[np.ndarray, Array, Array]:
    """The body, the centre (4 F, 3) in it, and the radius of a sphere at each corner of each foot's sole."""
    spheres, home, chosen = hull_spheres(scene.robot), _home(scene), []
    centres = spheres.at(home)
    for foot in feet_of(scene.robot):
        own = np.flatnonzero(spheres.bodies == foot)
        own = own[(heights := centres[own, 2] - spheres.radii[own]) < heights.min() + 0.01]
        spread = np.ptp(centres[own, :2], axis=0) + 1e-6
        chosen += [own[(centres[own, :2] / spread @ corner).argmax()] for corner in product((-1, 1), repeat=2)]
    return spheres.bodies[chosen], spheres.centres[chosen], spheres.radii[chosen]


def _grounded(heights: Array, hover_m: float) -> Array:
    """(T, 4 F) of the soles' corners, with no foot in the floor, and with the lowest on it unless it is well above."""
    if not heights.size:
        return heights
    by_foot = heights.reshape(len(heights), -1, 4)
    by_foot = by_foot - gaussian_filter1d(heights.min(axis=1).clip(max=hover_m), 3, mode="nearest")[:, None, None]
    return np.asarray(by_foot - by_foot.min(axis=2, keepdims=True).clip(max=0)).reshape(heights.shape)
