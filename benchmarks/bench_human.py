"""Whole-body retargeting beside GMR, on the SMPL clips of the sample data; and its growth with a motion's length.

GMR_ROOT names a checkout of YanjieZe/GMR at 4f9e8b7b. Without it, only reenact's figures are printed.
"""

import importlib
import os
import re
import sys
import tempfile
import time
import types
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from harness import report_of, run, show

import reenact
from reenact.data import Array, Episode, Skeleton
from reenact.datasets.human.rig import Rig
from reenact.datasets.human.smpl import smpl_rig
from reenact.geometry.rotations import about_z, rotate, unit
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.forward import Kinematics

CLIPS = sorted(Path(os.environ["REENACT_SAMPLES"], "human/smpl").glob("*.npz"))
G1, SIDES = reenact.load_robot("g1"), ("left", "right")
SOLE = np.array([(-0.05, 0.025, -0.035), (-0.05, -0.025, -0.035), (0.12, 0.03, -0.035), (0.12, -0.03, -0.035)])
LIMBS = (
    {"hip": "hip_roll", "knee": "knee", "ankle": "ankle_roll"},
    {"shoulder": "shoulder_roll", "elbow": "elbow", "wrist": "wrist_yaw"},
)


def measure(episode: Episode, qpos: Array, fps: float, turn: Array) -> dict[str, float]:
    """At the robot's own frames. `turn` takes the person's world to the robot's."""
    assert episode.skeleton
    at, kinematics = np.arange(len(qpos)) / fps, Kinematics(G1)
    person = {name: rotate(turn, path) for name, path in episode.skeleton.points.items()}

    def resampled(series: Array) -> Array:
        return np.column_stack([np.interp(at, episode.time, column) for column in series.T])

    toes = np.stack([person[f"{side}_toe"] for side in SIDES], axis=1)
    speeds = np.linalg.norm(np.gradient(toes, episode.time, axis=0), axis=2)
    stands = resampled(1.0 * ((speeds < 0.2) & (toes[..., 2] < toes[..., 2].min(axis=1, keepdims=True) + 0.03))) > 0.5
    feet = kinematics.poses([f"{side}_ankle_roll_link" for side in SIDES], qpos[:, 7:], qpos[:, :7])[:, :, None]
    soles = feet[..., :3] + rotate(feet[..., 3:], SOLE)
    slide, lowest = (
        np.linalg.norm(np.gradient(soles[..., :2], axis=0), axis=3).min(axis=2) * fps,
        soles[..., 2].min(axis=2),
    )
    contacts, angles = CollisionModel(G1, G1.model).contacts(qpos, -0.01), []
    for side in SIDES:
        for limb in LIMBS:
            links = kinematics.poses([f"{side}_{link}_link" for link in limb.values()], qpos[:, 7:], qpos[:, :7])
            for k, (a, b) in enumerate(pairwise(limb)):
                wanted = unit(resampled(person[f"{side}_{b}"] - person[f"{side}_{a}"]))
                angles.append(np.arccos((wanted * unit(links[:, k + 1, :3] - links[:, k, :3])).sum(axis=1).clip(-1, 1)))
    return {
        "foot slide in stance, cm/s": 100 * slide[stands].mean(),
        "off the floor in stance, cm": 100 * np.abs(lowest[stands]).mean(),
        "deepest, cm": 100 * max(0, -lowest.min()),
        "frames in self-collision, %": 100 * len(set(contacts.frame[contacts.bodies[:, 1] > 0])) / len(qpos),
        "limb direction, degrees": np.degrees(np.mean(angles)),
    }


def ours(clip: Path, episode: Episode) -> tuple[Array, float, Array, float]:
    assert episode.skeleton
    began = time.perf_counter()
    reference = reenact.retarget_episode(episode, G1)
    seconds, left = time.perf_counter() - began, rotate(episode.skeleton.rotations["pelvis"][0], (0, 1, 0))
    return np.hstack([reference.root_pose, reference.joint_pos]), 50, about_z(np.arctan2(left[0], left[1])), seconds


