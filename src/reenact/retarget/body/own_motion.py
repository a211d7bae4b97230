"""A robot's own motion in its scene: what it starts on, and where its objects rest."""

from dataclasses import replace

import numpy as np

from reenact.data import Array, Episode, Reference
from reenact.errors import InputError
from reenact.geometry.rotations import Z
from reenact.kinematics.extremities import feet_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.humanoid import humanoid_of
from reenact.retarget.body.setting import Stage, handled_objects
from reenact.robots import Robot


def starting_height(episode: Episode, robot: Robot, scene: str | None, joint_pos: Array, root_pose: Array) -> float:
    """Of the lowest surface that is under a foot in the first frame."""
    feet = Kinematics(robot).poses(feet_of(robot), joint_pos[:1], root_pose[:1])[0, :, :3]
    return (
        float(Stage(robot, episode, scene).ground.under(feet + 0.05 * Z)[0].min(initial=np.inf)) if len(feet) else 0.0
    )


def with_objects_at_rest(
    made: Reference, episode: Episode, robot: Robot, scene: str | None, *, infers: bool
) -> Reference:
    """An object that lies still lies on the floor, on the scene or on a stand that is added for it."""
    assert made.root_pose is not None
    try:
        skeleton = humanoid_of(robot).skeleton(made.joint_pos, made.root_pose)
    except InputError:  # It has no body map, and so no hands that would tell whether an object is held.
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
