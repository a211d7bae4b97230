"""`reenact replay` and the graph against a bare loop of the same policy and physics, on the whole dance."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from harness import REENACT, report_of, run, show

from reenact import Trace
from reenact.control.policy.network import open_network
from reenact.robots import load_robot

ROUNDS = 3
DANCE = {"dataset": "sample:dance", "controller": "tracker"}


def bare_loop(trace: Trace) -> float:
    """Seconds for the least that tracks the dance: no recording, judging or checks, and all else prepared ahead."""
    robot, reference, model = load_robot("g1"), trace.reference(), trace.header.scene.physics_model()
    policy = open_network(robot.policy("tracker"))
    metadata = policy.get_modelmeta().custom_metadata_map
    kp, kd = np.array(json.loads(metadata["kp"])), np.array(json.loads(metadata["kd"]))
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, -kd
    scale, home = 0.25 * model.actuator_forcerange[:, 1] / kp, robot.home
    data = mujoco.MjData(model)
    qpos, qvel, ctrl, torso = data.qpos, data.qvel, data.ctrl, data.body("torso_link").xmat.reshape(3, 3)
    wanted_torso = []
    for root, joints in zip(reference.root_pose, reference.joint_pos, strict=True):
        qpos[:7], qpos[7:] = root, joints
        mujoco.mj_kinematics(model, data)
        wanted_torso.append(torso[:, :2].copy())
    first = next(trace.states())
    qpos[:], qvel[:] = first.qpos, first.qvel
    action, clip_frame = np.zeros(29), np.zeros((1, 1), np.float32)

    began = time.perf_counter()
    for frame in range(reference.frames - 1):
        mujoco.mj_kinematics(model, data)
        wanted = reference.joint_pos[frame], reference.joint_vel[frame], (torso.T @ wanted_torso[frame]).ravel()
        observation = np.concatenate([action, qvel[3:6], qpos[7:] - home, qvel[6:], *wanted], dtype=np.float32)
        action = policy.run(["actions"], {"obs": observation[None], "time_step": clip_frame})[0][0]
        ctrl[:] = kp * (home + scale * action)
        mujoco.mj_step(model, data, 4)
    seconds = time.perf_counter() - began
    assert qpos[2] > 0.5, "the bare loop fell, so its time says nothing"
    return seconds


def launch(out: Path, **more: object) -> float:
    """Run the graph. Gives the seconds from the command to the opening of the trace, at which physics starts."""
    arguments = [f"{name}:={value}" for name, value in (DANCE | more | {"out": out}).items()]
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*REENACT, "ros2", "launch", "reenact", "replay.launch.py", *arguments], **quiet) as graph:
        data = out / "episode_0/trace/trace_0.mcap"
        while graph.poll() is None and not (data.exists() and data.stat().st_size > 10_000):
            time.sleep(0.01)
        first_tick = time.perf_counter() - began
    assert graph.returncode == 0
    return first_tick


def main(folder: Path) -> None:
    bare, alone, graph, start_up = [], [], [], []
    for number in range(ROUNDS):
        run("replay", "sample:dance", "--controller", "tracker", "--out", out := folder / f"alone_{number}")
        alone.append(report_of(out)["seconds"]["simulate"])
        bare.append(bare_loop(Trace(out / "episode_0")))
        start_up.append(launch(out := folder / f"graph_{number}", render="offline", pilot=True, size="64x36"))
        graph.append(report_of(out)["seconds"]["simulate"])
    show("bare loop", f"{min(bare) / 6573 * 1e6:.0f} µs a tick")
    for what, times, limit in (("reenact replay, recording included", alone, 1.3), ("the graph", graph, 2.5)):
        ratio = float(np.median(np.divide(times, bare)))
        show(what, f"{min(times) / 6573 * 1e6:.0f} µs a tick, {ratio:.2f}×", f"{limit}×", ratio <= limit)
    show(
        "six nodes, from the command to the first tick", f"{np.median(start_up):.1f} s", "5 s", np.median(start_up) <= 5
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
