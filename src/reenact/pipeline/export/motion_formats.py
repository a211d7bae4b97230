"""The file formats of a floating-base robot's motion."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

from reenact.data import Array
from reenact.data.parts import TERRAIN
from reenact.files import write_json
from reenact.geometry.rotations import rotate
from reenact.kinematics.arms import IDENTITY
from reenact.pipeline.export.surroundings import Surroundings
from reenact.retarget.resample import pose_velocity
from reenact.robots.couplings import joints_above
from reenact.robots.g1 import GMR_MARKERS, is_g1
from reenact.settings import MotionSettings


@dataclass(frozen=True)
class Motion:
    """The robot alone, with its joints in the model's order."""

    model: mujoco.MjModel
    """The trace's scene, in which the robot comes first."""
    joint_names: tuple[str, ...]
    fps: int
    qpos: Array
    """(T, 7 + J)."""
    qvel: Array
    """(T, 6 + J)."""
    handling: dict[str, Any] = field(default_factory=dict)
    """The extra arrays of a hand clip, for the formats that have named keys."""
    around: Surroundings | None = None

    @property
    def links(self) -> list[int]:
        """The ids of the base and of each joint's link. URDF importers merge all other links into these."""
        return list(dict.fromkeys([1, *(int(self.model.joint(name).bodyid[0]) for name in self.joint_names)]))


class _NpzLayout(NamedTuple):
    body_names: list[str]
    bodies: Array
    """(T, B, 13) as `_link_states` returns them."""
    joint_names: list[str]
    joint_pos: Array
    joint_vel: Array
    extras: dict[str, Any]


def _write_csv(motion: Motion, out: Path, settings: MotionSettings) -> None:
    rows = motion.qpos.copy()
    rows[:, 3:7] = rows[:, [3 + "wxyz".index(part) for part in settings.quat_order]]
    np.savetxt(out, rows, "%.9f", ",")


def _write_npz(motion: Motion, out: Path, settings: MotionSettings) -> None:
    """Write links depth first, as in MuJoCo and mjlab, or for BeyondMimic breadth first, as in Isaac Lab."""
    model, links, joints = motion.model, motion.links, list(range(len(motion.joint_names)))
    if is_isaac := settings.order == "beyondmimic":
        links.sort(key=lambda link: len(joints_above(model, link)))
        joints.sort(key=lambda joint: links.index(model.joint(motion.joint_names[joint]).bodyid[0]))
    layout = _NpzLayout(
        body_names=[model.body(link).name for link in links],
        # Isaac Lab gives the velocity of a link's centre of mass, and mjlab that of its origin.
        bodies=_link_states(motion, motion.qpos, links, of_mass=is_isaac),
        joint_names=[motion.joint_names[joint] for joint in joints],
        joint_pos=motion.qpos[:, 7:][:, joints],
        joint_vel=motion.qvel[:, 6:][:, joints],
        extras=_around(motion, out),
    )
    if settings.order == "holosoma":  # Holosoma's joint arrays begin with the base.
        layout = layout._replace(joint_pos=motion.qpos, joint_vel=motion.qvel)
    if settings.order == "hdmi":
        layout = _for_hdmi(layout, motion, out)
        meta = {"body_names": layout.body_names, "joint_names": layout.joint_names, "fps": float(motion.fps)}
        write_json(out.with_name("meta.json"), meta)
    elif motion.around and motion.around.poses:
        layout.extras.update(_by_keys("object", _free_states(next(iter(motion.around.poses.values())))))
    arrays: dict[str, Any] = {
        "fps": [motion.fps],
        "joint_names": layout.joint_names,
        "body_names": layout.body_names,
        "joint_pos": layout.joint_pos.astype(np.float32),
        "joint_vel": layout.joint_vel.astype(np.float32),
    }
    with out.open("wb") as file:
        np.savez(file, **arrays | _by_keys("body", layout.bodies) | motion.handling | layout.extras)


def _for_hdmi(layout: _NpzLayout, motion: Motion, out: Path) -> _NpzLayout:
    """Append the objects and the terrain as the last bodies and joints, with one flag for all contacts."""
    if not (around := motion.around):
        return layout
    frames = len(layout.bodies)
    poses = around.poses | ({TERRAIN: np.tile(IDENTITY, (frames, 1))} if around.terrain else {})
    positions = np.reshape([*around.joints.values()], (-1, frames)).T
    return _NpzLayout(
        body_names=[*layout.body_names, *poses],
        bodies=np.hstack([layout.bodies, *(_free_states(each)[:, None] for each in poses.values())]),
        joint_names=[*layout.joint_names, *(name.partition("/")[2] for name in around.joints)],
        joint_pos=np.c_[layout.joint_pos, positions],
        joint_vel=np.c_[layout.joint_vel, np.gradient(positions, axis=0) * motion.fps],
        extras={
            "object_file": _shapes_folder(out).name,
            "object_contact": around.on_objects.any(axis=1, keepdims=True),
        },
    )


