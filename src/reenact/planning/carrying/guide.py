"""A copy of the reference whose palms are on their grips, with the torques that squeeze. The planner follows it."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.data.skeleton import ARM, SIDES, limb_length
from reenact.errors import InputError
from reenact.geometry.rotations import X, Y, Z, rotate, unit
from reenact.kinematics.costs import ORIGIN, OnPlanes, PlaneTarget, VectorTarget
from reenact.kinematics.ground import Ground
from reenact.kinematics.humanoid import Humanoid, humanoid_of
from reenact.kinematics.skin import skins_of
from reenact.kinematics.whole_body import Obstacles, WholeBodyIk
from reenact.planning.carrying.carries import Carry, carries_of
from reenact.planning.carrying.grips import Arms, Grip, best_grips, hand_forces
from reenact.planning.smoothing import ramp
from reenact.retarget.resample import pose_velocity, velocity
from reenact.robots import Robot, posed
import os

P = lambda k, d: float(os.environ.get(k, d))
# In frames before a carry, and after it: a hand comes from its own path, closes in, and has pressed fully.
_LEAVES, _CLOSES, _TOUCHES, _PRESSES = (round(seconds * CONTROL_HZ) for seconds in (0.9, 0.35, 0.14, 0.04))
_STAND_OFF_M, _PRESS_M, _HALF_PALM_M = 0.04, 0.002, 0.025
_LEAST_SQUEEZE_N, _SPARE = P("LEAST", 8.0), P("SPARE", 1.2)
# Weights of the IK.
_FEET, _PALMS, _FLAT, _TRUNK, _JOINTS, _ARM_JOINTS = 40.0, 14.0, 25.0, P("TRUNK", 4.0), 0.8, 0.2


@dataclass(frozen=True)
class Hold:
    """One palm on one object."""

    link: int
    offset: Array
    """(3,) the palm's middle in that link."""
    object: int
    place: Array
    """(3,) where that should be in the object's frame."""
    share: Array
    """(T,) 1 while it holds."""


@dataclass(frozen=True)
class Guide:
    reference: Reference
    holds: list[Hold]
    torques: Array
    """(T, J) with which the arms carry themselves and squeeze."""
    shares: Array
    """(T, J) 1 for an arm's joint while it holds."""


