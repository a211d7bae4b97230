"""Small vectors as tuples, which need no memory. A spatial vector is (angular, linear), as in MuJoCo."""

from reenact.data import Array
from reenact.planning.ilqr.kernels import inlined

type Vector = tuple[float, float, float]
type Spatial = tuple[Vector, Vector]

ZERO = (0.0, 0.0, 0.0)


@inlined
def vector_at(values: Array, first: int) -> Vector:
    return values[first], values[first + 1], values[first + 2]


@inlined
def unit_vector(axis: int) -> Vector:
    return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)


@inlined
def plus(a: Vector, b: Vector, factor: float) -> Vector:
    """a + factor b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def add_to(values: Array, first: int, vector: Vector, factor: float) -> None:
    for axis in range(3):
        values[first + axis] += factor * vector[axis]


@inlined
def spatial_of(values: Array) -> Spatial:
    return vector_at(values, 0), vector_at(values, 3)


@inlined
def add_spatial(values: Array, vector: Spatial, factor: float) -> None:
    add_to(values, 0, vector[0], factor)
    add_to(values, 3, vector[1], factor)


@inlined
def spatial_plus(a: Spatial, b: Spatial, factor: float) -> Spatial:
    return plus(a[0], b[0], factor), plus(a[1], b[1], factor)


@inlined
def spatial_dot(a: Spatial, b: Spatial) -> float:
    return dot(a[0], b[0]) + dot(a[1], b[1])


@inlined
def cross_motion(velocity: Spatial, motion: Spatial) -> Spatial:
    return cross(velocity[0], motion[0]), plus(cross(velocity[0], motion[1]), cross(velocity[1], motion[0]), 1.0)


@inlined
def cross_force(velocity: Spatial, force: Spatial) -> Spatial:
    return plus(cross(velocity[0], force[0]), cross(velocity[1], force[1]), 1.0), cross(velocity[0], force[1])


@inlined
def momentum(inertia: Array, motion: Spatial) -> Spatial:
    """`inertia` is a row of MuJoCo's `cinert`: the rotational part (6), mass times its offset (3), and the mass."""
    (angular, linear), moment, i = motion, vector_at(inertia, 6), inertia
    turning = dot((i[0], i[3], i[4]), angular), dot((i[3], i[1], i[5]), angular), dot((i[4], i[5], i[2]), angular)
    return plus(turning, cross(moment, linear), 1.0), plus(cross(angular, moment), linear, i[9])


@inlined
def at_point(motion: Spatial, offset: Vector) -> Vector:
    """The velocity of the point at this offset from the spatial vector's origin."""
    return plus(motion[1], cross(motion[0], offset), 1.0)
