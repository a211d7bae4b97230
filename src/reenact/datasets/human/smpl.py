"""SMPL, SMPL-H and SMPL-X parameters, played on a nominal adult so that no body model is needed."""

import numpy as np

from reenact.data import Array
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.human.rig import Rig
from reenact.datasets.human.skeleton import Take, take_of_rig
from reenact.errors import InputError
from reenact.geometry.rotations import from_rotation_vector
from reenact.settings import DatasetSettings

# The 22 joints that all three models share, in their order. `*` stands for the left and then the right joint. Each has
# its parent, and its offset in cm (left, up, forward) for a symmetric adult in a T-pose.
_JOINTS = {
    "pelvis": ("", (0, 0, 0)),
    "*hip": ("pelvis", (7, -9, -1)),
    "spine1": ("pelvis", (0, 11, -3)),
    "*knee": ("*hip", (4, -38, -1)),
    "spine2": ("spine1", (0, 13, 0)),
    "*ankle": ("*knee", (-2, -40, -4)),
    "spine3": ("spine2", (0, 5, 3)),
    "*foot": ("*ankle", (3, -5, 12)),
    "neck": ("spine3", (0, 21, -4)),
    "*collar": ("spine3", (8, 12, -3)),
    "head": ("neck", (0, 7, 5)),
    "*shoulder": ("*collar", (9, 3, -1)),
    "*elbow": ("*shoulder", (26, -1, -2)),
    "*wrist": ("*elbow", (25, 1, 0)),
}
# The fingers of SMPL-H and SMPL-X in their order, each with the offsets of its three joints.
_FINGERS = {
    "index": ((9.5, -1, 2), (3, 0, 0.5), (2.5, 0, 0)),
    "middle": ((10, -0.5, -0.5), (3, 0, -0.5), (2.5, 0, -0.5)),
    "pinky": ((8, -1.5, -4.5), (1.5, 0, -1), (1.5, 0, -1)),
    "ring": ((9.5, -1, -2.5), (3, 0, -0.5), (2.5, 0, -0.5)),
    "thumb": ((4, -1.5, 2.5), (1.5, 0, 2.5), (2.5, -0.5, 1.5)),
}
_OF_BODY, _OF_HANDS = 66, 90
"""The number of pose values in a frame for the body, and for both hands."""
# SMPL-X rests with its upper arms lower.
_OF_SMPLX = {"*collar": (5, 8, -1), "*shoulder": (11, 6, -1), "*elbow": (26, -5, -3), "*knee": (5, -37, -1)}
# The models rotate the body about its pelvis, and then add `transl`. The pelvis is at `transl` plus this, in m.
_PELVIS = {"SMPL": (-0.002, -0.223, 0.028), "SMPL-H": (-0.002, -0.223, 0.028), "SMPL-X": (0.003, -0.351, 0.012)}
_MODELS = {66: "SMPL", 72: "SMPL", 156: "SMPL-H", 165: "SMPL-X"}
_ROOT, _BODY, _PATH = ("root_orient", "global_orient"), ("pose_body", "body_pose"), ("trans", "transl")


def is_smpl(arrays: Arrays) -> bool:
    return bool(arrays.first("poses", *_BODY) and not arrays.first("dof", "dof_pos", "joint_pos", "qpos"))


def read_smpl(arrays: Arrays, fps: float, settings: DatasetSettings, notes: list[str]) -> Take:
    if "poses" in arrays:
        turns = _rows(arrays, "poses")
        model, usual_up = _MODELS.get(turns.shape[1]), "z"
    else:
        body = _rows(arrays, arrays.first(*_BODY) or "")
        turns = np.hstack([_rows(arrays, arrays.first(*_ROOT) or _ROOT[0], len(body), 3), body])
        # The names of the `smplx` package, which GVHMR keeps, come with Y up. AMASS's come with Z up.
        model, usual_up = {63: "SMPL-X", 69: "SMPL"}.get(body.shape[1]), "y" if "body_pose" in arrays else "z"
    if not model:
        raise InputError(
            f"{arrays.source} has {turns.shape[1]} pose values a frame. SMPL has 72, SMPL-H 156 and SMPL-X 165, "
            "as rotation vectors. Export it in one of those."
        )
    path = units.metres(_rows(arrays, arrays.first(*_PATH) or _PATH[0], len(turns), 3), settings, notes)
    turns = units.radians(np.hstack([turns[:, :_OF_BODY], _finger_turns(arrays, turns)]), settings, notes)
    if len(turns) < 2 or not (good := (np.abs(np.hstack([turns, path])) < 1e9).all(axis=1)).all():
        fault = " has one frame" if len(turns) < 2 else f", frame {good.argmin()}: a value is NaN or too large"
        raise InputError(f"{arrays.source}{fault}. Export it again.")
    notes.append(f"Read as {model} on a nominal adult: the body's shape and the face are not used.")
    rig = smpl_rig(model, turns, path + _PELVIS[model])
    return take_of_rig(arrays.source, rig, fps, usual_up, settings, notes, is_smpl=True)


def _finger_turns(arrays: Arrays, turns: Array) -> Array:
    """Return the fingers' rotation vectors (T, 90), or (T, 0) if they are absent, all zero or PCA coefficients."""
    keys = [key for key in ("pose_hand", "left_hand_pose", "right_hand_pose") if key in arrays]
    if turns.shape[1] >= _OF_BODY + _OF_HANDS:
        fingers = turns[:, -_OF_HANDS:]
    else:
        fingers = np.hstack([turns[:, :0], *(_rows(arrays, key, len(turns)) for key in keys)])
    return fingers if fingers.shape[1] == _OF_HANDS and fingers.any() else turns[:, :0]


def _rows(arrays: Arrays, key: str, frames: int | None = None, width: int | None = None) -> Array:
    """Return an array as (T, N), flattening one that is stored as (T, N / 3, 3)."""
    if key in arrays and arrays.load(key).ndim == 3 and width is None:
        values = arrays.series(key, frames, None, 3)
        return values.reshape(len(values), -1)
    return arrays.series(key, frames, width)


def smpl_rig(model: str, turns: Array, path: Array) -> Rig:
    """Build the rig from rotation vectors (T, 66), or (T, 156) with the fingers, and the pelvis's path (T, 3)."""
    names: list[str] = []
    parents, offsets = [], []
    for joint, (parent, offset) in _JOINTS.items():
        offset = _OF_SMPLX.get(joint, offset) if model == "SMPL-X" else offset
        for side, sign in (("left_", 1), ("right_", -1))[: 1 + joint.startswith("*")]:
            parents.append(names.index(parent.replace("*", side)) if parent else -1)
            names.append(joint.replace("*", side))
            offsets.append(np.multiply(offset, (sign, 1, 1)) / 100)
    for side, sign in (("left_", 1), ("right_", -1)) * (turns.shape[1] == _OF_BODY + _OF_HANDS):
        for finger, places in _FINGERS.items():
            for number, place in enumerate(places, 1):
                parents.append(len(names) - 1 if number > 1 else names.index(f"{side}wrist"))
                names.append(f"{side}{finger}{number}")
                offsets.append(np.multiply(place, (sign, 1, 1)) / 100)

    def local(joint: int) -> Array:
        place = np.broadcast_to(offsets[joint], path.shape) if joint else path
        return np.hstack([place, from_rotation_vector(turns[:, 3 * joint : 3 * joint + 3])])

    return Rig(names, parents, np.array(offsets), local)
