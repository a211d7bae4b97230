"""Putting a scene's object where a recorded gripper first closes."""

from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import about_z, multiply, rotate
from reenact.robots import EndEffector, Robot, with_followers
from reenact.scenes import SceneConfig, collision_scene

# A gripper closes when it has lost this share of the most that any moves in the episode, and this of its travel.
_CLOSES_BY, _LEAST_TRAVEL = 0.25, 0.05
# It has stopped when it closes by less than this in so many frames.
_STILL, _STILL_FRAMES = 0.01, 8
_ABOVE_M = 0.03


class _Grasp(NamedTuple):
    frame: int
    arm: str
    centre: Array
    """Between the fingertips."""
    across: Array
    """From one of them to the other."""


def with_object_at_grasp(
    config: SceneConfig, name: str, robot: Robot, reference: Reference
) -> tuple[SceneConfig, list[str]]:
    """It keeps its height, and a box turns a face to each finger. Also gives notes."""
    if not (loose := [key for key, item in config.objects.items() if item.mass is not None]):
        raise InputError(
            f"--place {name}: the scene has no object with a mass. Add one to a scene's file, for --scene."
        )
    if name not in loose:
        raise UnknownNameError("object with a mass", name, loose, where="--place")
    if name in reference.objects:
        raise InputError(f"--place {name}: episode {reference.episode} says where it is. Leave out --place.")
    if not any(arm.gripper for arm in robot.arms.values()):
        raise InputError(
            f"--place {name}: {robot.name} has no gripper. Give the object a position in the scene's file."
        )
    if not (grasps := sorted(_grasps(robot, reference), key=lambda grasp: grasp.frame)):
        raise InputError(f"--place {name}: no gripper closes in episode {reference.episode}. Leave out --place.")

    item, model = config.objects[name], collision_scene(robot, config)
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    geom = model.geom(name).id
    box, axes = model.geom_aabb[geom], data.geom_xmat[geom].reshape(3, 3)
    top = float(data.geom_xpos[geom, 2] + axes[2] @ box[:3] + np.abs(axes[2]) @ box[3:])
    grasp = next((each for each in grasps if each.centre[2] < top + _ABOVE_M), grasps[0])
    turn = about_z(_turn_to_fit(grasp.across, axes, box[3:]) if item.shape == "box" else 0.0)
    x, y = (grasp.centre - rotate(turn, data.body(name).xipos - item.position))[:2].round(4).tolist()
    attitude = tuple(multiply(turn, np.array(item.quaternion)).round(6).tolist())
    placed = replace(item, position=(x, y, item.position[2]), quaternion=attitude)

    whose = "the gripper" if len(robot.arms) == 1 else f"the {grasp.arm} gripper"
    notes = [f"Placed {name} at x {x:.3f}, y {y:.3f}, where {whose} closes at {grasp.frame / CONTROL_HZ:.2f} s."]
    if grasp is not grasps[0]:
        notes.append(f"The closing at {grasps[0].frame / CONTROL_HZ:.2f} s is too far above it, and is passed over.")
    if (gap := grasp.centre[2] - top) >= _ABOVE_M:
        notes.append(f"Warning: the gripper closes {100 * gap:.0f} cm above {name}. Give it a higher support.")
    return replace(config, objects=config.objects | {name: placed}), notes


def _turn_to_fit(across: Array, axes: Array, half: Array) -> float:
    """The least turn about Z that lays the box's narrower level axis along `across`."""
    level = np.argsort(np.abs(axes[2]))[:2]
    narrow = axes[:, min(level, key=lambda axis: half[axis])]
    turn = np.arctan2(across[1], across[0]) - np.arctan2(narrow[1], narrow[0])
    return float((turn + np.pi / 2) % np.pi - np.pi / 2)


def _grasps(robot: Robot, reference: Reference) -> Iterator[_Grasp]:
    positions = dict(zip(reference.joint_names, reference.joint_pos.T, strict=True))
    openings = {name: arm.opening(positions) for name, arm in robot.arms.items() if arm.gripper}
    enough = max(_LEAST_TRAVEL, *(_CLOSES_BY * float(np.ptp(opening)) for opening in openings.values()))
    for name, opening in openings.items():
        for frame in _closings(opening, enough):
            yield _Grasp(frame, name, *_between_fingers(robot, robot.arms[name], reference, frame))


def _closings(opening: Array, enough: float) -> Iterator[int]:
    """The frames at which it comes to rest, having closed by `enough`."""
    widest = 0.0
    for frame, now in enumerate(opening):
        widest = max(widest, now)
        if now < widest - enough and now - opening[frame:][:_STILL_FRAMES].min() < _STILL:
            yield frame
            widest = now


def _between_fingers(robot: Robot, arm: EndEffector, reference: Reference, frame: int) -> tuple[Array, Array]:
    """Each fingertip is the point of its finger that is at the tool centre point when the gripper is shut."""
    model, data = robot.model, mujoco.MjData(robot.model)
    joints = with_followers(dict.fromkeys(arm.gripper, 0.0), robot.couplings)
    moved = [int(model.joint(name).bodyid[0]) for name in joints]
    ends = [body for body in moved if body not in model.body_weldid[model.body_parentid[moved]]]
    link = model.body(arm.link).id

    def posed(opening: float | None) -> tuple[Array, Array]:
        data.qpos[robot.layout.qpos_index] = reference.joint_pos[frame]
        if robot.layout.root and reference.root_pose is not None:
            data.qpos[robot.layout.root.pose] = reference.root_pose[frame]
        driven = (
            {}
            if opening is None
            else {key: float(each) for key, each in arm.finger_positions(np.array(opening)).items()}
        )
        for joint, position in with_followers(driven, robot.couplings).items():
            data.joint(joint).qpos = position
        mujoco.mj_kinematics(model, data)
        return data.xpos.copy(), data.xmat.reshape(-1, 3, 3).copy()

    origins, axes = posed(0.0)
    tool = origins[link] + axes[link] @ arm.link_from_tool[:3]
    # A single jaw closes against the tool's own link.
    fingers = (
        sorted(ends, key=lambda body: float(np.linalg.norm(data.xipos[body] - tool)))[:2]
        if len(ends) > 1
        else [*ends, link]
    )
    local = np.einsum("fij,fi->fj", axes[fingers], tool - origins[fingers])
    held, wide = (
        places[fingers] + np.einsum("fij,fj->fi", turns[fingers], local) for places, turns in (posed(None), posed(0.5))
    )
    return (held.mean(axis=0) if len(ends) == 1 else tool), wide[1] - wide[0]
