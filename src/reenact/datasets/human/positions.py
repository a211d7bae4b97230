"""A person's motion as plain joint positions. The parts' rotations are found from the positions alone."""

import re
from collections.abc import Sequence

import numpy as np

from reenact.data import Array, Skeleton
from reenact.data.skeleton import ARM, LEG, POINTS, SIDES, limb_length, middle
from reenact.datasets.human.anatomy import check_anatomy
from reenact.datasets.human.axes import bend_axis
from reenact.datasets.human.bones import FINGERS, SkeletonFile, words_of
from reenact.datasets.human.posture import Body
from reenact.datasets.human.rest_pose import USUAL_TOE_PITCH
from reenact.datasets.human.skeleton import Take, metres_per_unit
from reenact.datasets.human.up import find_up
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import Y, Z, conjugate, from_up_and_left, from_z_to, rotate, unit
from reenact.settings import DatasetSettings

# A name without its side, in the order of preference: one rig's `Foot` is the ankle, and another's is the toe.
_NAMES = {
    "hip": ("upleg", "upperleg", "thigh", "hip"),
    "knee": ("knee", "lowerleg", "shin", "calf", "leg"),
    "ankle": ("ankle", "foot"),
    "toe": ("toebase", "toe", "ball", "footindex", "bigtoe", "foot"),
    "shoulder": ("upperarm", "arm", "shoulder"),
    "elbow": ("elbow", "forearm", "lowerarm"),
    "wrist": ("wrist", "hand"),
}
_STRAIGHT = 0.2
"""The sine of the bend below which a limb's bend axis cannot be measured."""
_STILL_LEGS_S, _TIP = 0.2, 0.8


def take_of_positions(
    source: str,
    positions: Array,
    names: Sequence[str],
    given: SkeletonFile,
    fps: float,
    settings: DatasetSettings,
    notes: list[str],
) -> Take:
    """Build a take from the `positions` (T, N, 3) of the N joints in `names`."""
    if len(names) != positions.shape[1]:
        raise InputError(
            f"{source} has {positions.shape[1]} joints, and {len(names) or 'none'} are named. List them all, in their "
            "order, as `joints: [Hips, Spine, …]` in a YAML file, and pass it as --skeleton."
        )
    columns = _columns(source, names, given)
    fingers = {side: _finger_columns(names, side) for side in SIDES}
    used = [*columns.values(), *(column for each in fingers.values() for chain in each for column in chain)]
    if len(positions) < 2 or not (good := (np.abs(positions[:, used]) < 1e9).all(axis=(1, 2))).all():
        fault = " has one frame" if len(positions) < 2 else f", frame {good.argmin()}: a position is NaN or too large"
        raise InputError(f"{source}{fault}. Export it again.")
    points = {name: positions[:, column] for name, column in columns.items()}
    check_anatomy(source, points)
    scale = metres_per_unit(limb_length(points, LEG), given, settings, notes)
    up = find_up(source, Body(points, fps, USUAL_TOE_PITCH, np.zeros((1, 3))), "z", given.up, notes)
    listed = ", ".join(f"{joint} {names[columns[f'left_{joint}']]}" for joint in _NAMES)
    notes.append(f"Joints of the left side: {listed} (--skeleton to change).")
    z_up = conjugate(from_z_to(up))
    points = {name: rotate(z_up, scale * path) for name, path in points.items()}
    hands = {
        side: rotate(z_up, scale * _keypoints(positions, columns[f"{side}_wrist"], chains))
        for side, chains in fingers.items()
        if chains
    }
    return Take(Skeleton(points, _rotations(points, hands, fps), hands), z_up, scale)


def _unsided(name: str, side: str) -> str | None:
    """Return the name without this side, or None: `LeftUpLeg` and `L_Up_Leg` give upleg."""
    words = words_of(name)
    return "".join(word for word in words if word not in (side, side[0])) if {side, side[0]} & set(words) else None


