"""The derivatives of MuJoCo's constraint forces, with each contact's point and normal held fixed on its bodies.

An active row gives the force f = -D (J a + b J v + k i r), where r is its violation and i its impedance.
"""

import math

import mujoco
import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import inlined, inner
from reenact.planning.ilqr.kernels.native import World, array_at, contacts_of
from reenact.planning.ilqr.kernels.structure import Mechanism
from reenact.planning.ilqr.kernels.vectors import (
    ZERO,
    Vector,
    add_to,
    at_point,
    cross,
    dot,
    plus,
    spatial_of,
    vector_at,
)

_DRY_FRICTION = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF), int(mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_FIRST_OF_CONTACTS = int(mujoco.mjtConstraint.mjCNSTR_CONTACT_FRICTIONLESS)
_MOST_ROWS = 10
"""The most constraint rows that one contact can have."""


@inner
def add_constraint_derivatives(mechanism: Mechanism, world: World, out: Array) -> None:
    """Add to `out` (nv, 3, nv) the derivatives of -Jᵀf with respect to q, v and a."""
    arena, count = world.arena[0], len(world.qvel)
    kinds = array_at(arena.efc_type, arena.nefc, np.int32)
    jacobian = array_at(arena.efc_J, (arena.nefc, count), np.float64)
    laws, wanted = (
        array_at(arena.efc_KBIP, (arena.nefc, 4), np.float64),
        array_at(arena.efc_aref, arena.nefc, np.float64),
    )
    weights, forces = array_at(arena.efc_D, arena.nefc, np.float64), array_at(arena.efc_force, arena.nefc, np.float64)
    touched, by_position = np.empty(count, np.intp), np.empty(count)
    for row in range(arena.nefc):
        # A joint that sticks in its dry friction would seem to need no control, so that friction is left out.
        if kinds[row] < _FIRST_OF_CONTACTS and kinds[row] not in _DRY_FRICTION and forces[row] != 0:
            for dof in range(count):
                by_position[dof] = laws[row, 0] * laws[row, 2] * jacobian[row, dof]
                touched[dof] = dof
            _add_row(out, jacobian[row], weights[row], laws[row, 1], by_position, touched)

    levers, turning, moments = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3))
    of_rows, misses = np.empty((_MOST_ROWS, count)), np.empty(_MOST_ROWS)
    for contact in contacts_of(world):
        first = contact.efc_address
        if first < 0:
            continue
        is_pyramid = contact.dim > 1 and not mechanism.is_elliptic
        rows, normal, force = 2 * (contact.dim - 1) if is_pyramid else contact.dim, vector_at(contact.frame, 0), ZERO
        for row in range(rows):
            force = plus(force, _direction(contact, row, is_pyramid), forces[first + row])
        levers[:], turning[:] = 0.0, 0.0
        for side in range(2):
            body, sign = mechanism.geom_body[contact.geom[side]], 2.0 * side - 1.0
            offset = plus(vector_at(contact.pos, 0), vector_at(world.subtree_com[mechanism.body_root[body]], 0), -1.0)
            _add_point(mechanism, world, body, offset, sign, laws[first, 1], force, levers, turning, moments)
        used = 0
        for dof in range(count):
            if levers[dof, 0] != 0 or levers[dof, 1] != 0 or levers[dof, 2] != 0:
                touched[used], used = dof, used + 1
        for row in range(rows):
            direction, stiffness = _direction(contact, row, is_pyramid), laws[first + row, 0] * laws[first + row, 2]
            for dof in touched[:used]:
                of_rows[row, dof] = stiffness * dot(normal, vector_at(levers[dof], 0))
                of_rows[row, dof] += dot(direction, vector_at(turning[dof], 0))
        if mechanism.is_elliptic and forces[first] > 0:
            for row in range(rows):
                misses[row] = -wanted[first + row]
                for dof in touched[:used]:
                    misses[row] += jacobian[first + row, dof] * world.qacc[dof]
            if _add_sliding(
                out, contact, misses, jacobian[first:], weights[first], laws[first, 1], of_rows, touched[:used]
            ):
                continue
        for row in range(first, first + rows):
            if forces[row] != 0 or (mechanism.is_elliptic and forces[first] > 0):
                _add_row(out, jacobian[row], weights[row], laws[row, 1], of_rows[row - first], touched[:used])

    for dof in range(count):  # A force's lever arms change as the robot moves.
        above = mechanism.dof_last[dof]
        while above >= 0:
            change = dot(vector_at(world.cdof[above], 0), vector_at(moments[dof], 0))
            out[dof, 0, above] -= change
            if above < mechanism.dof_first[dof]:
                out[above, 0, dof] -= change
            above = mechanism.dof_parent[above]