class Guides:
    """Those of a reference, from the most promising on. It has none if no hands move an object."""

    def __init__(self, robot: Robot, model: mujoco.MjModel, reference: Reference, count: int) -> None:
        self._model, self._reference, self._options = model, reference, list[tuple[Carry, list[Grip]]]()
        skins = skins_of(model, list(reference.objects)) if reference.whole_body and not reference.is_hand_clip else {}
        if not skins or not (humanoid := _with_arms(robot)):
            return
        assert reference.root_pose is not None
        self._humanoid, self._pads = humanoid, [humanoid.pads[f"{side}_hand"] for side in SIDES]
        shoulders = [humanoid.markers[f"{side}_shoulder"] for side in SIDES]
        places = humanoid.paths([*self._pads, *shoulders], reference.joint_pos, reference.root_pose)
        beyond = float(np.linalg.norm(self._pads[0].place - humanoid.points["left_wrist"]))
        self._arms = Arms(places[:2], places[2:], limb_length(humanoid.points, ARM) + beyond, self._pads[0].radius)
        for name, skin in skins.items():
            for carry in carries_of(model, name, skin, reference.objects[name], places[:2], Ground(model)):
                self._options.append((carry, best_grips(carry, self._arms, count)))

    def __bool__(self) -> bool:
        return bool(self._options)

    def guide(self, number: int) -> Guide:
        reference, humanoid = self._reference, self._humanoid
        assert reference.root_pose is not None
        vectors, planes, holds, frames = list[VectorTarget](), list[PlaneTarget](), [], np.arange(reference.frames)
        forces = np.zeros((2, reference.frames, 3))
        for carry, grips in self._options:
            grip, path, away = grips[number], carry.path, np.maximum(carry.first - frames, frames - carry.last)
            near, closed, pressed = (ramp(away, *each) for each in ((_LEAVES, _CLOSES), (_CLOSES, _TOUCHES), (_TOUCHES + 2, _PRESSES)))
            least = _LEAST_SQUEEZE_N * (grip.squeeze > 0)
            squeeze = (least + _SPARE * grip.squeeze) * unit(grip.places[1] - grip.places[0]) * np.array([[1], [-1]])
            exerted = rotate(path[:, None, 3:], hand_forces(carry, grip.places, slice(None))[0] + squeeze)
            forces += exerted.swapaxes(0, 1) * pressed[:, None]
            for side, pad in enumerate(self._pads):
                place, normal = grip.places[side] + (pad.radius - _PRESS_M) * grip.normals[side], rotate(path[:, 3:], grip.normals[side])
                target = path[:, :3] + rotate(path[:, 3:], place) + _STAND_OFF_M * (1 - closed)[:, None] * normal
                target += (1 - near)[:, None] * (self._arms.palms[side] - target)
                vectors.append(VectorTarget(pad, ORIGIN, target, _PALMS * ramp(away, _LEAVES + 5, _LEAVES)[:, None]))
                along = _HALF_PALM_M * unit(humanoid.points[f"{SIDES[side]}_wrist"] - humanoid.points[f"{SIDES[side]}_elbow"])
                planes += [PlaneTarget(pad._replace(place=pad.place + end), target, normal, _FLAT * closed) for end in (along, -along)]
                holds.append(Hold(pad.body, humanoid.in_link(pad), carry.skin.body, place, ramp(away, _TOUCHES + 4, _TOUCHES)))
        joint_pos, root_pose = self._solved(vectors, planes)
        moved = replace(
            reference, joint_pos=joint_pos, joint_vel=velocity(joint_pos), root_pose=root_pose, root_vel=pose_velocity(root_pose)
        )
        is_arm = np.any([self._is_of_arm(side) for side in SIDES], axis=0)
        shares = np.outer(np.max([hold.share for hold in holds], axis=0), is_arm)
        return Guide(moved, holds, self._torques(moved, forces, shares.any(axis=1)) * (shares > 0), shares)

    def _is_of_arm(self, side: str) -> Array:
        robot, between = self._humanoid.robot, self._humanoid.joints_between("chest", f"{side}_hand")
        return np.array([robot.model.joint(name).id in between for name in robot.joint_names])

    def _solved(self, vectors: list[VectorTarget], planes: list[PlaneTarget]) -> tuple[Array, Array]:
        reference, humanoid = self._reference, self._humanoid
        assert reference.root_pose is not None
        kept = [(humanoid.markers[f"{side}_{end}"], _FEET) for side in SIDES for end in ("toe", "heel")]
        kept += [(marker._replace(place=marker.place + 0.05 * Y), weight / 2) for marker, weight in kept[::2]]
        kept += [(humanoid.markers[f"{side}_{joint}"], _TRUNK) for side in SIDES for joint in ("hip", "shoulder")]
        paths = humanoid.paths([marker for marker, _ in kept], reference.joint_pos, reference.root_pose)
        vectors = vectors + [VectorTarget(marker, ORIGIN, path, weight) for (marker, weight), path in zip(kept, paths, strict=True)]
        solver = WholeBodyIk(humanoid, vectors, [OnPlanes(planes)], Obstacles(self._model, reference.objects, {}))
        weights = np.where(np.any([self._is_of_arm(side) for side in SIDES], axis=0), _ARM_JOINTS, _JOINTS)
        return solver.improve(reference.joint_pos, reference.root_pose, weights)

    def _torques(self, reference: Reference, forces: Array, is_held: Array) -> Array:
        """`forces` (2, T, 3) are those that the palms exert."""
        robot = self._humanoid.robot
        model, layout, data = robot.model, robot.layout, posed(robot.model)
        assert layout.root and reference.root_pose is not None
        torques = np.zeros_like(reference.joint_pos)
        for frame in np.flatnonzero(is_held):
            data.qpos[layout.root.pose], data.qpos[layout.qpos_index] = reference.root_pose[frame], reference.joint_pos[frame]
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_rne(model, data, 0, load := np.zeros(model.nv))
            for pad, force in zip(self._pads, forces[:, frame], strict=True):
                place = data.xpos[pad.body] + rotate(data.xquat[pad.body], self._humanoid.in_link(pad))
                mujoco.mj_applyFT(model, data, force, np.zeros(3), place, pad.body, load)
            torques[frame] = load[layout.qvel_index]
        return torques


def _with_arms(robot: Robot) -> Humanoid | None:
    try:
        return humanoid if (humanoid := humanoid_of(robot)).has_arms else None
    except InputError:
        return None