def _columns(source: str, names: Sequence[str], given: SkeletonFile) -> dict[str, int]:
    columns: dict[str, int] = {}
    for place, side in enumerate(SIDES):
        plain = [_unsided(name, side) for name in names]
        for joint, usual in _NAMES.items():
            if pair := getattr(given, joint):
                if pair[place] not in names:
                    raise UnknownNameError("joint", pair[place], names, where=source, remedy="Correct --skeleton.")
                found = [names.index(pair[place])]
            else:
                found = [plain.index(name) for name in usual if name in plain]
            if not (found := [column for column in found if column not in columns.values()]):
                raise InputError(
                    f"{source}: cannot tell which joint is the {side} {joint}. Name it in the file of --skeleton, "
                    f"as `{joint}: [LEFT, RIGHT]`."
                )
            columns[f"{side}_{joint}"] = found[0]
    return {name: columns[name] for name in POINTS}


def _finger_columns(names: Sequence[str], side: str) -> list[list[int]]:
    """Return the columns of each finger's three or four joints, thumb first; none if a finger has fewer."""
    own = [(column, name) for column, name in enumerate(names) if _unsided(name, side)]
    chains = [[column for column, name in own if re.search(each, name, re.IGNORECASE)] for each in FINGERS.values()]
    return [chain[-4:] for chain in chains] if min(map(len, chains)) >= 3 else []


def _keypoints(positions: Array, wrist: int, chains: list[list[int]]) -> Array:
    """Return keypoints (T, 21, 3). A missing fingertip is extrapolated from the last bone."""
    points = [positions[:, wrist]]
    for chain in chains:
        points += [positions[:, column] for column in chain]
        if len(chain) < 4:
            points.append(points[-1] + _TIP * (points[-1] - points[-2]))
    return np.stack(points, axis=1)


def _rotations(points: dict[str, Array], hands: dict[str, Array], fps: float) -> dict[str, Array]:
    spine = middle(points, "shoulder") - middle(points, "hip")
    parts = {}
    for part, joint in (("pelvis", "hip"), ("chest", "shoulder")):
        left = unit(points[f"left_{joint}"] - points[f"right_{joint}"])
        parts[part] = from_up_and_left(np.cross(np.cross(left, spine), left), left)
    for side in SIDES:
        hip, knee, ankle, toe, shoulder, elbow, wrist = (points[f"{side}_{joint}"] for joint in (*LEG, "toe", *ARM))
        shin, foot = unit(ankle - knee), unit(toe - ankle)
        # A pointed foot does not show its roll, and then the pelvis decides.
        across = unit(np.cross(foot, shin) + _STRAIGHT * rotate(parts["pelvis"], Y))
        knee_axis = bend_axis(np.cross(unit(knee - hip), shin), across, _STRAIGHT)
        elbow_axis = bend_axis(
            np.cross(unit(wrist - elbow), unit(elbow - shoulder)), rotate(parts["chest"], Y), _STRAIGHT
        )
        parts[f"{side}_thigh"] = from_up_and_left(hip - knee, knee_axis)
        parts[f"{side}_upper_arm"] = from_up_and_left(shoulder - elbow, elbow_axis)
        parts[f"{side}_foot"] = _foot(ankle, toe, across, fps / limb_length(points, LEG))
        parts[f"{side}_hand"] = from_up_and_left(elbow - wrist, elbow_axis)
        if (hand := hands.get(side)) is not None:
            along = hand[:, 9] - wrist
            parts[f"{side}_hand"] = from_up_and_left(-along, np.cross(hand[:, 5] - hand[:, 17], along))
    return parts


def _foot(ankle: Array, toe: Array, across: Array, legs_s_per_metre: float) -> Array:
    """Return a foot's rotations (T, 4). Its usual pitch at rest counts as flat, and it has no roll near upright."""
    forward = unit(toe - ankle)
    is_still = np.linalg.norm(np.gradient(ankle, axis=0), axis=1) * legs_s_per_metre < _STILL_LEGS_S
    pitch = np.quantile(-np.arcsin(forward[is_still, 2]), 0.35) if is_still.any() else USUAL_TOE_PITCH
    pitch = pitch if 0 < pitch < 2 * USUAL_TOE_PITCH else USUAL_TOE_PITCH
    level = np.cross(Z, forward)
    left = across + 4 * level * np.clip(2 * (level * across).sum(axis=1, keepdims=True) - 0.7, 0, 1)
    up = unit(np.cross(forward, left))
    return from_up_and_left(np.cos(pitch) * up - np.sin(pitch) * forward, left)
