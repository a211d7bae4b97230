"""What every export of a hand clip holds beside the robot's state: the hands, the object and their contacts."""

from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.data.parts import OBJECT
from reenact.trace import Trace
from reenact.trace.bodies import touching

POSE_NAMES = ("x", "y", "z", "qw", "qx", "qy", "qz")


class Table(NamedTuple):
    values: NDArray[Any]
    """(T, N)."""
    names: tuple[str, ...]
    """The names of the columns."""


def handling_of(trace: Trace, qpos: Array, model: mujoco.MjModel | None = None) -> dict[str, Table]:
    """Return the hand and object tables for `qpos` (T, nq). They are empty unless the run played a hand clip."""
    header, layout = trace.header, trace.header.layout
    if not header.wrists:
        return {}
    model, tables = model or header.physics_model(trace.asset_folders), {}
    wrists = [model.body(link).id for link in header.wrists.values()]
    is_object = model.body_rootid == (model.body(OBJECT).id if OBJECT in layout.objects else -1)
    poses, touches = _poses_and_touches(model, qpos, wrists, is_object)
    for side, wrist, pose in zip(header.wrists, wrists, poses.swapaxes(0, 1), strict=True):
        fingers = {
            name: at
            for name, at in zip(layout.joint_names, layout.joint_qpos, strict=True)
            if _is_beyond(model, name, wrist)
        }
        tables[f"{side}_wrist_pose"] = Table(pose, POSE_NAMES)
        tables[f"{side}_finger_pos"] = Table(qpos[:, list(fingers.values())], tuple(fingers))
    if OBJECT in layout.objects:
        joints = {name: joint.qpos for name, joint in layout.object_joints.items() if joint.object == OBJECT}
        links = np.flatnonzero((model.body_rootid == model.body_rootid[wrists[0]]) & (model.body_geomnum > 0))
        tables["object_pose"] = Table(qpos[:, layout.objects[OBJECT].pose], POSE_NAMES)
        tables["object_joint_pos"] = Table(qpos[:, list(joints.values())], tuple(joints))
        tables["object_contact"] = Table(touches[:, links], tuple(model.body(link).name for link in links))
    return {key: table for key, table in tables.items() if table.names}


def with_names(tables: dict[str, Table]) -> dict[str, Any]:
    """Return each table's values under its key, and its column names under KEY_names."""
    named: dict[str, Any] = {key: table.values for key, table in tables.items()}
    return named | {f"{key}_names": list(table.names) for key, table in tables.items()}


def _is_beyond(model: mujoco.MjModel, joint: str, wrist: int) -> bool:
    body = model.body_parentid[model.joint(joint).bodyid[0]]
    while body > wrist:
        body = model.body_parentid[body]
    return bool(body == wrist)


def _poses_and_touches(
    model: mujoco.MjModel, qpos: Array, bodies: list[int], is_object: NDArray[np.bool_]
) -> tuple[Array, NDArray[np.bool_]]:
    """Return the poses (T, len(bodies), 7), and which bodies (T, nbody) touch any part of the object."""
    data = mujoco.MjData(model)
    data.warning.number[:] = 1  # MuJoCo prints a warning only while its count is 0.
    poses, touches = np.empty((len(qpos), len(bodies), 7)), np.zeros((len(qpos), model.nbody), bool)
    for row, data.qpos in enumerate(qpos):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        poses[row] = np.hstack([data.xpos[bodies], data.xquat[bodies]])
        pairs = model.geom_bodyid[data.contact.geom[touching(data)]]
        touches[row, pairs[is_object[pairs[:, ::-1]]]] = True
    return poses, touches
