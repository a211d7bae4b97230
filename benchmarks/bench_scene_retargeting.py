"""Retargeting against a box and a terrain, beside OmniRetarget. body_cases.py names the data.

OMNIRETARGET_PYTHON is a Python with the packages that holosoma-retargeting needs, and MuJoCo 3.3.
Both results are measured at 30 frames a second by the code here, each with the collision shapes that it was solved for.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import trimesh
from body_cases import BOXES, OMNI, ROOT, box_clip, climb
from harness import run, show
from scipy.spatial import KDTree

import reenact
from reenact.data import Array
from reenact.geometry.rotations import conjugate, rotate
from reenact.trace import Trace

STILL_M_S, PERSON_TOUCHES_M, ROBOT_TOUCHES_M, DEEP_M = 0.15, 0.05, 0.02, 0.01
SIDES = ("left", "right")


def person(settings: dict[str, Any]) -> tuple[Array, Array]:
    """(T, 2) whether each toe is still; and (T, 4) whether each hand and toe is on the box or the terrain."""
    with contextlib.redirect_stderr(io.StringIO()):
        flags = {key: value for key, value in settings.items() if key not in ("dataset", "scene")}
        episode = reenact.open_dataset(settings["dataset"], **flags)[0]
    assert episode.skeleton
    step, files = round(1 / 30 / episode.time[1]), Path(settings["dataset"]).parent.glob("box_models/*.obj")
    toes = np.stack([episode.skeleton.points[f"{side}_toe"][::step] for side in SIDES], axis=1)
    parts = np.hstack([np.stack([episode.skeleton.hands[side][::step, 9] for side in SIDES], axis=1), toes])
    for poses in episode.objects.values():
        parts, files = rotate(conjugate(poses[:, None, 3:]), parts - poses[:, None, :3]), iter([settings["object"]])
    hulls = [hull for file in files if np.ptp((hull := trimesh.load_mesh(file).convex_hull).vertices) < 10]
    surface = np.vstack([trimesh.sample.sample_surface(hull, int(hull.area * 1e4), seed=0)[0] for hull in hulls])
    is_still = np.linalg.norm(np.gradient(toes, axis=0), axis=2) * 30 < STILL_M_S
    return is_still, KDTree(surface).query(parts)[0] < PERSON_TOUCHES_M


def measured(model: mujoco.MjModel, qpos: Array, is_still: Array, touches: Array) -> Array:
    """The share of frames over 1 cm deep, the greatest depth in cm, a still toe's speed in cm/s, and kept contacts."""
    data, count = mujoco.MjData(model), min(len(qpos), len(is_still))
    is_robot = model.body_rootid[model.geom_bodyid] == model.body("pelvis").id
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
    model.opt.o_margin = ROBOT_TOUCHES_M
    ends = [model.body(f"{side}_{link}_link").id for link in ("wrist_roll", "ankle_roll") for side in SIDES]
    part_of = np.full(model.nbody, -1)
    for body in range(1, model.nbody):
        part_of[body] = ends.index(body) if body in ends else part_of[model.body_parentid[body]]
    depths, toes, kept = np.zeros(count), np.empty((count, 2, 3)), np.zeros((count, 5), bool)
    for frame, data.qpos in enumerate(qpos[:count]):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        toes[frame] = data.xpos[ends[2:]] + rotate(data.xquat[ends[2:]], (0.13, 0, -0.035))
        for pair, distance in zip(data.contact.geom, data.contact.dist, strict=True):
            if is_robot[pair].sum() == 1:
                link, other = pair if is_robot[pair[0]] else pair[::-1]
                depths[frame] = max(depths[frame], -distance)
                kept[frame, part_of[model.geom_bodyid[link]]] |= model.geom_type[other] != mujoco.mjtGeom.mjGEOM_PLANE
    slide = np.linalg.norm(np.gradient(toes[..., :2], axis=0), axis=2)[is_still[:count]].mean() * 30
    return 100 * np.array([(depths > DEEP_M).mean(), depths.max(), slide, kept[:, :4][touches[:count]].mean()])


def ours(settings: dict[str, Any], scratch: Path) -> tuple[mujoco.MjModel, Array]:
    out, flags = (
        tempfile.mkdtemp(dir=scratch),
        [f"--{k.replace('_', '-')}={v}" for k, v in settings.items() if k != "dataset"],
    )
    run("replay", settings["dataset"], *flags, "--controller", "kinematic", "--out", out)
    qpos = (trace := Trace(Path(out, "episode_0"))).arrays().qpos
    rows = np.arange(0, len(qpos) - 1, 50 / 30)
    before, after, share = qpos[rows.astype(int)], qpos[rows.astype(int) + 1], (rows % 1)[:, None]
    return trace.header.physics_model(trace.asset_folders), before + share * (after - before)


def peers(name: str, scratch: Path) -> tuple[mujoco.MjModel, Array]:
    out, is_climb = Path(tempfile.mkdtemp(dir=scratch)), name not in BOXES
    task = "climb climbing mocap" if is_climb else "OMOMO_new object_interaction smplh"
    flags = "--data_path demo_data/{} --task-type {} --data_format {}".format(*task.split()).split()
    flags += ["--robot-config.robot-urdf-file", "models/g1/g1_29dof_spherehand.urdf"] * is_climb
    command = [
        os.environ["OMNIRETARGET_PYTHON"],
        "examples/robot_retarget.py",
        "--task-name",
        name,
        "--save-dir",
        str(out),
    ]
    subprocess.run([*command, *flags], cwd=OMNI, check=True, capture_output=True)
    scene = (
        f"demo_data/climb/{name}/g1_29dof_spherehand_w_multi_boxes.xml"
        if is_climb
        else "models/g1/g1_29dof_w_largebox.xml"
    )
    return mujoco.MjModel.from_xml_path(str(OMNI / scene)), np.load(next(out.glob("*.npz")))["qpos"]


def main(scratch: Path) -> None:
    cases = {name: box_clip(name) for name in BOXES} | {f"mocap_climb_seq_{n}": climb(n, scratch) for n in range(5)}
    rows = []
    for name, settings in cases.items():
        contacts, row = person(settings), []
        for who, solve, given in (("reenact", ours, settings), ("OmniRetarget", peers, name)):
            began = time.perf_counter()
            try:
                result = solve(given, scratch)
            except subprocess.CalledProcessError as error:
                show(f"{name}, {who}", f"fails: {error.stderr.decode().splitlines()[-1]}")
                continue
            row.append(np.r_[time.perf_counter() - began, measured(*result, *contacts)])
            show(
                f"{name}, {who}",
                "{:.1f} s, {:.1f}% deep, {:.1f} cm at most, {:.2f} cm/s, {:.0f}% kept".format(*row[-1]),
            )
        rows += [row] * (len(row) == 2)
    own, peer = np.mean(rows, axis=0)
    show(
        f"on the {len(rows)} that both solve, the whole command",
        f"{peer[0] / own[0]:.1f}× sooner",
        "10×",
        peer[0] >= 10 * own[0],
    )
    for column, what in enumerate(
        ("frames over 1 cm deep, %", "greatest depth, cm", "slide, cm/s", "kept contacts, %"), 1
    ):
        is_met = own[column] >= peer[column] if "kept" in what else own[column] <= peer[column]
        show(what, f"{own[column]:.2f}", f"{peer[column]:.2f}", is_met)


if __name__ == "__main__":
    if not ROOT.is_dir() or "OMNIRETARGET_PYTHON" not in os.environ:
        print("Skipped: BODY_DATA or OMNIRETARGET_PYTHON is not set.")
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
