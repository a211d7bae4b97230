"""A robot's own motion in its scene: where its objects rest."""

from dataclasses import replace

import numpy as np

from reenact.data import Episode, Reference
from reenact.errors import InputError
from reenact.kinematics.humanoid import humanoid_of
from reenact.retarget.body.setting import handled_objects
from reenact.retarget.joints import retarget_joints
from reenact.retarget.stage import Stage
from reenact.robots import Robot
from reenact.settings import RetargetSettings


def retarget_with_objects(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None) -> Reference:
    """Retarget by joint name, and rest each still object on the floor, on the scene or on an added stand."""
    made, infers = retarget_joints(episode, robot, settings, scene), settings.supports == "infer"
    if not (made.whole_body and made.objects and made.scene and made.scene.brings):
        return made
    assert made.root_pose is not None
    try:
        skeleton = humanoid_of(robot).skeleton(made.joint_pos, made.root_pose)
    except InputError:  # Without a body map, there are no hands to tell whether an object is held.
        return made
    stage = Stage(robot, episode, scene)
    handled = handled_objects(skeleton, made.objects, np.zeros(made.frames), stage, (1.0, 1.0), infers=infers)
    objects = made.objects | {name: each.placed.path for name, each in handled.items()}
    moves = {name: np.abs(path - made.objects[name]).max() for name, path in objects.items()}
    notes = [
        f"Moved {name} by up to {100 * each:.1f} cm in height, so that it rests."
        for name, each in moves.items()
        if each > 0.005
    ]
    return replace(made, objects=objects, scene=stage.choice, notes=(*made.notes, *notes, *stage.notes))
