"""The preview's frame rate beside stock mujoco.Renderer's, and its memory over a run ten times as long."""

import os

os.environ["MUJOCO_GL"] = "egl"  # for the stock renderer; it must be set before MuJoCo is imported

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
import psutil

from reenact.assets import resolve
from reenact.data import State
from reenact.render import RenderSession
from reenact.render.describe import Poser
from reenact.render.preview.preview import Preview
from reenact.robots import load_robot
from reenact.robots.specs import layout_of
from reenact.scenes import Scene, build_scene, load_scene_config
from reenact.scenes.dressing import dressed
from reenact.settings import RenderSettings

SIZE, ROUNDS, TARGET, MOST_MB = (640, 360), 5, 4, 600
MOTION = "asset:holosoma/motions/g1_29dof/whole_body_tracking/sub3_largebox_003_mj.npz"


def load() -> tuple[Scene, np.ndarray]:
    return build_scene(load_robot("g1"), load_scene_config("floor")), np.load(resolve(MOTION))["joint_pos"]


def stock(scene: Scene, poses: np.ndarray) -> Callable[[int], object]:
    """The same view, with one light that casts shadows; MuJoCo's defaults smooth the edges."""
    spec = scene.spec()
    spec.worldbody.add_light(pos=(0, 0, 4), dir=(0.3, 0.3, -1), type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
    spec.worldbody.add_camera(name="follow", fovy=scene.follow["follow"].fovy_deg)
    model, poser = spec.compile(), Poser(scene, [], ["follow"], SIZE[0] / SIZE[1], light=True)
    data, renderer, camera = mujoco.MjData(model), mujoco.Renderer(model, *SIZE[::-1]), model.camera("follow").id
    views = [poser.frame(index / 50, qpos).views["follow"].world_from_camera for index, qpos in enumerate(poses)]

    def draw(index: int) -> object:
        data.qpos[:] = poses[index]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        data.cam_xpos[camera], data.cam_xmat[camera] = views[index][:3, 3], views[index][:3, :3].ravel()
        renderer.update_scene(data, camera)
        return renderer.render()

    return draw


def compare() -> float:
    scene, poses = load()
    poser = Poser(scene, [], ["follow"], SIZE[0] / SIZE[1], light=True)
    preview = Preview(poser.description, SIZE)
    lab, _ = dressed(scene, [], poses[0], "lab")
    in_lab = Poser(lab, [], ["follow"], SIZE[0] / SIZE[1], light=True, moments=poses[:, None])
    furnished = Preview(in_lab.description, SIZE)
    peers = {"stock": stock(scene, poses), "preview": lambda i: preview.draw(poser.frame(i / 50, poses[i]))}
    peers["lab"] = lambda i: furnished.draw(in_lab.frame(i / 50, poses[i]))
    rates: dict[str, list[float]] = {name: [] for name in peers}
    # The two take turns, so that other load falls on both. The first round compiles shaders, and is left out.
    for indices in np.arange(0, 300, 10).reshape(ROUNDS + 1, -1):
        for name, draw in peers.items():
            start = time.perf_counter()
            for index in indices:
                draw(index)
            rates[name].append(len(indices) / (time.perf_counter() - start))
    slow, fast, in_room = (float(np.median(rates[name][1:])) for name in peers)
    print(f"{preview.about()['device']}, {SIZE[0]}x{SIZE[1]}, one camera")
    print(f"stock {slow:.1f} frames/s, preview {fast:.1f} frames/s: {fast / slow:.1f}x (target {TARGET}x)")
    print(f"in the lab {in_room:.1f} frames/s: {in_room / slow:.1f}x (target 25 frames/s)")
    return fast / slow


def draw_trace() -> float:
    scene, poses = load()
    layout, memory = layout_of(scene.physics_model(), scene.base), {}
    with tempfile.TemporaryDirectory() as out, RenderSession(scene, [], RenderSettings(), Path(out)) as session:
        start = time.perf_counter()
        for tick in range(1000):
            qpos, qvel = poses[tick % len(poses)], np.zeros(layout.nv)
            session.add(State(episode=0, tick=tick, step=4 * tick, time=tick / 50, qpos=qpos, qvel=qvel, layout=layout))
            if tick in (99, 999):
                memory[tick] = psutil.Process().memory_info().rss / 1e6
        session.finish(failed=False, provenance={})
    print(f"{len(scene.cameras)} cameras x 500 frames to MP4: {time.perf_counter() - start:.1f} s")
    print(f"memory: {memory[99]:.0f} MB after 50 frames, {memory[999]:.0f} MB after 500 (limit {MOST_MB})", flush=True)
    return memory[999]


if __name__ == "__main__":
    # In a process of its own, so that the stock renderer's memory is not counted.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        megabytes = pool.apply(draw_trace)
    sys.exit(0 if compare() >= TARGET and megabytes < MOST_MB else 1)
