"""The derivatives of inverse dynamics, τ = M(q) a + c(q, v), in closed form.

The method is that of Singh, Russell and Wensing, "Efficient analytical derivatives of rigid-body dynamics using spatial
vector algebra" (2022), on the quantities that `mj_forward` leaves in the frame of each tree's centre of mass.
"""

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import inlined, inner
from reenact.planning.ilqr.kernels.native import World
from reenact.planning.ilqr.kernels.structure import Mechanism
from reenact.planning.ilqr.kernels.vectors import (
    ZERO,
    Spatial,
    add_spatial,
    add_to,
    cross_force,
    cross_motion,
    momentum,
    spatial_dot,
    spatial_of,
    spatial_plus,
    unit_vector,
    vector_at,
)


@inner
def add_rigid_body_derivatives(mechanism: Mechanism, world: World, out: Array) -> None:
    """Add to `out` (nv, 3, nv) the derivatives of τ with respect to q, v and a."""
    axes, count, bodies = world.cdof, len(world.qvel), len(world.cinert)
    # The velocity and acceleration after each degree of freedom. The last row is the world's.
    velocity, acceleration = np.zeros((count + 1, 6)), np.zeros((count + 1, 6))
    add_to(acceleration[count], 3, vector_at(mechanism.gravity, 0), -1.0)
    # For each axis: its first and second time derivatives due to its parent's motion, and the first plus that due to
    # its own body's motion.
    rates = np.zeros((count, 3, 6))
    for dof in range(count):
        parent, carrier = mechanism.dof_parent[dof], mechanism.dof_parent[mechanism.dof_first[dof]]
        axis, carried = spatial_of(axes[dof]), spatial_of(velocity[carrier])
        rate = cross_motion(carried, axis)
        add_spatial(rates[dof, 0], rate, 1.0)
        add_spatial(rates[dof, 1], cross_motion(spatial_of(acceleration[carrier]), axis), 1.0)
        add_spatial(rates[dof, 1], cross_motion(carried, rate), 1.0)
        add_spatial(velocity[dof], spatial_plus(spatial_of(velocity[parent]), axis, world.qvel[dof]), 1.0)
        add_spatial(acceleration[dof], spatial_plus(spatial_of(acceleration[parent]), axis, world.qacc[dof]), 1.0)
        add_spatial(acceleration[dof], rate, world.qvel[dof])
    for dof in range(count):
        moving = cross_motion(spatial_of(velocity[mechanism.dof_last[dof]]), spatial_of(axes[dof]))
        add_spatial(rates[dof, 2], spatial_plus(moving, spatial_of(rates[dof, 0]), 1.0), 1.0)

    # Of each subtree: its inertia (10), its force (6), and the three angular columns of its Coriolis matrix.
    subtree = np.zeros((bodies, 34))
    for body in range(bodies - 1, 0, -1):
        inertia, own, dof = world.cinert[body], subtree[body], mechanism.body_dof[body]
        moving = spatial_of(velocity[dof])
        own_momentum = momentum(inertia, moving)
        for place in range(10):
            own[place] += inertia[place]
        force = spatial_plus(momentum(inertia, spatial_of(acceleration[dof])), cross_force(moving, own_momentum), 1.0)
        add_spatial(own[10:], force, 1.0)
        for column in range(3):  # The columns of linear motion are zero.
            unit = unit_vector(column), ZERO
            entries = spatial_plus(cross_force(moving, momentum(inertia, unit)), cross_force(unit, own_momentum), 1.0)
            entries = spatial_plus(entries, momentum(inertia, cross_motion(moving, unit)), -1.0)
            add_spatial(own[16 + 6 * column :], entries, 1.0)
        for place in range(34):
            subtree[mechanism.body_parent[body], place] += own[place]

    for dof in range(count):
        own, axis = subtree[mechanism.dof_body[dof]], spatial_of(axes[dof])
        inertial = momentum(own, axis)
        columns = spatial_of(own[16:]), spatial_of(own[22:]), spatial_of(own[28:])
        coriolis = (spatial_dot(columns[0], axis), spatial_dot(columns[1], axis), spatial_dot(columns[2], axis)), ZERO
        by_position = _force(own, spatial_of(rates[dof, 0]), spatial_of(rates[dof, 1]))
        by_position = spatial_plus(by_position, cross_force(axis, spatial_of(own[10:])), 1.0)
        by_velocity = _force(own, axis, spatial_of(rates[dof, 2]))
        above = mechanism.dof_last[dof]
        while above >= 0:
            other, its = spatial_of(axes[above]), rates[above]
            out[dof, 0, above] += spatial_dot(coriolis, spatial_of(its[0])) + spatial_dot(inertial, spatial_of(its[1]))
            out[dof, 1, above] += spatial_dot(coriolis, other) + spatial_dot(inertial, spatial_of(its[2]))
            out[dof, 2, above] += spatial_dot(inertial, other)
            if above < mechanism.dof_first[dof]:
                out[above, 0, dof] += spatial_dot(other, by_position)
                out[above, 1, dof] += spatial_dot(other, by_velocity)
                out[above, 2, dof] += spatial_dot(other, inertial)
            above = mechanism.dof_parent[above]
        out[dof, 0, dof] += mechanism.stiffness[dof]
        out[dof, 1, dof] += mechanism.damping[dof]
        out[dof, 2, dof] += mechanism.armature[dof]


@inlined
def _force(subtree: Array, velocity: Spatial, acceleration: Spatial) -> Spatial:
    """The subtree's Coriolis matrix times `velocity`, plus its inertia times `acceleration`."""
    force = momentum(subtree, acceleration)
    for column in range(3):
        force = spatial_plus(force, spatial_of(subtree[16 + 6 * column :]), velocity[0][column])
    return force
