"""The file formats of a floating-base robot's motion."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import rotate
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
    """A hand clip's further arrays, for the formats that have keys."""

    @property
    def links(self) -> list[int]:
        """The base, then the link that each joint moves. Importers of a URDF merge all others into these."""
        return list(dict.fromkeys([1, *(int(self.model.joint(name).bodyid[0]) for name in self.joint_names)]))


def _write_csv(motion: Motion, out: Path, settings: MotionSettings) -> None:
    rows = motion.qpos.copy()
    rows[:, 3:7] = rows[:, [3 + "wxyz".index(part) for part in settings.quat_order]]
    np.savetxt(out, rows, "%.9f", ",")


def _write_npz(motion: Motion, out: Path, settings: MotionSettings) -> None:
    """mjlab lists links depth first, as MuJoCo does. BeyondMimic has Isaac Lab's order, which is breadth first."""
    model, links, joints = motion.model, motion.links, list(range(len(motion.joint_names)))
    if is_isaac := settings.order == "beyondmimic":
        links.sort(key=lambda link: len(joints_above(model, link)))
        joints.sort(key=lambda joint: links.index(model.joint(motion.joint_names[joint]).bodyid[0]))
    # Isaac Lab gives the velocity of a link's centre of mass, and mjlab that of its origin.
    bodies = _link_states(motion, motion.qpos, links, of_mass=is_isaac).astype(np.float32)
    with out.open("wb") as file:
        np.savez(
            file,
            fps=[motion.fps],
            joint_pos=motion.qpos[:, 7:][:, joints].astype(np.float32),
            joint_vel=motion.qvel[:, 6:][:, joints].astype(np.float32),
            body_pos_w=bodies[..., :3],
            body_quat_w=bodies[..., 3:7],
            body_ang_vel_w=bodies[..., 7:10],
            body_lin_vel_w=bodies[..., 10:],
            joint_names=[motion.joint_names[joint] for joint in joints],
            body_names=[model.body(link).name for link in links],
            **motion.handling,
        )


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
    out.write_bytes(pickle.dumps(content | motion.handling, protocol=4))


def _local_links(motion: Motion) -> tuple[list[str], Array]:
    """The links' names, and their positions (T, B, 3) in the base's frame.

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
    """(T, B, 13) in the world: the pose, the angular velocity and the linear velocity."""
    model, data, states = motion.model, mujoco.MjData(motion.model), np.empty((len(qpos), len(links), 13))
    for state, positions, velocities in zip(states, qpos, motion.qvel, strict=True):
        data.qpos[: len(positions)], data.qvel[: len(velocities)] = positions, velocities
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        state[:] = np.hstack([data.xpos[links], data.xquat[links], data.cvel[links]])
        state[:, 10:] += np.cross(state[:, 7:10], (data.xipos if of_mass else data.xpos)[links] - data.subtree_com[1])
    return states


# By suffix, with the setting that each heeds.
WRITERS: dict[str, tuple[Callable[[Motion, Path, MotionSettings], None], str]] = {
    ".csv": (_write_csv, "quat_order"),
    ".npz": (_write_npz, "order"),
    ".pkl": (_write_pickle, ""),
}
