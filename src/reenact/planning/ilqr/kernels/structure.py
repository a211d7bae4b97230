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
    """The number of MuJoCo steps in one tick."""
    gravity: Array
    pushes: Array
    """(steps, 2) the force on the base at each step of the episode."""
    is_elliptic: bool
    body_parent: Indices
    body_root: Indices
    body_dof: Indices
    """(nbody,) the last degree of freedom that moves each body; -1 for a fixed body."""
    geom_body: Indices
    dof_body: Indices
    dof_parent: Indices
    dof_first: Indices
    dof_last: Indices
    """(nv,) the first and last rotational dof of a ball or free joint. Any other dof is its own first and last."""
    armature: Array
    damping: Array
    stiffness: Array
    dofs: Indices
    """(N,) the degrees of freedom of the linear model, which treats the others as locked."""
    slots: Indices
    """(nv,) indices into `dofs`; -1 for the locked ones."""
    servos: Indices
    """(M,) the actuators that are planned."""
    servo_slots: Indices
    servo_places: Indices
    """(M,) the indices of the servos' joints, in `dofs` and in qpos."""
    kp: Array
    kd: Array
    effort_limit: Array
    """(M,) each. A servo with no limit has an infinite one."""


class Objective(NamedTuple):
    """The targets and weights of T frames. A weight multiplies a squared error."""

    qpos: Array
    qvel: Array
    """(T, nq) and (T, nv): the reference."""
    targets: Array
    """(T, nu) the targets with which the servos would follow the reference without load."""
    all_kp: Array
    """(nu,)."""
    state_weights: Array
    """(2N,)."""
    state_bounds: Array
    """(2N, 3) the lower and upper bound of a position or a velocity, and the weight of its excess."""
    bound_places: Indices
    """(N,) the qpos index of each bounded position."""
    acceleration_weight: float
    """Weighs the change of a joint's velocity in each half of a tick, beyond the reference's."""
    acceleration_linear_from: float
    """In rad/s. Beyond it the cost grows linearly, so that one impact does not outweigh a whole horizon."""
    target_weight: float
    effort_weight: float
    effort_bounds: Array
    """(M,). `effort_weight` multiplies the squared fraction by which an effort exceeds its bound."""
    efforts: Array
    effort_weights: Array
    """(T, M) each: the target efforts of squeezing arms, as fractions of their bounds, and their weights."""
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
    """(P, 3) the weights of a point's error in the world, in height, and relative to the base."""
    linear_from_m: float
    """The point error beyond which the cost grows linearly."""
    slip_weights: Array
    """(T, S) the weights of the horizontal velocities of the last S points."""
    slip_linear_from: float
    shift: Array
    """(3,) an offset added to every path, which brings the reference to a robot that has fallen behind."""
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
    """(H, 2N, 2N + M) the derivative of y with respect to (x, u)."""
    gradient: Array
    hessian: Array
    """(H, 2N) and (H, 2N, 2N), of the terms that read y alone."""
    joint_gradient: Array
    joint_hessian: Array
    """(H, M, 5) and (H, M, 5, 5), of the terms that read one joint's position and velocity in x and y, and its u."""


class Policy(NamedTuple):
    """u = the nominal targets + `feedback` x + a fraction of `step`."""

    feedback: Array
    """(H, M, 2N)."""
    step: Array
    """(H, M)."""
    promised: Array
    """(H,) the cost reduction that the quadratic model predicts for each tick's full step."""
    slope: Array
    curvature: Array
    """(H, 2N) and (H, 2N, 2N): the derivatives of each tick's cost-to-go with respect to its state."""
