"""A subset of a robot's joints, as the arrays that the compiled kinematics reads.

Everything is measured in the zero pose: these joints at zero, the others at home, and a floating base at the origin. In
that pose, each node's frame has its origin at the joint's anchor, and the world's axes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import Z
from reenact.kinematics.forward import Kinematics
from reenact.robots import Coupling, Robot
from reenact.robots.couplings import tie_of

type Indices = NDArray[np.int64]
type Flags = NDArray[np.bool_]
WORLD = -1
"""The node of every body that no joint moves."""
BASE = 6
"""The number of nodes and unknowns of a floating base: three translations, then three rotations, in world axes."""
_STILL = 0.01


class Tree(NamedTuple):
    """N nodes, parents first, that are moved by D unknowns. Each node is what one hinge or slide moves.

    A configuration `q` is the pose (7,) of a floating base, if any, and then the independent joints.
    """

    base: int
    """`BASE` for a floating base, or 0."""
    parents: Indices
    slides: Flags
    columns: Indices
    ratios: Array
    """(N,) each. A node moves by its ratio times the unknown in its column."""
    axes: Array
    anchors: Array
    """(N, 3) and (N + 1, 3). The last anchor is the world's origin."""
    lower: Array
    upper: Array
    """(D,) in radians or metres."""
    nodes: Indices
    """(nbody,) the node that each body is fixed to."""


class Marker(NamedTuple):
    """A point that is fixed to a link."""

    body: int
    place: Array
    """(3,) in the zero pose."""
    radius: float = 0.0
    """The radius of a sphere around the point, such as a sole's rounding."""

    @property
    def underside(self) -> "Marker":
        return Marker(self.body, self.place - self.radius * Z)


class Tool(NamedTuple):
    """A frame that is fixed to a link."""

    body: int
    pose: Array
    """(7,) in the zero pose."""


def tree_of(
    robot: Robot,
    joints: Sequence[str],
    root_pose: Array | None = None,
    *,
    free_base: bool = False,
    couplings: Mapping[str, Coupling] | None = None,
) -> tuple[Tree, Array]:
    """Return the tree of `joints`, given parents first, and the body poses (nbody, 7) in its zero pose.

    Without `free_base`, a floating base is held at `root_pose`. A follower's limits narrow its leader's.
    """
    model, base, places = robot.model, BASE * free_base, robot.index(joints)
    rules = [tie_of(name, couplings or {}) for name in joints]
    leaders = [name for name, rule in zip(joints, rules, strict=True) if rule.leader == name]
    columns = np.array([*range(base), *(base + leaders.index(rule.leader) for rule in rules)])
    ratios, offsets = np.array([(rule.ratio, rule.offset) for rule in rules]).T
    lower, upper = np.full(base + len(leaders), -np.inf), np.full(base + len(leaders), np.inf)
    # A link of a closed loop may hardly move, and then rests against its stop.
    is_still = np.abs(ratios) < _STILL
    ends = np.where(is_still, [[-np.inf], [np.inf]], (robot.limits[places].T - offsets) / np.where(is_still, 1, ratios))
    np.maximum.at(lower, columns[base:], ends.min(axis=0))
    np.minimum.at(upper, columns[base:], ends.max(axis=0))

    kinematics, joint_pos = Kinematics(robot), robot.home.copy()
    joint_pos[places] = offsets
    kinematics.update(joint_pos, root_pose)
    data, ids = kinematics.data, [model.joint(name).id for name in joints]
    nodes, parents = attach_bodies(model, ids, base)
    tree = Tree(
        base=base,
        parents=parents,
        slides=np.r_[np.arange(base) < 3, robot.slides[places]],
        columns=columns,
        ratios=np.r_[np.ones(base), ratios],
        axes=np.vstack([np.tile(np.eye(3), (2, 1))[:base], data.xaxis[ids]]),
        anchors=np.vstack([np.zeros((base, 3)), data.xanchor[ids], np.zeros(3)]),
        lower=lower,
        upper=upper,
        nodes=nodes,
    )
    return tree, np.hstack([data.xpos, data.xquat])


def attach_bodies(model: mujoco.MjModel, joints: list[int], base: int = 0) -> tuple[Indices, Indices]:
    """Return each body's node (nbody,) and each node's parent (N,), for these joint ids of `model`."""
    nodes, parents = np.full(model.nbody, WORLD), np.arange(base + len(joints)) - 1
    for body in range(1, model.nbody):
        nodes[body] = nodes[model.body_parentid[body]]
        for joint in range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body]):
            if joint in joints:
                node = base + joints.index(joint)
                parents[node], nodes[body] = nodes[body], node
            elif model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_FREE):
                nodes[body] = base - 1
    return nodes, parents
