"""A person whose every joint is known, written as the rigs of several tools. It uses SciPy alone."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

SIDES = {"left": 1, "right": -1}
# Parent, and offset in metres with the arms hanging: X forward, Y left, Z up. `*` is each side.
_TREE = {
    "pelvis": (None, (0, 0, 0)),
    "spine": ("pelvis", (-0.02, 0, 0.12)),
    "chest": ("spine", (0.01, 0, 0.2)),
    "head": ("chest", (0.01, 0, 0.3)),
    "*collar": ("chest", (0, 0.04, 0.14)),
    "*shoulder": ("*collar", (0, 0.14, 0)),
    "*elbow": ("*shoulder", (0, 0, -0.28)),
    "*wrist": ("*elbow", (0, 0, -0.25)),
    "*hip": ("pelvis", (0, 0.1, -0.06)),
    "*knee": ("*hip", (0, 0, -0.42)),
    "*ankle": ("*knee", (0, 0, -0.4)),
    "*toe": ("*ankle", (0.13, 0, -0.06)),
}
TREE = {
    name.replace("*", f"{side}_"): (parent and parent.replace("*", f"{side}_"), np.multiply(offset, (1, sign, 1)))
    for side, sign in SIDES.items()
    for name, (parent, offset) in _TREE.items()
}
_SIDED = ("collar", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")


def _names(trunk, limbs, pattern, sides=("Left", "Right")):
    names = dict(zip(("pelvis", "spine", "chest", "head"), trunk.split(","), strict=True))
    pairs = [
        (side, word, *part)
        for side, word in zip(SIDES, sides, strict=True)
        for part in zip(_SIDED, limbs.split(), strict=True)
    ]
    return names | {f"{side}_{joint}": pattern.format(word, name) for side, word, joint, name in pairs}


_MOTION_BUILDER = "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase"
NAMES = {
    "cmu": _names("Hips,Spine,Spine1,Head", _MOTION_BUILDER, "{}{}"),
    "mixamo": {k: f"mixamorig:{v}" for k, v in _names("Hips,Spine,Spine1,Head", _MOTION_BUILDER, "{}{}").items()},
    "xsens": _names("Hips,Chest,Chest2,Head", "Collar Shoulder Elbow Wrist Hip Knee Ankle Toe", "{}{}"),
    "biped": _names(
        "Bip01,Bip01 Spine,Bip01 Spine1,Bip01 Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        "Bip01 {} {}",
        "LR",
    ),
    "unreal": _names(
        "pelvis,spine_01,spine_02,head", "clavicle upperarm lowerarm hand thigh calf foot ball", "{1}_{0}", "lr"
    ),
    "french": _names("bassin,dos,torse,tete", "clavicule bras coude main cuisse tibia pied orteil", "{1}_{0}", "gd"),
}
WORLDS = {"z": Rotation.identity(), "y": Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])}
"""From ours to a file's axes. With Y up, the person faces +Z."""


@dataclass
class Person:
    fps: float
    points: dict
    rotations: dict


def posed(angles, fps=30, root=None):
    """`angles` are (T, 3) about X, Y and Z by joint. Without `root`, the lower foot stays where it is on the floor."""
    frames, points, rotations = len(next(iter(angles.values()))), {}, {}
    for name, (parent, offset) in TREE.items():
        local = Rotation.from_euler("xyz", angles.get(name, np.zeros((frames, 3))))
        rotations[name] = rotations[parent] * local if parent else local
        points[name] = points[parent] + rotations[parent].apply(offset) if parent else np.zeros((frames, 3))
    if root is None:
        toes = np.stack([points[f"{side}_toe"] for side in SIDES], axis=1)
        lower = toes[..., 2].argmin(axis=1)
        root = np.cumsum(np.vstack([np.zeros(3), -np.diff(toes, axis=0)[np.arange(frames - 1), lower[1:]]]), axis=0)
        root[:, 2] = 0.02 - toes[..., 2].min(axis=1)
    return Person(fps, {name: path + root for name, path in points.items()}, rotations)


def walking_angles(seconds=2.4, fps=30):
    phase, angles = 2 * np.pi * np.arange(round(seconds * fps)) / fps / 1.2, {}
    zero = 0 * phase
    for side, sign in SIDES.items():
        hip, knee = -0.1 - 0.25 * sign * np.sin(phase), 0.2 + 0.8 * np.maximum(0, sign * np.cos(phase)) ** 2
        angles |= {f"{side}_hip": np.c_[zero, hip, zero], f"{side}_knee": np.c_[zero, knee, zero]}
        angles[f"{side}_ankle"] = np.c_[zero, -hip - knee, zero]
        angles[f"{side}_shoulder"] = np.c_[zero + 0.35 * sign, 0.3 * sign * np.sin(phase), zero]
        angles[f"{side}_elbow"] = np.c_[zero, -0.7 - 0.3 * np.sin(phase), zero]
        angles[f"{side}_wrist"] = np.c_[zero, zero, 0.4 * np.sin(phase)]
    return angles | {"chest": np.c_[zero, zero, 0.1 * np.sin(phase)], "head": np.c_[zero, zero + 0.2, zero]}


