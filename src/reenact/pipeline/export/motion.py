"""A trace's states or its reference as a motion file, for training or for another tool."""

import pickle
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import Array
from reenact.datasets.sidecar import sidecar_of
from reenact.errors import InputError
from reenact.files import check_new, staged, write_json
from reenact.progress import say
from reenact.robots import compile_bare
from reenact.robots.couplings import joints_above
from reenact.settings import NO_EFFECT, MotionSettings
from reenact.trace import Trace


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

    @property
    def links(self) -> list[int]:
        """The base, then the link that each joint moves. Importers of a URDF merge all others into these."""
        return list(dict.fromkeys([1, *(int(self.model.joint(name).bodyid[0]) for name in self.joint_names)]))


def export_motion(traces: dict[int, Trace], out: Path, settings: MotionSettings) -> list[Path]:
    """Of several episodes, each goes to `out` with its number added."""
    if (suffix := out.suffix.lower()) not in _WRITERS:
        raise InputError(f"{out}: a motion's file must end in {', '.join(_WRITERS)}, which chooses its format.")
    write, flag = _WRITERS[suffix]
    for each in settings.changed():
        if each.name not in ("track", flag):
            say(f"{each.flag} {NO_EFFECT}: a {suffix} file does not use it.")
    files = {number: out.with_stem(f"{out.stem}_{number}") if len(traces) > 1 else out for number in traces}
    for file in files.values():
        for path in (file, sidecar_of(file)) if suffix == ".csv" else (file,):
            check_new(path)
    motions = {number: _motion_of(trace, settings.track) for number, trace in traces.items()}
    with ExitStack() as drafts:
        for number, motion in motions.items():
            write(motion, drafts.enter_context(staged(files[number])), settings)
            if suffix == ".csv":
                facts = {"fps": motion.fps, "quat_order": settings.quat_order, "joint_names": motion.joint_names}
                write_json(drafts.enter_context(staged(sidecar_of(files[number]))), facts)
    if suffix == ".csv":
        say(f"Quaternions are {settings.quat_order} (--quat-order to change), at {motion.fps} frames a second.")
    elif suffix == ".npz":
        say(f"Joints and links are in {settings.order}'s order (--order to change).")
    return list(files.values())


def _motion_of(trace: Trace, track: str) -> Motion:
    header, layout, outcome = trace.header, trace.header.layout, trace.contents.outcome
    if not layout.root:
        raise InputError(f"{trace.file}: its robot is bolted down, and a motion has a root pose. Use --to npz.")
    if track == "reference":
        if not (reference := trace.reference()) or reference.root_pose is None or reference.root_vel is None:
            raise InputError(f"{trace.file} has no reference. Leave out --track.")
        qpos, qvel = np.c_[reference.root_pose, reference.joint_pos], np.c_[reference.root_vel, reference.joint_vel]
    else:
        arrays = trace.arrays()
        frames = arrays.time * header.rates.control_hz
        kept = np.abs(frames - np.rint(frames)) < 1e-6
        if not np.allclose(np.diff(frames[kept]), 1):
            raise InputError(f"{trace.file} does not have a state at each control frame. Use --to npz.")
        qpos = np.c_[arrays.qpos[kept][:, layout.root.pose], arrays.qpos[kept][:, layout.qpos_index]]
        qvel = np.c_[arrays.qvel[kept][:, layout.root.velocity], arrays.qvel[kept][:, layout.qvel_index]]
        if not outcome or not outcome.success:
            cause = outcome.failure if outcome else "it was cut off"
            say(f"Warning: episode {header.episode} failed ({cause}), and is written as it went.")
    if len(qpos) < 2 or not np.isfinite(np.c_[qpos, qvel]).all():
        raise InputError(f"{trace.file} has fewer than two frames, or its simulation blew up.")
    model = compile_bare(header.scene.spec(trace.asset_folders), str(trace.file))
    return Motion(model, layout.joint_names, header.rates.control_hz, qpos, qvel)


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
        )


def _write_pickle(motion: Motion, out: Path, _settings: MotionSettings) -> None:
    at_origin = np.c_[np.tile((0, 0, 0, 1, 0, 0, 0), (len(motion.qpos), 1)), motion.qpos[:, 7:]]
    content = {
        "fps": motion.fps,
        "root_pos": motion.qpos[:, :3].copy(),
        "root_rot": motion.qpos[:, [4, 5, 6, 3]],
        "dof_pos": motion.qpos[:, 7:].copy(),
        "local_body_pos": _link_states(motion, at_origin, motion.links)[..., :3].astype(np.float32),
        "link_body_list": [motion.model.body(link).name for link in motion.links],
        "joint_names": list(motion.joint_names),
    }
    out.write_bytes(pickle.dumps(content, protocol=4))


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
_WRITERS: dict[str, tuple[Callable[[Motion, Path, MotionSettings], None], str]] = {
    ".csv": (_write_csv, "quat_order"),
    ".npz": (_write_npz, "order"),
    ".pkl": (_write_pickle, ""),
}
