"""One humanoid's motion on another, by way of its skeleton."""

from dataclasses import replace

import numpy as np

from reenact.data import Episode, Reference
from reenact.data.skeleton import SIDES
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.humanoid import humanoid_of
from reenact.retarget.body.own_motion import retarget_with_objects
from reenact.retarget.body.reference import follow_skeleton
from reenact.retarget.body.setting import setting_of
from reenact.retarget.names import other_humanoid
from reenact.retarget.resample import velocity
from reenact.retarget.stage import Stage
from reenact.robots import Robot, load_robot
from reenact.settings import RetargetSettings

_LIMBS = [
    ("pelvis", "chest"),
    ("chest", "head"),
    *((trunk, f"{side}_{end}") for side in SIDES for trunk, end in (("pelvis", "foot"), ("chest", "hand"))),
]


def retarget_humanoid(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None) -> Reference:
    source = load_robot(str(other_humanoid(episode, robot)))
    own = retarget_with_objects(replace(episode, duration=None), source, settings, scene)
    assert own.root_pose is not None
    note = f"The motion is {source.name}'s. {robot.name} follows its limbs, as the same angles would give another pose."
    played, skeleton = (
        replace(episode, notes=(*own.notes, note)),
        humanoid_of(source).skeleton(own.joint_pos, own.root_pose),
    )
    stage, infers = Stage(robot, replace(episode, scene=own.scene), scene), settings.supports == "infer"
    setting = setting_of(skeleton, own.objects, humanoid_of(robot), stage, infers=infers, may_move=False)
    reference = follow_skeleton(played, setting, robot)
    return reference if own.whole_body else _standing(reference, robot, source, own.driven)


def _standing(reference: Reference, robot: Robot, source: Robot, driven: tuple[str, ...]) -> Reference:
    """Return the reference standing in place, with only the limbs that the episode drives moving."""

    def joints(of: Robot, limb: tuple[str, str]) -> set[str]:
        humanoid = humanoid_of(of)
        between = humanoid.joints_between(*limb) if humanoid.parts.keys() >= set(limb) else ()
        return {of.model.joint(joint).name for joint in between}

    moving = {name for limb in _LIMBS if joints(source, limb) & set(driven) for name in joints(robot, limb)}
    joint_pos = np.where(np.isin(robot.joint_names, list(moving)), reference.joint_pos, robot.home)
    return replace(
        reference,
        joint_pos=joint_pos,
        joint_vel=velocity(joint_pos),
        driven=tuple(name for name in robot.joint_names if name in moving),
        root_pose=np.tile(standing_pose(Kinematics(robot), joint_pos[0]), (reference.frames, 1)),
        root_vel=np.zeros((reference.frames, 6)),
        whole_body=False,
    )
