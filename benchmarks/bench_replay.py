"""`reenact replay` and the graph against a bare loop of the same policy and physics."""

import math
import subprocess
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from harness import REENACT, report_of, run, show
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from reenact import Trace
from reenact.control.policy.network import open_network
from reenact.control.tracker import Twist2
from reenact.robots import load_robot
from reenact.settings import ControlSettings

ROUNDS = 5
DANCE = {"dataset": "sample:dance", "controller": "tracker"}
# TWIST2 is given the start of the same dance, through which it stays up.
TWIST2_SECONDS = 25


def scene_of(trace: Trace) -> tuple[mujoco.MjModel, mujoco.MjData, np.ndarray]:
    """At the first state, with the servos' gains set. Also gives kp."""
    model, command, first = trace.header.scene.physics_model(), next(trace.commands()).action, next(trace.states())
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -command.kp, -command.kd
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
    data = mujoco.MjData(model)
    data.qpos, data.qvel = first.qpos, first.qvel
    return model, data, command.kp


def bare_tracker(trace: Trace) -> float:
    """Seconds for the least that tracks the dance: no recording, judging or checks, and all else prepared ahead."""
    robot, reference, (model, data, kp) = load_robot("g1"), trace.reference(), scene_of(trace)
    policy = open_network(robot.policy("tracker"))
    scale, home = 0.25 * model.actuator_forcerange[:, 1] / kp, robot.home
    qpos, qvel, ctrl, torso = data.qpos, data.qvel, data.ctrl, data.body("torso_link").xmat.reshape(3, 3)
    start, wanted_torso = qpos.copy(), []
    for root, joints in zip(reference.root_pose, reference.joint_pos, strict=True):
        qpos[:7], qpos[7:] = root, joints
        mujoco.mj_kinematics(model, data)
        wanted_torso.append(torso[:, :2].copy())
    qpos[:] = start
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


def bare_twist2(trace: Trace) -> float:
    """The same for TWIST2, whose commands are prepared ahead."""
    reference, (model, data, kp) = trace.reference(), scene_of(trace)
    spec = Twist2(load_robot("g1"), ControlSettings()).policy.spec
    policy, default = open_network(spec.network), spec.joints.default
    turns = Rotation.from_quat(reference.root_pose[:, 3:], scalar_first=True)
    speeds = np.c_[turns.inv().apply(reference.root_vel[:, :3])[:, :2], reference.root_vel[:, 5]]
    speeds = gaussian_filter1d(speeds, 2, axis=0, mode="nearest")
    tilt = turns.as_euler("xyz")[:, :2]
    commands = np.c_[speeds[:, :2], reference.root_pose[:, 2], tilt, speeds[:, 2], reference.joint_pos]
    speed_scale = np.where(["ankle" in name for name in spec.joints.names], 0, 0.05)
    qpos, qvel, ctrl, action = data.qpos, data.qvel, data.ctrl, np.zeros(29)
    rows = np.zeros((1, 1432), np.float32)
    now, past, future = rows[0, :127], rows[0, 127:-35], rows[0, -35:]

    began = time.perf_counter()
    for frame in range(reference.frames - 1):
        w, x, y, z = qpos[3:7].tolist()
        lean = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), math.asin(2 * (w * y - z * x))
        future[:] = command = commands[frame + 1]
        now[:] = np.concatenate([command, 0.25 * qvel[3:6], lean, qpos[7:] - default, speed_scale * qvel[6:], action])
        if not frame:
            past[:] = np.tile(now, 10)
        action = policy.run(None, {"input": rows})[0][0]
        past[:-127], past[-127:] = past[127:], now
        ctrl[:] = kp * (default + 0.5 * action)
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


def short_episode(folder: Path) -> tuple[float, float]:
    """The wall seconds of 0.1 s of the dance, with no rendering: through `ros2 launch`, and by `reenact replay`."""
    began = time.perf_counter()
    launch(folder / "graph", duration=0.1, render="none")
    between = time.perf_counter()
    run("replay", "sample:dance", "--controller", "tracker", "--duration", 0.1, "--out", folder / "alone")
    return between - began, time.perf_counter() - between


def compare(what: str, times: list[float], bare: list[float], ticks: int, limit: float) -> None:
    ratio = float(np.median(np.divide(times, bare)))
    figure = f"{min(times) / ticks * 1e6:.0f} against {min(bare) / ticks * 1e6:.0f} µs a tick, {ratio:.2f}×"
    show(what, figure, f"{limit}×", ratio <= limit)


def replayed(out: Path, *arguments: object) -> tuple[float, Trace]:
    """Seconds from the first tick to the closed trace, which includes the checks."""
    run("replay", "sample:dance", *arguments, "--out", out)
    assert report_of(out)["success"]
    return report_of(out)["seconds"]["simulate"], Trace(out / "episode_0")


def main(folder: Path) -> None:
    bare, alone, graph, start_up, twist2, twist2_bare = [], [], [], [], [], []
    for number in range(ROUNDS):
        seconds, trace = replayed(folder / f"alone_{number}", "--controller", "tracker")
        alone.append(seconds)
        bare.append(bare_tracker(trace))
        start_up.append(launch(out := folder / f"graph_{number}", render="offline", pilot=True, size="64x36"))
        graph.append(report_of(out)["seconds"]["simulate"])
        seconds, trace = replayed(folder / f"twist2_{number}", "--controller", "twist2", "--duration", TWIST2_SECONDS)
        twist2.append(seconds)
        twist2_bare.append(bare_twist2(trace))
    compare("the dance: reenact replay, recorded and checked", alone, bare, 6573, 1.25)
    compare("TWIST2: the same", twist2, twist2_bare, 50 * TWIST2_SECONDS - 1, 1.25)
    compare("the dance: the graph", graph, bare, 6573, 2.0)
    launched, replays = np.array([short_episode(folder / f"short_{number}") for number in range(3 * ROUNDS)]).T
    ratio = np.median(launched / replays)
    figure = f"{np.median(launched):.2f} against {np.median(replays):.2f} s, {ratio:.2f}×"
    show("a 0.1 s episode: ros2 launch against reenact replay", figure, "2.5×", ratio <= 2.5)
    show(
        "six nodes, from the command to the first tick", f"{np.median(start_up):.1f} s", "5 s", np.median(start_up) <= 5
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