def walking(seconds=2.4, fps=30):
    return posed(walking_angles(seconds, fps), fps)


def bone_axes(rest, world):
    """By joint, from the bone's axes to ours."""

    def of(name):
        sign, joint = SIDES.get(name.split("_")[0], 0), name.split("_")[-1]
        is_arm, is_leg = joint in _SIDED[1:4], joint in _SIDED[4:]
        if rest == "along_x":  # As LAFAN1: each bone lies along its own X axis, and knees and elbows turn about Z.
            along = (1, 0, -0.46) if joint in ("ankle", "toe") else (0, 0, -1 if is_arm or is_leg else 1)
            return Rotation.align_vectors([along, (0, 1, 0)], [(1, 0, 0), (0, 0, 1)], [np.inf, 1])[0]
        spread = {"t": (90, 0), "a": (45, 0), "splayed": (90, 20)}[rest]
        return Rotation.from_euler("x", -sign * (spread[0] * is_arm + spread[1] * is_leg), degrees=True) * world.inv()

    return {name: of(name) for name in TREE}


def bvh_text(
    person,
    names="cmu",
    rest="t",
    up="y",
    unit=0.01,
    order="ZYX",
    six=False,
    t_pose_first=False,
    fingers=None,
    hand=None,
):
    """`fingers` are places from a hanging wrist by bone name, and `hand` turns the hand bones' own axes."""
    world, names, columns, lines = WORLDS[up], NAMES[names], [], ["HIERARCHY"]
    axes = bone_axes(rest, world)
    axes |= {f"{side}_wrist": hand * axes[f"{side}_wrist"] for side in SIDES if hand is not None}

    def write(name, depth):
        (parent, offset), indent = TREE[name], "\t" * depth
        own = person.rotations[name] * axes[name]
        offset = axes[parent].inv().apply(offset) / unit if parent else np.array([3.0, 90.0, 1.0])
        channels = [f"{axis}position" for axis in "XYZ"] * (six or not parent) + [f"{axis}rotation" for axis in order]
        if six or not parent:
            columns.append(np.tile(offset, (len(own), 1)) if parent else world.apply(person.points[name]) / unit)
        columns.append(
            (((person.rotations[parent] * axes[parent]).inv() if parent else world) * own).as_euler(
                order, degrees=True, suppress_warnings=True
            )
        )
        lines.extend([f"{indent}{'JOINT' if parent else 'ROOT'} {names[name]}", indent + "{"])
        lines.append(f"{indent}\tOFFSET {' '.join(f'{value:.6f}' for value in offset)}")
        lines.append(f"{indent}\tCHANNELS {len(channels)} {' '.join(channels)}")
        if fingers and name.endswith("wrist"):
            for finger, place in fingers.items():
                place = " ".join(f"{value:.6f}" for value in axes[name].inv().apply(place) / unit)
                lines.append(f"JOINT {names[name]}{finger}\n{{\nOFFSET {place}\nCHANNELS 0\n}}")
        elif not [write(child, depth + 1) for child, (above, _) in TREE.items() if above == name]:
            lines.append(f"{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\tOFFSET 0 0 0\n{indent}\t}}")
        lines.append(indent + "}")

    write("pelvis", 0)
    rows = np.hstack(columns)
    if t_pose_first:
        rows = np.vstack([np.r_[rows[0, :3], np.zeros(rows.shape[1] - 3)], rows])
    lines += ["MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / person.fps:.6f}"]
    return "\n".join(lines + [" ".join(f"{value:.5f}" for value in row) for row in rows]) + "\n"


def write_bvh(path, person=None, **rig):
    path.write_text(bvh_text(person or walking(), **rig))
    return path


# The pelvis of the neutral models with no pose and no `transl`, as the `smplx` package gives it.
PELVIS = {"SMPL": (-0.0018, -0.2233, 0.0282), "SMPL-X": (0.003, -0.351, 0.012)}


def smpl_parameters(person, up, model="SMPL"):
    """(T, 66) rotation vectors, and the translation."""
    axes = bone_axes("t", WORLDS["y"])
    places = {"pelvis": 0, "spine": 3, "chest": 9, "head": 15}
    firsts = {"hip": 1, "knee": 4, "ankle": 7, "toe": 10, "collar": 13, "shoulder": 16, "elbow": 18, "wrist": 20}
    places |= {f"{side}_{joint}": first + n for n, side in enumerate(SIDES) for joint, first in firsts.items()}
    turns = np.zeros((len(person.points["pelvis"]), 22, 3))
    for name, (parent, _) in TREE.items():
        above = (person.rotations[parent] * axes[parent]).inv() if parent else WORLDS[up]
        turns[:, places[name]] = (above * person.rotations[name] * axes[name]).as_rotvec()
    return turns.reshape(-1, 66), WORLDS[up].apply(person.points["pelvis"]) - PELVIS[model]
