"""The objective of following a whole-body reference, smoothly and within the robot's limits."""

import math
from dataclasses import dataclass

import numpy as np

from reenact.checks.limited import EFFORT_SHARE, NEAR_STOP_RAD, SPEED_SHARE
from reenact.data import CONTROL_HZ, Array, Layout
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective
from reenact.planning.ilqr.targets import USUAL_LEG_M, Targets, rate_of

CLEARANCE_M = 0.005
# The weight of accelerations is for a reference whose joints have the usual RMS acceleration, in rad/s².
# It falls by this power for a livelier one, and rises for a calmer one down to the calmest.
_USUAL_ACCELERATION, _CALMEST_ACCELERATION, _LIVELINESS_POWER = 8.0, 4.0, 0.7


@dataclass(frozen=True)
class TrackingWeights:
    """Each multiplies a squared error in SI units, with lengths scaled by the robot's size."""

    links: float = 250.0
    """Of the mean over the links, as are the next two."""
    height: float = 0.0
    local: float = 200.0
    """With the base's error subtracted."""
    objects: float = 250.0
    tools: float = 2000.0
    """Of the hands that play a clip."""
    holds: float = 600.0
    """Of a palm's distance from its place on the object that it holds."""
    squeeze: float = 2.0
    """Of that arm's efforts from those that squeeze, as shares of their limits."""
    soles: float = 70.0
    sole_height: float = 100.0
    slip: float = 16.0
    """Of the soles' velocity where the reference stands on them."""
    capture_point: float = 45.0
    linear_from_m: float = 0.1
    slip_linear_from_m_s: float = 0.05
    acceleration_linear_from_rad_s: float = 0.8
    """From these errors on a cost grows linearly, so that what cannot be followed does not outweigh the rest."""
    base_turn: float = 4.0
    base_velocity: float = 0.05
    base_spin: float = 0.03
    joints: float = 0.3
    joint_velocity: float = 0.003
    acceleration: float = 0.08
    targets: float = 0.07
    """Of each servo's target from that which it would need with no load."""
    effort: float = 1.5
    range: float = 1000.0
    speed: float = 1.0
    clearance: float = 1000.0
    """These four weigh the excess over a bound."""


FOLLOWING = TrackingWeights()
STAYING_UP = TrackingWeights(links=75.0, height=500.0, soles=20.0, capture_point=15.0, base_turn=30.0)
"""For a stretch that the robot cannot follow."""


def tracking_objective(
    targets: Targets,
    scene: CollisionModel,
    layout: Layout,
    mechanism: Mechanism,
    rating: Array,
    weights: TrackingWeights,
) -> Objective:
    """The scene's model has the servos' gains, and `rating` (nu,) is their strength."""
    assert layout.root
    robot, model, size, joints = scene.robot, scene.model, targets.size, layout.qvel_index
    of_points = [
        np.array([weights.links, weights.height, weights.local]) / targets.counts[0],
        np.array([weights.objects / 4, 0, 0]),
        np.array([weights.tools / 4, 0, 0]),
        np.array([weights.soles, weights.sole_height, 0]) / max(1, targets.counts[3]),
    ]
    of_state, bounds = np.zeros((2, model.nv)), np.tile([-np.inf, np.inf, 0.0], (2, model.nv, 1))
    of_base = [(0, weights.base_turn), (weights.base_velocity / size, weights.base_spin)]
    of_state[:, layout.root.velocity] = np.repeat(of_base, 3, axis=1)
    of_state[:, joints] = [[weights.joints], [weights.joint_velocity]]
    bounds[0, joints, :2] = robot.limits + np.outer(~robot.slides, (NEAR_STOP_RAD, -NEAR_STOP_RAD))
    bounds[1, joints, :2] = np.outer(robot.speed_limits, (-SPEED_SHARE, SPEED_SHARE))
    bounds[:, joints, 2] = [[weights.range], [weights.speed]]
    places = np.zeros(model.nv, np.intp)
    places[joints] = layout.qpos_index

    angles, kp, kd = targets.qpos[:, layout.qpos_index], -model.actuator_biasprm[:, 1], -model.actuator_biasprm[:, 2]
    unloaded = angles + np.divide(kd, kp, out=np.zeros(len(kp)), where=kp > 0) * targets.qvel[:, joints]
    unloaded += targets.lead + np.divide(targets.torques * targets.torque_shares, kp, out=0 * angles, where=kp > 0)
    unloaded[:-1] = (unloaded[:-1] + unloaded[1:]) / 2  # A command holds for the whole tick, so it aims at its middle.
    accelerations = np.diff(angles[:, mechanism.servos], 2, axis=0) * CONTROL_HZ**2
    liveliness = max(_CALMEST_ACCELERATION, math.sqrt((accelerations**2).sum() / max(1, accelerations.size)))
    seconds = math.sqrt(size * USUAL_LEG_M / 9.81)
    return Objective(
        qpos=targets.qpos,
        qvel=targets.qvel,
        targets=np.ascontiguousarray(unloaded),
        all_kp=kp,
        state_weights=of_state[:, mechanism.dofs].ravel(),
        state_bounds=np.ascontiguousarray(bounds[:, mechanism.dofs].reshape(-1, 3)),
        bound_places=places[mechanism.dofs],
        acceleration_weight=weights.acceleration * (_USUAL_ACCELERATION / liveliness) ** _LIVELINESS_POWER,
        acceleration_linear_from=weights.acceleration_linear_from_rad_s,
        target_weight=weights.targets,
        effort_weight=weights.effort,
        effort_bounds=EFFORT_SHARE * rating[mechanism.servos],
        efforts=np.ascontiguousarray(targets.torques[:, mechanism.servos] / (EFFORT_SHARE * rating[mechanism.servos])),
        effort_weights=np.ascontiguousarray(weights.squeeze * targets.torque_shares[:, mechanism.servos]),
        hold_bodies=np.array([(hold.link, hold.object) for hold in targets.holds], np.intp).reshape(-1, 2),
        hold_places=np.reshape([(hold.offset, hold.place) for hold in targets.holds], (-1, 2, 3)),
        hold_weights=np.reshape([hold.share for hold in targets.holds], (-1, len(angles))).T.copy() * weights.holds,
        point_bodies=targets.bodies,
        point_offsets=targets.offsets,
        point_paths=targets.paths,
        point_weights=np.repeat(of_points, targets.counts, axis=0) / size**2,
        linear_from_m=weights.linear_from_m * size,
        slip_weights=np.ascontiguousarray(targets.standing) * (weights.slip / size / max(1, targets.counts[3])),
        slip_linear_from=weights.slip_linear_from_m_s,
        shift=np.zeros(3),
        capture_path=targets.centre_of_mass + seconds * rate_of(targets.centre_of_mass),
        capture_seconds=seconds,
        capture_weight=weights.capture_point / size**2,
        clearance=CLEARANCE_M * size + scene.least_distances,
        clearance_weight=weights.clearance / size**2,
    )
