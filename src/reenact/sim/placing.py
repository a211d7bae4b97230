"""Putting a scene's object where a recorded gripper closes to lift it."""

import dataclasses

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import about_z, multiply, rotate
from reenact.kinematics.grasps import closings_of, likeliest_first
from reenact.robots import Robot
from reenact.scenes import SceneConfig, collision_scene

_ABOVE_M = 0.03


def with_object_at_grasp(
    config: SceneConfig, name: str, robot: Robot, reference: Reference
) -> tuple[SceneConfig, list[str]]:
    """Return the scene with object `name` moved to where the gripper closes, and notes that say so.

    The object keeps its height. A box is rotated so that a face meets each finger.
    """
    if not (loose := [key for key, item in config.objects.items() if item.mass is not None]):
        raise InputError(
            f"--place {name}: the scene has no object with a mass. Add one to a scene's file, for --scene."
        )
    if name not in loose:
        raise UnknownNameError("object with a mass", name, loose, where="--place")
    if name in reference.objects:
        raise InputError(f"--place {name}: episode {reference.episode} records this object's pose. Leave out --place.")
    if not any(arm.gripper for arm in robot.arms.values()):
        raise InputError(
            f"--place {name}: {robot.name} has no gripper. Give the object a position in the scene's file."
        )
    if not (grasps := closings_of(robot, _as_it_moves(robot, reference))):
        raise InputError(f"--place {name}: no gripper closes in episode {reference.episode}. Leave out --place.")

    item, model = config.objects[name], collision_scene(robot, config)
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    geom = model.geom(name).id
    box, axes = model.geom_aabb[geom], data.geom_xmat[geom].reshape(3, 3)
    top = float(data.geom_xpos[geom, 2] + axes[2] @ box[:3] + np.abs(axes[2]) @ box[3:])
    grasp = likeliest_first([each for each in grasps if each.centre[2] < top + _ABOVE_M] or grasps)[0]
    turn = about_z(_turn_to_fit(grasp.across, axes, box[3:]) if item.shape == "box" else 0.0)
    x, y = (grasp.centre - rotate(turn, data.body(name).xipos - item.position))[:2].round(4).tolist()
    attitude = tuple(multiply(turn, np.array(item.quaternion)).round(6).tolist())
    placed = replace(item, position=(x, y, item.position[2]), quaternion=attitude)

    whose = "the gripper" if len(robot.arms) == 1 else f"the {grasp.arm} gripper"
    when = f"at {grasp.frame / CONTROL_HZ:.2f} s of episode {reference.episode}"
    notes = [f"Placed {name} at x {x:.3f}, y {y:.3f}, where {whose} closes {when}."]
    if grasp is not grasps[0]:
        why = "is too far above it" if grasps[0].centre[2] >= top + _ABOVE_M > grasp.centre[2] else "lifts nothing"
        notes.append(f"The closing at {grasps[0].frame / CONTROL_HZ:.2f} s {why}, and is skipped.")
    if (gap := grasp.centre[2] - top) >= _ABOVE_M:
        notes.append(f"Warning: the gripper closes {100 * gap:.0f} cm above {name}. Give it a higher support.")
    return replace(config, objects=config.objects | {name: placed}), notes


def _as_it_moves(robot: Robot, reference: Reference) -> Reference:
    """Return the reference with measured joint positions if the servos are fitted, since the arm then follows those."""
    if not robot.config.servos.joints:
        return reference
    joint_pos, measured = (
        reference.joint_pos.copy(),
        {name: each for name, each in reference.measured.items() if name not in robot.fingers},
    )
    for place, series in zip(robot.index(measured), measured.values(), strict=True):
        joint_pos[:, place] = series
    return dataclasses.replace(reference, joint_pos=joint_pos)


def _turn_to_fit(across: Array, axes: Array, half: Array) -> float:
    """Return the least rotation about Z, in radians, that aligns the box's narrower horizontal axis with `across`."""
    level = np.argsort(np.abs(axes[2]))[:2]
    narrow = axes[:, min(level, key=lambda axis: half[axis])]
    turn = np.arctan2(across[1], across[0]) - np.arctan2(narrow[1], narrow[0])
    return float((turn + np.pi / 2) % np.pi - np.pi / 2)
