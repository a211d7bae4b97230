"""Telling a robot's links from the other bodies that a motion lists beside them, such as a suitcase."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from reenact.data import Array

_BODY_PARTS = {
    *("pelvis", "base", "trunk", "torso", "waist", "chest", "neck", "head", "imu"),
    *("hip", "thigh", "knee", "shank", "ankle", "foot", "toe"),
    *("shoulder", "elbow", "wrist", "hand", "palm", "finger", "thumb", "pinky"),
}
_QUALIFIERS = {"left", "right", "l", "r", "link"}
# A link stays as far from its parent as the model says. The margin is for rounding and for resampling.
_RIGID_M = 0.002
_MOVING_M = 0.02
_COMPARED_FRAMES = 200


def bodies_beside_robot(
    names: Sequence[str], positions: Array, played: Iterable[Array], notes: list[str]
) -> dict[str, int]:
    """Return the column in `positions` (T, B, 3) of each body that is neither a link nor a `played` object.

    A link is named like a body part, or keeps its distance from another link while both move. If no name identifies a
    link, the first two bodies are links: the base and its child, since some exporters move the base alone. Without
    `names`, the bodies at rest are skipped.
    """
    rows = np.linspace(0, len(positions) - 1, min(len(positions), _COMPARED_FRAMES)).astype(int)
    paths = np.nan_to_num(positions[rows].astype(np.float64), posinf=0, neginf=0).clip(-1e9, 1e9).swapaxes(0, 1)
    moves = np.ptp(paths, axis=1).max(axis=1) > _MOVING_M
    named = [index for index, name in enumerate(names) if _is_body_part(name)]
    first = int(not paths[0].any())  # MuJoCo lists the world first.
    links = list(named or range(first, min(first + 2, len(paths))))
    rest = [index for index in range(len(paths)) if index not in links and (not names or names[index] != "world")]
    for poses in played:
        rest = [index for index in rest if not np.allclose(paths[index], poses[rows, :3], atol=_RIGID_M)]
    for link in links:  # The list grows as links are found.
        spread = np.ptp(np.linalg.norm(paths[rest] - paths[link], axis=2), axis=1)
        attached = {index for index, each in zip(rest, spread, strict=True) if each < _RIGID_M}
        if names and not moves[link]:  # Two bodies at rest keep their distance whether or not they are joined.
            attached = {index for index in attached if moves[index]}
        links += sorted(attached)
        rest = [index for index in rest if index not in attached]
    if names and (inferred := [names[index] for index in links if index not in named]):
        notes.append(f"These bodies keep their distance from a link, and are taken for links: {', '.join(inferred)}.")
    return {names[index] if names else f"body {index}": index for index in rest if names or moves[index]}


def _is_body_part(name: str) -> bool:
    """Return True for `pelvis`, `left_rubber_hand` and `Shank_Left`, but not for `door_handle` or `lamp_base`."""
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))
    return bool(words & _BODY_PARTS) and (words <= _BODY_PARTS or bool(words & _QUALIFIERS))