def _by_keys(kind: str, states: Array) -> dict[str, Any]:
    parts = np.split(states.astype(np.float32), (3, 7, 10), axis=-1)
    return {f"{kind}_{name}_w": part for name, part in zip(("pos", "quat", "ang_vel", "lin_vel"), parts, strict=True)}


def _free_states(poses: Array) -> Array:
    """Return the states (T, 13) of a free body, in the layout of `_link_states`."""
    velocity = pose_velocity(poses)
    return np.c_[poses, rotate(poses[:, 3:], velocity[:, 3:]), velocity[:, :3]]


def _shapes_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.shapes")


def _around(motion: Motion, out: Path) -> dict[str, Any]:
    """Write the shapes of the objects and the terrain, and return the keys for their files and the contacts."""
    if not (around := motion.around):
        return {}
    files = {
        name: file.relative_to(out.parent).as_posix() for name, file in around.write_shapes(_shapes_folder(out)).items()
    }
    keys: dict[str, Any] = {"ground_contact": around.on_ground, "ground_contact_names": around.links}
    if first := next(iter(around.poses), None):
        keys |= {"object_contact": around.on_objects, "object_contact_names": around.links}
        keys |= {"object_file": files[first]} if first in files else {}
    return keys | ({"terrain_file": files[TERRAIN]} if around.terrain else {})


def _write_pickle(motion: Motion, out: Path, _settings: MotionSettings) -> None:
    names, positions = _local_links(motion)
    content = {
        "fps": motion.fps,
        "root_pos": motion.qpos[:, :3].copy(),
        "root_rot": motion.qpos[:, [4, 5, 6, 3]],
        "dof_pos": motion.qpos[:, 7:].copy(),
        "local_body_pos": positions.astype(np.float32),
        "link_body_list": names,
        "joint_names": list(motion.joint_names),
    }
    for poses in list(motion.around.poses.values())[:1] if motion.around else ():
        content |= {"object_root_pos": poses[:, :3].copy(), "object_rot": poses[:, [4, 5, 6, 3]]}
    out.write_bytes(pickle.dumps(content | motion.handling | _around(motion, out), protocol=4))


def _local_links(motion: Motion) -> tuple[list[str], Array]:
    """Return the links' names, and their positions (T, B, 3) in the base's frame.

    A G1 has GMR's markers too, in GMR's order: TWIST2's trainer applies its first motion's names to all the others.
    """
    at_origin = np.c_[np.tile((0, 0, 0, 1, 0, 0, 0), (len(motion.qpos), 1)), motion.qpos[:, 7:]]
    names = [motion.model.body(link).name for link in motion.links]
    states = dict(zip(names, _link_states(motion, at_origin, motion.links).swapaxes(0, 1), strict=True))
    positions = {name: state[:, :3] for name, state in states.items()}
    if is_g1(motion.joint_names) and all(marker.link in states for marker in GMR_MARKERS.values()):
        for name, marker in GMR_MARKERS.items():
            if name not in positions:
                positions[name] = positions[marker.link] + rotate(states[marker.link][:, 3:7], np.array(marker.offset))
                names.insert(names.index(marker.listed_after) + 1, name)
    return names, np.stack([positions[name] for name in names], axis=1)


def _link_states(motion: Motion, qpos: Array, links: list[int], *, of_mass: bool = False) -> Array:
    """Return (T, B, 13) in the world frame: the pose, the angular velocity and the linear velocity."""
    model, data, states = motion.model, mujoco.MjData(motion.model), np.empty((len(qpos), len(links), 13))
    for state, positions, velocities in zip(states, qpos, motion.qvel, strict=True):
        data.qpos[: len(positions)], data.qvel[: len(velocities)] = positions, velocities
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        state[:] = np.hstack([data.xpos[links], data.xquat[links], data.cvel[links]])
        state[:, 10:] += np.cross(state[:, 7:10], (data.xipos if of_mass else data.xpos)[links] - data.subtree_com[1])
    return states


# The writer for each suffix, and the setting that it uses.
WRITERS: dict[str, tuple[Callable[[Motion, Path, MotionSettings], None], str]] = {
    ".csv": (_write_csv, "quat_order"),
    ".npz": (_write_npz, "order"),
    ".pkl": (_write_pickle, ""),
}
