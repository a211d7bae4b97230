"""OMOMO's clips as InterMimic stores them: one tensor with a person's joints and an object's pose in each row."""

import numpy as np

from reenact.data import Array
from reenact.datasets.arrays import Arrays

WIDTH, _FPS = 591, 30
_JOINTS, _OBJECT = slice(162, 318), 318
_HAND = [f"{finger}{number}" for finger in ("Index", "Middle", "Pinky", "Ring", "Thumb") for number in (1, 2, 3)]
_NAMES = (
    "Pelvis",
    *(f"{side}_{joint}" for side in "LR" for joint in ("Hip", "Knee", "Ankle", "Toe")),
    *("Torso", "Spine", "Chest", "Neck", "Head"),
    *(f"{side}_{joint}" for side in "LR" for joint in ("Thorax", "Shoulder", "Elbow", "Wrist", *_HAND)),
)


def omomo_arrays(source: str, rows: Array) -> Arrays:
    """Return the rows under the keys of a file of joint positions."""
    content = {
        "joint_positions": rows[:, _JOINTS].reshape(len(rows), -1, 3),
        "joint_names": np.array(_NAMES),
        "object_pos": rows[:, _OBJECT : _OBJECT + 3],
        "object_rot": rows[:, _OBJECT + 3 : _OBJECT + 7],
        "fps": np.array(_FPS),
    }
    return Arrays(source, content, content.__getitem__)
