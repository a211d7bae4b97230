"""Guides for the planner: copies of the reference with the palms on the objects, and the torques that squeeze."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from reenact.data import Array, Reference
from reenact.data.skeleton import ARM, SIDES, limb_length
from reenact.errors import InputError
from reenact.geometry.rotations import Y, rotate
from reenact.kinematics.costs import ORIGIN, OnPlanes, VectorTarget
from reenact.kinematics.ground import Ground
from reenact.kinematics.humanoid import Humanoid, humanoid_of
from reenact.kinematics.skin import skins_of
from reenact.kinematics.tree import Flags
from reenact.kinematics.whole_body import Obstacles, WholeBodyIk
from reenact.planning.carrying.carries import carries_of
from reenact.planning.carrying.grips import Arms, best_grips
from reenact.planning.carrying.palms import Hold, Palms
from reenact.retarget.resample import pose_velocity, velocity
from reenact.robots import Robot, posed

_TOUCHING_COST = 3.0
"""The guide that only touches the object near the recorded hands is tried before any grip that costs more than this."""
# IK weights: two per metre, and two per radian.
_FEET, _TRUNK, _JOINTS, _ARM_JOINTS = 40.0, 4.0, 0.8, 0.3


@dataclass(frozen=True)
class Guide:
    reference: Reference
    holds: list[Hold]
    torques: Array
    """(T, J) the torques that hold the arms against gravity and squeeze the object."""
    shares: Array
    """(T, J) 1 for the arms' joints during a hold, and otherwise 0."""


def guides_for(robot: Robot, model: mujoco.MjModel, reference: Reference, count: int) -> Iterator[Guide]:
    """Yield up to `count` guides, the most promising first. Yield none unless a whole-body motion carries an object."""
    skins = skins_of(model, list(reference.objects)) if reference.whole_body and not reference.is_hand_clip else {}
    if not skins or not (humanoid := _with_arms(robot)):
        return
    assert reference.root_pose is not None
    pads = [humanoid.pads[f"{side}_hand"] for side in SIDES]
    shoulders = [humanoid.markers[f"{side}_shoulder"] for side in SIDES]
    places = humanoid.paths([*pads, *shoulders], reference.joint_pos, reference.root_pose)
    reach = limb_length(humanoid.points, ARM) + float(np.linalg.norm(pads[0].place - humanoid.points["left_wrist"]))
    arms, ground = Arms(places[:2], places[2:], reach, pads[0].radius), Ground(model)
    carries = [
        each
        for name in skins
        for each in carries_of(model, name, skins[name], reference.objects[name], arms.palms, ground)
    ]
    if not carries:
        return
    grips = [best_grips(carry, arms, count - 1) for carry in carries]
    costs = np.max([[grip.cost for grip in each] for each in grips], axis=0)
    distinct = [(cost, number) for number, cost in enumerate(costs) if np.isfinite(cost)]
    for _, number in sorted([*distinct, (_TOUCHING_COST, -1)]):
        palms = Palms(humanoid, arms.palms)
        for carry, own in zip(carries, grips, strict=True):
            palms.touch(carry) if number < 0 else palms.grip(carry, own[number])
        yield _guide(humanoid, model, reference, palms)


def _guide(humanoid: Humanoid, model: mujoco.MjModel, reference: Reference, palms: Palms) -> Guide:
    assert reference.root_pose is not None
    robot, given = humanoid.robot, (reference.joint_pos, reference.root_pose)
    of_arms = {joint for side in SIDES for joint in humanoid.joints_between("chest", f"{side}_hand")}
    is_arm = np.array([robot.model.joint(name).id in of_arms for name in robot.joint_names])
    kept = [(humanoid.markers[f"{side}_{end}"], _FEET) for side in SIDES for end in ("toe", "heel")]
    left = rotate(humanoid.facing, Y)
    kept += [(toe._replace(place=toe.place + 0.05 * left), weight / 2) for toe, weight in kept[::2]]
    kept += [(humanoid.markers[f"{side}_{joint}"], _TRUNK) for side in SIDES for joint in ("hip", "shoulder")]
    paths = humanoid.paths([marker for marker, _ in kept], *given)
    vectors = [VectorTarget(marker, ORIGIN, path, weight) for (marker, weight), path in zip(kept, paths, strict=True)]
    solver = WholeBodyIk(
        humanoid, vectors + palms.vectors, [OnPlanes(palms.planes)], Obstacles(model, reference.objects, {})
    )
    joint_pos, root_pose = solver.improve(*given, np.where(is_arm, _ARM_JOINTS, _JOINTS))
    moved = replace(
        reference,
        joint_pos=joint_pos,
        joint_vel=velocity(joint_pos),
        root_pose=root_pose,
        root_vel=pose_velocity(root_pose),
    )
    held = np.max([np.zeros(reference.frames), *(hold.share for hold in palms.holds)], axis=0)
    return Guide(moved, palms.holds, _torques(humanoid, moved, palms.forces, held > 0) * is_arm, np.outer(held, is_arm))


def _torques(humanoid: Humanoid, reference: Reference, forces: Array, is_held: Flags) -> Array:
    """Return the joint torques (T, J) that compensate gravity and make the palms exert `forces` (2, T, 3)."""
    model, layout, torques = humanoid.robot.model, humanoid.robot.layout, np.zeros_like(reference.joint_pos)
    assert layout.root and reference.root_pose is not None
    data, pads = posed(model), [humanoid.pads[f"{side}_hand"] for side in SIDES]
    for frame in np.flatnonzero(is_held):
        data.qpos[layout.root.pose], data.qpos[layout.qpos_index] = (
            reference.root_pose[frame],
            reference.joint_pos[frame],
        )
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_rne(model, data, 0, load := np.zeros(model.nv))
        for pad, force in zip(pads, forces[:, frame], strict=True):
            place = data.xpos[pad.body] + rotate(data.xquat[pad.body], humanoid.in_link(pad))
            mujoco.mj_applyFT(model, data, force, np.zeros(3), place, pad.body, load)
        torques[frame] = load[layout.qvel_index]
    return torques


def _with_arms(robot: Robot) -> Humanoid | None:
    try:
        return humanoid if (humanoid := humanoid_of(robot)).has_arms else None
    except InputError:
        return None
