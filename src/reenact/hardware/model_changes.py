"""Whether a robot's files still describe the robot that a trace rehearsed."""

from collections.abc import Iterator

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from reenact.data import Command
from reenact.robots import Robot
from reenact.scenes import SceneConfig, build_scene
from reenact.trace import Trace

_OF_LINKS = (
    "body_parentid",
    "body_pos",
    "body_quat",
    "body_mass",
    "body_ipos",
    "body_inertia",
    "body_geomnum",
    "body_jntnum",
)
_OF_JOINTS = ("type", "pos", "axis", "limited", "range", "qpos0", "damping", "frictionloss", "stiffness")
_OF_SHAPES = ("geom_type", "geom_size", "geom_pos", "geom_quat", "geom_aabb", "geom_contype", "geom_conaffinity")


def model_changes(robot: Robot, trace: Trace) -> Iterator[str]:
    """Yield a description of each part that differs. The robot must have the joints of the trace.

    The compiled models are compared, so a change is found in whichever file it was made: an include, a macro or a mesh.
    """
    header = trace.header
    now = build_scene(robot, SceneConfig(), header.controller.actuation).physics_model()
    then = header.scene.physics_model(trace.asset_folders)
    for body in range(1, now.nbody):  # A scene has the robot's bodies first.
        if body >= then.nbody or not _is_same_link(now, then, body):
            yield f"the link {now.body(body).name}"
    for name in robot.joint_names:
        if not all(_is_close(getattr(now.joint(name), key), getattr(then.joint(name), key)) for key in _OF_JOINTS):
            yield f"the joint {name}"
        if not _is_close(now.actuator(name).forcerange, then.actuator(name).forcerange):
            yield f"the effort limit of {name}"
    if header.ratings_digest not in (None, robot.ratings_digest):
        yield "the limits of position or speed"
    first = next((answer.action for answer in trace.commands()), None)
    if header.controller.name == "pd" and isinstance(first, Command):
        for joint in np.flatnonzero(robot.gains.any(axis=0)):
            if not _is_close(robot.gains[:, joint], (first.kp[joint], first.kd[joint])):
                yield f"the gains of {robot.joint_names[joint]}"


def _is_same_link(now: mujoco.MjModel, then: mujoco.MjModel, body: int) -> bool:
    same = all(_is_close(getattr(now, key)[body], getattr(then, key)[body]) for key in _OF_LINKS)
    if not same or now.body(body).name != then.body(body).name:
        return False
    own, stored = (np.flatnonzero(model.geom_bodyid == body) for model in (now, then))
    return all(_is_close(getattr(now, key)[own], getattr(then, key)[stored]) for key in _OF_SHAPES)


def _is_close(a: ArrayLike, b: ArrayLike) -> bool:
    return bool(np.allclose(a, b, rtol=1e-7, atol=1e-9))
