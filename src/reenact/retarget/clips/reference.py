"""A clip as a reference, with the scene that it needs."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode, Reference, SceneChoice
from reenact.errors import InputError, WrongControllerError
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.retarget.clips.motion import ClipMotion, motion_of
from reenact.retarget.clips.settle import settled
from reenact.retarget.clips.standing import into_envelope, reach_along
from reenact.retarget.resample import played_frames, pose_velocity, velocity
from reenact.retarget.tools.residuals import summarised
from reenact.retarget.tools.surroundings import Surroundings
from reenact.robots import FloatingHand, HandedRobot, Robot
from reenact.robots.g1 import ENVELOPES, is_g1
from reenact.scenes import choose_scene
from reenact.settings import RetargetSettings

_KEYPOINT = {"shape": "sphere", "size": [0.005], "mass": 0.001, "collides": False, "rgba": [0.1, 0.9, 0.2, 1]}
# Metres. The size and place of the table in config/scenes/clip_table.yaml and table_can.yaml.
_HALF_THICKNESS, _TABLE_X = 0.02, 0.52
_LIFTED = 0.05


def retarget_clip(episode: Episode, robot: Robot, settings: RetargetSettings, named_scene: str | None) -> Reference:
    if not isinstance(robot, FloatingHand | HandedRobot):
        raise InputError(f"{episode.source} is a hand clip, which needs fingers. Pass --hands dex3, inspire or wuji.")
    if isinstance(robot, HandedRobot) and not is_g1(robot.joint_names):
        raise WrongControllerError(
            f"A hand clip is played by a G1, and {robot.name} is none.",
            "Pass --controller kinematic.",
            "Use `reenact audit`.",
        )
    hand = robot if isinstance(robot, FloatingHand) else FloatingHand(robot)
    assert episode.hand
    notes, report, rigid_object = list(episode.notes), dict[str, Any](), episode.hand.object
    motion, dropping = motion_of(episode, hand, notes, report).take(played_frames(episode)), 0
    if rigid_object and not settings.no_settle:
        motion, dropping = settled(motion, rigid_object["mesh"], settings.table_z, settings.settle_sec, notes)

    if robot is hand:
        root_pose, joint_pos, driven = motion.wrist, motion.fingers, hand.joint_names
        x, y = (motion.wrist if motion.object is None else motion.object)[0, :2].tolist()
        scene, table, paths, ik = "clip_hand", (x, y, settings.table_z), _keypoint_paths(motion), None
    else:
        envelope = ENVELOPES[settings.envelope or "decoupled"]
        pelvis = standing_pose(Kinematics(robot), robot.home)
        motion, raised = into_envelope(motion.take(slice(dropping, None)), pelvis, envelope, notes, report)
        root_pose, joint_pos = (np.tile(each, (len(motion.wrist), 1)) for each in (pelvis, robot.home))
        joint_pos[:, robot.index(hand.joint_names)] = motion.fingers
        scene, table = _standing_scene(motion), (_TABLE_X, 0.0, settings.table_z + raised)
        arm, ik = reach_along(robot, joint_pos, motion.wrist, pelvis, envelope, settings, notes, report)
        driven, paths = (*arm, *hand.joint_names), {}

    objects: dict[str, Any] = dict.fromkeys(paths, _KEYPOINT)
    if scene != "floor":
        objects["table"] = {"position": [*table[:2], table[2] - _HALF_THICKNESS]}
    if motion.object is not None:
        objects["object"], paths["object"] = rigid_object, motion.object
    choice = SceneChoice(scene, objects)
    if ik:
        chosen = choose_scene(robot, named_scene, choice, None, episode.index)
        own, on_table = Surroundings(robot, chosen, root_pose[0]).contacts(joint_pos)
        ik, ik_notes = summarised(replace(ik, self_collisions=own, table_contacts=on_table), ["right"])
        notes += ik_notes
    return Reference(
        episode=episode.index,
        joint_names=robot.joint_names,
        joint_pos=joint_pos,
        joint_vel=velocity(joint_pos),
        driven=driven,
        root_pose=root_pose,
        root_vel=pose_velocity(root_pose),
        whole_body=robot is hand,
        objects=paths,
        ik=ik,
        scene=choice,
        report=report,
        notes=tuple(notes),
    )


def _standing_scene(motion: ClipMotion) -> str:
    """Lifting is the task only if the clip does it."""
    if motion.object is None:
        return "floor"
    return "table_can" if motion.object[:, 2].max() - motion.object[0, 2] >= _LIFTED else "clip_table"


def _keypoint_paths(motion: ClipMotion) -> dict[str, Array]:
    if motion.keypoints is None:
        return {}
    unturned = np.tile([1.0, 0, 0, 0], (len(motion.keypoints), 1))
    return {f"keypoint_{n}": np.hstack([path, unturned]) for n, path in enumerate(motion.keypoints.swapaxes(0, 1))}
