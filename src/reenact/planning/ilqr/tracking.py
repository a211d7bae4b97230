"""The objective of following a whole-body reference, smoothly and within the robot's limits."""

import math
from dataclasses import dataclass

import numpy as np

from reenact.checks.limited import EFFORT_SHARE, NEAR_STOP_RAD, SPEED_SHARE
from reenact.data import CONTROL_HZ, GRAVITY, Array, Layout
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective
from reenact.planning.ilqr.targets import USUAL_LEG_M, Targets, rate_of

CLEARANCE_M = 0.005
# The acceleration weight is tuned for a reference with the usual RMS joint acceleration, in rad/s². It scales inversely
# with that acceleration by this power, down to the calmest value.
_USUAL_ACCELERATION, _CALMEST_ACCELERATION, _LIVELINESS_POWER = 8.0, 4.0, 0.7


@dataclass(frozen=True)
class TrackingWeights:
    """Weights of squared errors in SI units, with lengths scaled by the robot's size."""

    links: float = 250.0
    """The links' mean error in the world. The next two weights also apply to the mean over the links."""
    height: float = 0.0
    local: float = 200.0
    """The links' error relative to the base."""
    objects: float = 250.0
    tools: float = 2000.0
    """The pose error of the hands in a hand clip."""
    holds: float = 600.0
    """A palm's distance from its point on the held object."""
    squeeze: float = 2.0
    """The error of the arm's efforts from those that squeeze, as fractions of their limits."""
    soles: float = 70.0
    sole_height: float = 100.0
    slip: float = 16.0
    """The soles' velocity while the reference stands on them."""
    capture_point: float = 45.0
    linear_from_m: float = 0.1
    slip_linear_from_m_s: float = 0.05
    acceleration_linear_from_rad_s: float = 0.8
    """Beyond these errors a cost grows linearly, so that an infeasible target does not outweigh the rest."""
    base_turn: float = 4.0
    base_velocity: float = 0.05
    base_spin: float = 0.03
    joints: float = 0.3
    joint_velocity: float = 0.003
    acceleration: float = 0.08
    targets: float = 0.07
    """Each servo target's offset from the target that it would need with no load."""
    effort: float = 1.5
    range: float = 1000.0
    speed: float = 1.0
    clearance: float = 1000.0
    """These four weigh the excess over a bound."""


FOLLOWING = TrackingWeights()
STAYING_UP = TrackingWeights(links=75.0, height=500.0, soles=20.0, capture_point=15.0, base_turn=30.0)
"""The weights for an interval that the robot cannot follow."""


def tracking_objective(
    targets: Targets,
    scene: CollisionModel,
    layout: Layout,
    mechanism: Mechanism,
    rating: Array,
    weights: TrackingWeights,
) -> Objective:
    """Build the objective. The scene's model has the servos' gains, and `rating` (nu,) is their rated effort."""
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
    seconds = math.sqrt(size * USUAL_LEG_M / GRAVITY)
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