@inner
def _add_sliding(
    out: Array,
    contact: np.record,
    misses: Array,
    jacobian: Array,
    weight: float,
    damping: float,
    by_position: Array,
    dofs: np.ndarray,
) -> bool:
    """Add the derivatives of a contact whose force is on its elliptic cone. Return False if it is not on the cone.

    `misses` has each row's J a - aref. With N = μ miss₀, and T the length of the other misses times their friction, the
    cost is ½ D (N - μ T)² / μ²(1 + μ²). Its Hessian is a sum of squares: one across the cone, and one for each
    direction in which the slip may turn.
    """
    rows, mu, scaled = contact.dim, contact.mu, np.zeros(contact.dim)
    normal, tangent = mu * misses[0], 0.0
    for row in range(1, rows):
        scaled[row] = contact.friction[row - 1] * misses[row]
        tangent += scaled[row] ** 2
    tangent = math.sqrt(tangent)
    if mu * normal + tangent <= 0 or normal >= mu * tangent:
        return False
    weight /= mu**2 * (1 + mu**2)
    mixed = np.empty((2, jacobian.shape[1]))
    for square in range(rows):
        mixed[:] = 0.0
        for row in range(rows):
            if row == 0:
                share = mu * (square == 0)
            else:
                slip = scaled[row] / tangent
                share = contact.friction[row - 1] * (
                    (row == square) - slip * scaled[square] / tangent if square else -mu * slip
                )
            for dof in dofs:
                mixed[0, dof] += share * jacobian[row, dof]
                mixed[1, dof] += share * by_position[row, dof]
        _add_row(out, mixed[0], weight * (mu * (mu - normal / tangent) if square else 1.0), damping, mixed[1], dofs)
    return True


@inlined
def _direction(contact: np.record, row: int, is_pyramid: bool) -> Vector:
    """Return the world direction of the force of a contact's row, ignoring torsional and rolling torques."""
    if not is_pyramid:
        return vector_at(contact.frame, 3 * row) if row < 3 else ZERO
    normal, tangent = vector_at(contact.frame, 0), row // 2
    if tangent > 1:
        return normal
    return plus(normal, vector_at(contact.frame, 3 + 3 * tangent), (1 - 2 * (row % 2)) * contact.friction[tangent])


@inlined
def _add_row(out: Array, jacobian: Array, weight: float, damping: float, by_position: Array, dofs: np.ndarray) -> None:
    for dof in dofs:
        factor = weight * jacobian[dof]
        if factor != 0:
            for other in dofs:
                out[dof, 0, other] += factor * by_position[other]
                out[dof, 1, other] += factor * damping * jacobian[other]
                out[dof, 2, other] += factor * jacobian[other]


@inlined
def _add_point(
    mechanism: Mechanism,
    world: World,
    body: int,
    offset: Vector,
    sign: float,
    damping: float,
    force: Vector,
    levers: Array,
    turning: Array,
    moments: Array,
) -> None:
    """Accumulate, for a point on a body and each degree of freedom: J, the derivative of J (a + b v), and J × force."""
    spin, dof = ZERO, mechanism.body_dof[body]
    while dof >= 0:
        spin = plus(spin, vector_at(world.cdof[dof], 0), world.qacc[dof] + damping * world.qvel[dof])
        dof = mechanism.dof_parent[dof]
    below, dof = ZERO, mechanism.body_dof[body]
    while dof >= 0:
        if dof == mechanism.dof_last[dof]:
            for each in range(mechanism.dof_first[dof], dof + 1):
                rate = world.qacc[each] + damping * world.qvel[each]
                below = plus(below, at_point(spatial_of(world.cdof[each]), offset), rate)
                spin = plus(spin, vector_at(world.cdof[each], 0), -rate)
        axis = spatial_of(world.cdof[dof])
        lever = at_point(axis, offset)
        add_to(levers[dof], 0, lever, sign)
        add_to(turning[dof], 0, plus(cross(axis[0], below), cross(spin, lever), 1.0), sign)
        add_to(moments[dof], 0, cross(lever, force), sign)
        dof = mechanism.dof_parent[dof]