def gmr(clip: Path, episode: Episode) -> tuple[Array, float, Array, float]:
    """`smplx_to_g1` for 1.66 m, warmed up on the first frame, with its dataset script's height adjustment."""
    # Its package imports torch and a viewer, which the retargeter itself does not need.
    package = types.ModuleType("gmr")
    package.__path__ = [str(Path(os.environ["GMR_ROOT"], "general_motion_retargeting"))]
    sys.modules["gmr"] = package
    solver = importlib.import_module("gmr.motion_retarget").GeneralMotionRetargeting("smplx", "unitree_g1", 1.66)
    with np.load(clip) as file:
        rig: Rig = smpl_rig("SMPL", file["poses"].astype(float), file["trans"].astype(float))
    poses = {name: rig.poses(bone) for bone, name in enumerate(rig.names)}
    frames = [{name: (path[t, :3], path[t, 3:]) for name, path in poses.items()} for t in range(episode.frames)]
    for _ in range(10):
        solver.retarget(dict(frames[0]))
    began = time.perf_counter()
    qpos = np.array([solver.retarget(frame) for frame in frames])
    seconds, data, lowest = time.perf_counter() - began, mujoco.MjData(solver.model), np.inf
    for data.qpos[:] in qpos:
        mujoco.mj_kinematics(solver.model, data)
        lowest = min(lowest, data.xpos[1:, 2].min())
    qpos[:, 2] -= lowest
    return qpos, 1 / episode.time[1], about_z(0.0), seconds


def figures(method: Callable[[Path, Episode], tuple[Array, float, Array, float]]) -> dict[str, float]:
    rows: list[dict[str, Any]] = []
    for clip in CLIPS:
        episode = reenact.open_dataset(clip)[0]
        qpos, fps, turn, seconds = min((method(clip, episode) for _ in range(3)), key=lambda result: result[-1])
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "motion.npz"), qpos=qpos, fps=fps, joint_names=G1.joint_names)
            run("replay", Path(folder, "motion.npz"), "--controller", "twist2", "--out", Path(folder, "run"))
            report = report_of(Path(folder, "run"))
        rows.append(measure(episode, qpos, fps, turn) | {"ms for a frame of the clip": 1000 * seconds / episode.frames})
        rows[-1] |= {"under twist2: share that stays up": report["success"]}
        rows[-1] |= {
            f"under twist2: {kind} error, mm": report["tracking"][f"mpjpe_{kind}_mm"] for kind in ("local", "global")
        }
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def long_motion(seconds: int) -> tuple[float, float]:
    """The wall time and the process's peak megabytes for CMU's jumps, played forwards and backwards in turn."""
    episode = reenact.open_dataset(Path(os.environ["REENACT_SAMPLES"], "human/bvh/cmu_01_01_jumps.bvh"))[0]
    assert episode.skeleton
    reenact.retarget_episode(replace(episode, duration=1.0), G1)
    frames = np.pad(np.arange(episode.frames), (0, 120 * seconds), "reflect")[: 120 * seconds]
    body = Skeleton(
        *({name: series[frames] for name, series in part.items()} for part in vars(episode.skeleton).values())
    )
    episode = replace(episode, time=np.arange(len(frames)) / 120, joint_pos=episode.joint_pos[frames], skeleton=body)
    began = time.perf_counter()
    reenact.retarget_episode(episode, G1)
    seconds_taken = time.perf_counter() - began
    # Unlike getrusage's, this peak does not count the process from which this one was started.
    return seconds_taken, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    own, peer = figures(ours), figures(gmr) if os.environ.get("GMR_ROOT") else {}
    targets = dict(zip(own, (0.5, 0.4, 0.3, 0, peer.get("limb direction, degrees", 7.5)), strict=False))
    for name, value in own.items():
        beside = f" (GMR {peer[name]:.2f})" if peer else ""
        target = (f"at most {targets[name]:.2g}", value <= targets[name]) if name in targets else ()
        show(name, f"{value:.2f}{beside}", *target)
    if peer:
        ratio = peer["ms for a frame of the clip"] / own["ms for a frame of the clip"]
        show("faster than GMR", f"{ratio:.1f}x", "5x", ratio >= 5)
    else:
        print("GMR is not run: set GMR_ROOT to its checkout.")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (short, _), (long, peak) = pool.map(long_motion, (60, 600))
    show("ten minutes of motion against one", f"{long / short:.1f}x ({long:.1f} s)", "12x", long / short <= 12)
    show("peak memory for ten minutes", f"{peak:.0f} MB", "1 GB", peak < 1000)


if __name__ == "__main__":
    main()
