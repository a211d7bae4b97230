"""What the kernels read of a model and of a problem, and where they keep a trajectory.

The linear model has N of the model's degrees of freedom, and M servos. Its state is x = (δq, δv), with δq in the
tangent space as `mj_differentiatePos` gives it. Its control u holds the servos' position targets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

type Indices = NDArray[np.intp]


class Mechanism(NamedTuple):
    step_seconds: float
    steps: int
    """Of MuJoCo, in one tick."""
    gravity: Array
    pushes: Array
    """(steps, 2) the force on the base at each step of the episode."""
    is_elliptic: bool
    body_parent: Indices
    body_root: Indices
    body_dof: Indices
    """(nbody,) the last degree of freedom that moves each; -1 for a fixed body."""
    geom_body: Indices
    dof_body: Indices
    dof_parent: Indices
    dof_first: Indices
    dof_last: Indices
    """(nv,) the ends of the three rotations of its ball or free joint. Any other is its own first and last."""
    armature: Array
    damping: Array
    stiffness: Array
    dofs: Indices
    """(N,) those of the linear model. It takes the others as locked."""
    slots: Indices
    """(nv,) places in `dofs`; -1 for the others."""
    servos: Indices
    """(M,) the actuators that are planned."""
    servo_slots: Indices
    servo_places: Indices
    """(M,) of their joints, in `dofs` and in qpos."""
    kp: Array
    kd: Array
    effort_limit: Array
    """(M,) each. A servo with no limit has an infinite one."""


class Objective(NamedTuple):
    """What T frames ask for. A weight multiplies a squared error."""

    qpos: Array
    qvel: Array
    """(T, ·) of the reference."""
    targets: Array
    """(T, nu) with which each servo would follow the reference if it had no load."""
    all_kp: Array
    """(nu,)."""
    state_weights: Array
    """(2N,)."""
    state_bounds: Array
    """(2N, 3) the lower and upper bound of a position or a velocity, and the weight of its excess."""
    bound_places: Indices
    """(N,) in qpos, of each bounded position."""
    acceleration_weight: float
    """Of the change of a joint's velocity in each half of a tick, beyond the reference's."""
    acceleration_linear_from: float
    """In rad/s. Beyond it the cost grows linearly, so that one impact does not outweigh a whole horizon."""
    target_weight: float
    effort_weight: float
    effort_bounds: Array
    """(M,) the weight multiplies the squared share by which an effort passes its bound."""
    efforts: Array
    effort_weights: Array
    """(T, M) each: the efforts of arms that squeeze, as shares of their bounds, and the weight of keeping to them."""
    hold_bodies: Indices
    hold_places: Array
    """(K, 2) and (K, 2, 3): pairs of points that should coincide, one on a hand and one on an object."""
    hold_weights: Array
    """(T, K)."""
    point_bodies: Indices
    point_offsets: Array
    """(P, 3) in their bodies. The first point is the base's origin."""
    point_paths: Array
    """(T, P, 3)."""
    point_weights: Array
    """(P, 3) of the error in the world, of its height, and of the error less the base's."""
    linear_from_m: float
    """Of a point's error."""
    slip_weights: Array
    """(T, S) of the velocity over the floor, for the last S points."""
    slip_linear_from: float
    shift: Array
    """(3,) is added to every path. It brings the reference to a robot that has fallen behind."""
    capture_path: Array
    """(T, 3) of the capture point: the centre of mass plus its velocity times `capture_seconds`."""
    capture_seconds: float
    capture_weight: float
    clearance: Array
    """(nbody, nbody) how far apart two bodies should stay, in metres. Minus infinity if they may touch."""
    clearance_weight: float


class Trajectory(NamedTuple):
    """H ticks."""

    qpos: Array
    qvel: Array
    warm_start: Array
    """(H S + 1, ·) before each of MuJoCo's S steps in a tick, and after the last."""
    targets: Array
    """(H, M)."""
    costs: Array
    """(H,)."""


class Quadratic(NamedTuple):
    """The model of a trajectory's H ticks, each from a state x under a control u to a state y. Costs are halved."""

    transition: Array
    """(H, 2N, 2N + M) of y by (x, u)."""
    gradient: Array
    hessian: Array
    """(H, 2N) and (H, 2N, 2N), of the terms that read y alone."""
    joint_gradient: Array
    joint_hessian: Array
    """(H, M, 5) and (H, M, 5, 5), of the terms that read one joint's position and velocity in x and y, and its u."""


class Policy(NamedTuple):
    """u = the trajectory's + feedback x + a share of step."""

    feedback: Array
    """(H, M, 2N)."""
    step: Array
    """(H, M)."""
    promised: Array
    """(H,) by how much each tick's whole step lowers the cost, in the quadratic model."""
    slope: Array
    curvature: Array
    """(H, 2N) and (H, 2N, 2N) of the cost from each tick on, by its state."""
