"""The objects and the terrain of a whole-body motion: their keys in a file, and the files of their shapes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Array, Episode, SceneChoice
from reenact.data.parts import OBJECT, TERRAIN
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.errors import InputError
from reenact.geometry.rotations import angle_deg
from reenact.settings import DatasetSettings

HOLOSOMAS_BOX = "box"
# The keys of a position and of a quaternion, the quaternion's order, and the object's name.
_KEYS = (
    ("object_pos_w", "object_quat_w", "wxyz", HOLOSOMAS_BOX),
    ("object_root_pos", "object_rot", "xyzw", OBJECT),  # SBTO, and others that extend GMR's keys
    ("object_pos", "object_rot", "xyzw", OBJECT),
    ("object_pos", "object_quat", "wxyz", OBJECT),
)
_TORSION_M = 0.02
"""Two thirds of the radius of a palm's patch, as for a flat disc."""
_SUFFIXES = (".urdf", ".xml", ".obj", ".stl", ".ply", ".glb")
_MOVED_M, _TURNED_DEG, _MOST_FILES = 0.02, 5.0, 20_000


def object_paths(arrays: Arrays, frames: int, settings: DatasetSettings, notes: list[str]) -> dict[str, Array]:
    """Return the poses (T, 7) by name of the one object that has its own keys, if there is one."""
    if not (known := [keys for keys in _KEYS if keys[0] in arrays]):
        return {}
    position, rotation, order, name = next((keys for keys in known if keys[1] in arrays), known[0])
    poses = units.poses(arrays.series(position, frames, 3), arrays.series(rotation, frames, 4), order, settings, notes)
    return {name: poses}


def file_beside(motion: Path, source: str, name: str, flag: str) -> Path:
    """Return a file that a motion names. It must be in the motion's folder, as it is copied into the run's folder."""
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"{source} names {name}, outside its own folder. Give that file with {flag}.")
    return motion.parent / name


def with_shapes(episode: Episode, arrays: Arrays, motion: Path, settings: DatasetSettings) -> Episode:
    """Return the episode with a scene of the bodies whose shapes are known. The others stay in `unplayed_bodies`."""

    def named(key: str, flag: str) -> Path | None:
        if key not in arrays:
            return None
        if len(names := arrays.names(key)) != 1:
            raise InputError(f"{episode.source}: {key} has {len(names)} names, not one. Export it again.")
        if not (file := file_beside(motion, episode.source, names[0], flag)).exists():
            raise InputError(f"{episode.source} names {names[0]} as its {key}, which is not beside it. Copy it there.")
        return file

    bodies, terrain = episode.objects | episode.unplayed_bodies, named("terrain_file", "--scene")
    given = Path(settings.object).expanduser() if settings.object else named("object_file", "--object")
    if (settings.object or settings.object_mass) and not bodies:
        raise InputError(
            f"{episode.source} has no object poses. Leave out --object and --object-mass (docs/guides/objects.md)."
        )
    if not bodies and (unused := settings.no_effect_notes("the motion has no object", "collision")):
        episode = replace(episode, notes=(*episode.notes, *unused))
    files = _files(given, bodies, motion, episode.source) if given and bodies else {}
    if not files and not terrain and set(episode.objects) == {HOLOSOMAS_BOX}:
        masses = {HOLOSOMAS_BOX: {"mass": settings.object_mass}} if settings.object_mass else {}
        return replace(episode, scene=SceneChoice("large_box", masses, brings=True))
    notes, keys, paths, joints = list(episode.notes), dict[str, dict[str, Any]](), dict[str, Array](), {}
    for name, file in files.items():
        own = [joint for joint in episode.joint_names if joint.startswith(f"{name}_")]
        is_free = bool(own) or _moves(bodies[name]) or name in episode.objects
        keys[name] = _keys_of(file, bodies[name][0], settings, notes, is_free=is_free)
        paths |= {name: bodies[name]} if is_free else {}
        for link in keys[name].get("links", {}).values():
            if link["joint"] in own:
                joints[f"{name}/{link['joint']}"] = episode.joint_pos[:, episode.joint_names.index(link["joint"])]
    if terrain:
        keys[TERRAIN] = _keys_of(terrain, np.array([0.0, 0, 0, 1, 0, 0, 0]), settings, notes, is_free=False)
    if unplayed := {name: poses for name, poses in bodies.items() if name not in files}:
        notes.append(f"These bodies have no shape, and are not played: {', '.join(unplayed)} (--object to give one).")
    kept = [
        column for column, name in enumerate(episode.joint_names) if not any(j.endswith(f"/{name}") for j in joints)
    ]
    return replace(
        episode,
        joint_names=tuple(episode.joint_names[column] for column in kept),
        joint_pos=episode.joint_pos[:, kept] if joints else episode.joint_pos,
        joint_vel=episode.joint_vel[:, kept] if joints and episode.joint_vel is not None else episode.joint_vel,
        objects=paths,
        object_joints=joints,
        unplayed_bodies=unplayed,
        scene=SceneChoice("floor", keys, brings=True) if keys else None,
        inputs=episode.inputs | {name: each["mesh"].partition(".")[0] for name, each in keys.items() if each["mesh"]},
        notes=tuple(notes),
    )


def _moves(poses: Array) -> bool:
    return bool(
        np.ptp(poses[:, :3], axis=0).max() > _MOVED_M or angle_deg(poses[:, 3:], poses[0, 3:]).max() > _TURNED_DEG
    )


def _files(given: Path, bodies: dict[str, Array], motion: Path, source: str) -> dict[str, Path]:
    """Return each body's shape file.

    A single file belongs to the one body that moves. In a folder, a file matches the body's name, or a word in the
    motion's file name.
    """
    if not given.is_dir():
        moving = [name for name in bodies if name == given.stem] or [name for name in bodies if _moves(bodies[name])]
        if len(moving := moving or list(bodies)) != 1:
            raise InputError(
                f"{source} has the objects {', '.join(moving)}, and {given.name} is one shape. Give --object a folder "
                "that has a file of each one's name."
            )
        return {moving[0]: given}
    found = (path for _, path in zip(range(_MOST_FILES), given.rglob("*"), strict=False) if path.suffix in _SUFFIXES)
    ranked = sorted(found, key=lambda path: (_SUFFIXES.index(path.suffix), len(path.parts), path), reverse=True)
    by_name, words = {path.stem: path for path in ranked}, re.split(r"[\W_]+", motion.stem) * (len(bodies) == 1)
    files = {name: by_name[word] for name in bodies for word in (*words, name) if word in by_name}
    if not files:
        raise InputError(f"{given} has no mesh, URDF or MJCF named {' or '.join(bodies)}. Give the object's own file.")
    return files


def _keys_of(file: Path, pose: Array, settings: DatasetSettings, notes: list[str], *, is_free: bool) -> dict[str, Any]:
    from reenact.scenes.config import FIRM_CONTACT, SUPPORT_RGBA
    from reenact.scenes.objects import BY_ARMS, FIXED, load_object

    item = load_object(file, settings.collision, settings.object_mass, BY_ARMS if is_free else FIXED)
    notes += [note for note in item.notes if is_free or "texture" not in note]
    contact: dict[str, Any] = ({"torsion_m": _TORSION_M} if is_free else FIRM_CONTACT) | (
        {"friction": item.friction} if item.friction else {}
    )
    contact |= {"rgba": SUPPORT_RGBA} if not (is_free or item.keys["texture"]) and file.suffix != ".xml" else {}
    return item.keys | contact | {"position": pose[:3].tolist(), "quaternion": pose[3:].tolist()}
