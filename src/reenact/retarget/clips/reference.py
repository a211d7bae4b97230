"""A clip as a reference, with the scene that it needs."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode, Reference, SceneChoice
from reenact.retarget.clips.carrier import HALF_THICKNESS_M, Carrier, Placed
from reenact.retarget.clips.clip import Clip, clip_of
from reenact.retarget.clips.motion import ClipMotion
from reenact.retarget.resample import pose_velocity, velocity
from reenact.robots import FloatingHand, Robot, ServoedHands
from reenact.robots.floating_hands import servo_joints, servo_path
from reenact.scenes.config import FIRM_CONTACT, TaskRule
from reenact.settings import RetargetSettings

_KEYPOINT = {"shape": "sphere", "size": [0.005], "mass": 0.001, "collides": False, "rgba": [0.1, 0.9, 0.2, 1]}
_TASK = TaskRule(object="object")


def retarget_clip(episode: Episode, robot: Robot, settings: RetargetSettings, named_scene: str | None) -> Reference:
    clip = clip_of(episode, robot, settings)
    if not (isinstance(robot, FloatingHand | ServoedHands) and robot.is_kinematic):
        clip = without_drop(clip)
    return reference_of(clip, robot, settings, named_scene)


def without_drop(clip: Clip) -> Clip:
    return replace(clip, motion=clip.motion.take(slice(clip.dropping, None)), dropping=0)


def reference_of(clip: Clip, robot: Robot, settings: RetargetSettings, named_scene: str | None) -> Reference:
    if isinstance(robot, FloatingHand | ServoedHands):
        return floating_reference(clip, robot)
    carrier = Carrier(clip, robot, settings)
    return carried_reference(carrier, carrier.at(carrier.best_move()[0]), robot, named_scene)


def carried_reference(carrier: Carrier, placed: Placed, robot: Robot, named_scene: str | None) -> Reference:
    made = _with_hands(placed.clip, robot, placed.joint_pos, placed.table)
    made = replace(made, driven=(*carrier.joint_names, *made.driven))
    if carrier.root_pose is not None:
        root_pose = np.tile(carrier.root_pose, (made.frames, 1))
        made = replace(made, root_pose=root_pose, root_vel=pose_velocity(root_pose))
    return carrier.checked(made, placed.clip.motion, named_scene)


def floating_reference(clip: Clip, robot: FloatingHand | ServoedHands) -> Reference:
    motion, joint_pos = clip.motion, np.tile(robot.home, (clip.motion.frames, 1))
    wrists = {side: hand.wrist for side, hand in motion.hands.items()}
    if isinstance(robot, ServoedHands):
        for side, wrist in wrists.items():
            joint_pos[:, robot.index(servo_joints(side))] = servo_path(side, wrist)
    x, y = (next(iter(wrists.values())) if motion.object is None else motion.object)[0, :2].tolist()
    table = {"position": [x, y, clip.table_z - HALF_THICKNESS_M]}
    made = _with_hands(clip, robot, joint_pos, table, _keypoint_paths(motion) if robot.is_kinematic else {})
    if isinstance(robot, ServoedHands):
        return replace(made, driven=robot.joint_names)
    (wrist,) = wrists.values()
    return replace(made, root_pose=wrist, root_vel=pose_velocity(wrist), whole_body=True)


def scene_name(robot: Robot) -> str:
    return (
        "clip_hand"
        if isinstance(robot, FloatingHand | ServoedHands)
        else "clip_table"
        if robot.floating
        else "clip_bench"
    )


def _with_hands(
    clip: Clip,
    robot: Robot,
    joint_pos: Array,
    table: dict[str, Any] | None,
    markers: dict[str, Array] | None = None,
) -> Reference:
    """Return the reference with the clip's fingers and object. `joint_pos` (T, J) holds all other joints."""
    motion, paths, driven = clip.motion, dict(markers or {}), list[str]()
    lead = np.zeros_like(joint_pos) if any(hand.squeeze is not None for hand in motion.hands.values()) else None
    for side, hand in motion.hands.items():
        prefix = robot.prefixes[side] if isinstance(robot, ServoedHands) else ""
        joints = robot.index(names := [prefix + name for name in clip.hands[side].robot.joint_names])
        joint_pos[:, joints] = hand.fingers
        driven += names
        if lead is not None and hand.squeeze is not None:
            lead[:, joints] = hand.squeeze / np.maximum(robot.gains[0, joints], 1e-9)
    scene, objects = scene_name(robot), dict[str, Any].fromkeys(paths, _KEYPOINT)
    if motion.object is not None and clip.object:
        objects["object"], paths["object"] = FIRM_CONTACT | clip.object, motion.object
    if robot.floating and not isinstance(robot, FloatingHand) and motion.object is None:
        scene = "floor"
    elif table:
        objects["table"] = table
    is_kinematic = isinstance(robot, FloatingHand | ServoedHands) and robot.is_kinematic
    return Reference(
        episode=clip.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos,
        joint_vel=velocity(joint_pos),
        driven=tuple(driven),
        lead=lead,
        objects=paths,
        object_joints=motion.object_joints,
        scene=SceneChoice(scene, objects, lifts="object" if _is_lifted(motion) and not is_kinematic else None),
        data_findings=clip.findings or None,
        report=clip.report,
        notes=clip.notes,
    )


def _is_lifted(motion: ClipMotion) -> bool:
    """Return whether the clip lifts the object as the task requires, with a centimetre to spare."""
    if motion.object is None:
        return False
    return bool((motion.object[:, 2] - motion.object[0, 2] >= _TASK.lift_m + 0.01).sum() > _TASK.seconds * CONTROL_HZ)


def _keypoint_paths(motion: ClipMotion) -> dict[str, Array]:
    """Return each keypoint's poses (T, 7) by name. A second hand's keypoints are numbered from 21."""
    points = [
        path for hand in motion.hands.values() if hand.keypoints is not None for path in hand.keypoints.swapaxes(0, 1)
    ]
    unturned = np.tile([1.0, 0, 0, 0], (motion.frames, 1))
    return {f"keypoint_{n}": np.hstack([path, unturned]) for n, path in enumerate(points)}
