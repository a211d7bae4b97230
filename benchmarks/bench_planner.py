"""`--controller planner` on the sample data, beside a sampling optimiser and iLQR by finite differences.

HARD_SUITE names a folder with the seven hard G1 motions that docs/reference/benchmarks.md lists.
ILQR_PEER names a script that takes an episode's folder and `dur=SECONDS`, and prints its figures.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from harness import REENACT, report_of, show

import reenact
from reenact.control.planned import PlannedServos
from reenact.data import Array, Command, Reference
from reenact.kinematics.collisions import CollisionModel
from reenact.pipeline.replay.verdict import checked_outcome
from reenact.planning.actions import Scale
from reenact.planning.demonstration import Weights, demonstration_cost
from reenact.planning.joint_offsets import JointOffsets
from reenact.planning.optimisers import CrossEntropy
from reenact.planning.planner import Horizon, Planner
from reenact.planning.sampling import SamplingBudget, SamplingSearch
from reenact.robots import Robot
from reenact.settings import CheckSettings, ControlSettings
from reenact.sim import Batch, Simulation, build_simulation

SAMPLES = Path(os.environ["REENACT_SAMPLES"])
SUITE, WALK = SAMPLES / "tracking_suite", SAMPLES / "tracking_suite/gmt_basic_walk.pkl"
TARGETS = {"quick": (20, 11, 2.0, 1.0), "thorough": (12, 7, 1.5, 4.0)}
HARD_TARGETS = {"quick": (35, 20), "thorough": (20, 12)}
HUMANOIDS = ("t1", "h1", "fourier_n1", "berkeley_humanoid")


def replayed(motions: Any, **settings: Any) -> tuple[dict[str, Any], float]:
    """Each figure of each episode, and the wall time of the whole call for a second of motion."""
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        folders = reenact.replay(motions, out=out, **{"controller": "planner"} | settings)
        seconds, rows = time.perf_counter() - began, [figures_of(folder) for folder in folders]
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return columns, 50 * seconds / columns["frames"].sum()


def figures_of(folder: Path) -> dict[str, Any]:
    trace, report = reenact.Trace(folder), report_of(folder.parent, int(folder.name.removeprefix("episode_")))
    joints = trace.arrays().qpos[:, trace.header.layout.qpos_index]
    own, wanted = (np.diff(each[: len(joints)], 2, axis=0) for each in (joints, trace.reference().joint_pos))
    peak, slips = stepped_again(trace)
    figures = {"acceleration": np.sqrt((own**2).mean() / (wanted**2).mean()), "effort": peak, "slip": np.median(slips)}
    figures |= {"verified": reenact.verify(folder) == report["frames"], "planning": report["seconds"].get("refine", 0)}
    return figures | {key: report[key] for key in ("success", "frames")} | report["tracking"]


def stepped_again(trace: reenact.Trace) -> tuple[float, list[float]]:
    """In plain MuJoCo: the largest share of the robot model's effort limit, and each loaded contact's sliding speed."""
    robot, model, first = (
        reenact.load_robot(trace.header.settings["robot"]),
        trace.header.physics_model(),
        next(trace.states()),
    )
    limits, data = np.array([robot.effort_limit(name) or np.inf for name in robot.joint_names]), mujoco.MjData(model)
    data.qpos, data.qvel, peak, slips = first.qpos, first.qvel, 0.0, list[float]()
    for command in (answer.action for answer in trace.commands()):
        model.actuator_biasprm[:, 1:3], data.ctrl = -np.c_[command.kp, command.kd], command.kp * command.position
        for _ in range(trace.header.controller.steps_per_tick):
            mujoco.mj_step(model, data)
            peak = max(peak, (np.abs(data.qfrc_actuator[robot.layout.qvel_index]) / limits).max())
        slips += sliding_speeds(model, data)
    return peak, slips


def sliding_speeds(model: mujoco.MjModel, data: mujoco.MjData) -> Iterator[float]:
    jacobian, force = np.zeros((3, model.nv)), np.zeros(6)
    for number, contact in enumerate(data.contact):
        mujoco.mj_contactForce(model, data, number, force)
        if force[0] > 1 and not min(bodies := model.geom_bodyid[contact.geom]):
            mujoco.mj_jac(model, data, jacobian, None, contact.pos, max(bodies))
            yield float(np.hypot(*(jacobian @ data.qvel)[:2]))


def show_errors(label: str, found: dict[str, Any], most: tuple[float, ...]) -> None:
    finished = found["success"]
    show(f"{label}: motions that finish", f"{finished.sum()} of {len(finished)}", "all", finished.all())
    for kind, limit in zip(("global", "local"), most, strict=False):
        error = found[f"mpjpe_{kind}_mm"][finished].mean()
        show(f"{label}: {kind} MPJPE", f"{error:.1f} mm", f"{limit} mm", error <= limit)
    is_valid = found["verified"].all() and found["effort"].max() <= 1
    show(f"{label}: verified; peak effort", f"{found['verified'].sum()}; {found['effort'].max():.0%}", "100%", is_valid)


def suite() -> None:
    tracker, _ = replayed(SUITE, episode="all", duration=10, controller="twist2")
    for budget in TARGETS:
        *errors, most_ratio, most_seconds = TARGETS[budget]
        found, seconds = replayed(SUITE, episode="all", duration=10, refine=budget)
        show_errors(budget, found, tuple(errors))
        ratio = found["acceleration"].mean()
        show(
            f"{budget}: joint acceleration against the reference's",
            f"{ratio:.2f}x",
            f"{most_ratio}x",
            ratio <= most_ratio,
        )
        slips = [1000 * each["slip"].mean() for each in (found, tracker)]
        show(f"{budget}: median sliding speed of a loaded contact", f"{slips[0]:.1f} mm/s (TWIST2 {slips[1]:.1f})")
        show(
            f"{budget}: wall time for a second of motion",
            f"{seconds:.2f} s",
            f"{most_seconds} s",
            seconds <= most_seconds,
        )


def hard() -> None:
    if not (folder := os.environ.get("HARD_SUITE")):
        show("the hard suite", "not measured: set HARD_SUITE")
        return
    for budget, most in HARD_TARGETS.items():
        show_errors(f"hard, {budget}", replayed(folder, episode="all", duration=6, refine=budget)[0], most)


def humanoids() -> None:
    for robot in HUMANOIDS:
        runs = [replayed(SAMPLES / "human" / kind, episode="all", robot=robot) for kind in ("smpl", "bvh")]
        show_errors(robot, {key: np.concatenate([each[key] for each, _ in runs]) for key in runs[0][0]}, (30,))
        show(f"{robot}: wall time for a second of SMPL", f"{runs[0][1]:.2f} s")


def threads() -> None:
    seconds = {1: list[float](), 2: list[float]()}
    for count in (1, 2) * 2:
        seconds[count].append(replayed(WALK, duration=10, threads=count)[0]["planning"].sum())
    ratio = min(seconds[1]) / min(seconds[2])
    show("two threads against one", f"{ratio:.2f}x", "1.7x", ratio >= 1.7)


def length() -> None:
    seconds = []
    for duration in (6, 60):
        with tempfile.TemporaryDirectory() as out:
            began, flags = time.perf_counter(), ["--controller=planner", f"--duration={duration}", f"--out={out}"]
            subprocess.run([*REENACT, "replay", "sample:dance", *flags], check=True, capture_output=True)
            seconds.append((time.perf_counter() - began, report_of(Path(out))["seconds"]["refine"]))
    for what, (short, long) in zip(("the command", "planning"), zip(*seconds, strict=True), strict=True):
        show(f"60 s against 6 s: {what}", f"{long:.1f} s, {long / short:.1f}x", "12x", long <= 12 * short)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    show("60 s: peak memory", f"{peak:.0f} MB", "1000 MB", peak < 1000)


def peers() -> None:
    """On one thread. The sampling search gets the planner's servos, and first about its time."""
    found, seconds = replayed(WALK, duration=4, threads=1)
    show("the planner", f"{found['mpjpe_global_mm'][0]:.0f} mm global, {seconds:.2f} s for a second")
    with tempfile.TemporaryDirectory() as out:
        [folder] = reenact.replay(WALK, duration=4, controller="twist2", out=out)
        reference = reenact.Trace(folder).reference()
        if script := os.environ.get("ILQR_PEER"):
            command = [sys.executable, script, folder.name, "dur=4"]
            show("iLQR by finite differences", subprocess.check_output(command, cwd=out, text=True).strip())
    for budget in (SamplingBudget(Horizon(35, 5, 0), 2, 7, 1, 0.0), SamplingBudget(Horizon(35, 5, 3), 2, 8, 2, 0.0)):
        began, simulation = time.perf_counter(), sampled(reference, budget)
        seconds, frames = time.perf_counter() - began, simulation.state.frame
        outcome = checked_outcome(simulation, reenact.load_robot("g1"), reference, CheckSettings())
        figure = (
            f"{outcome.report['tracking']['mpjpe_global_mm']:.0f} mm global, {50 * seconds / frames:.2f} s for a second"
        )
        show("cross-entropy sampling", f"{outcome.failure or 'finishes'}; {figure}")


class ServoOffsets(JointOffsets):
    """Offsets to the targets of the planner's servos. With one thread, it can be its own driver."""

    def __init__(self, robot: Robot, simulation: Simulation) -> None:
        super().__init__(robot, simulation.reference, simulation.state)
        servos = PlannedServos(robot, ControlSettings())
        self.kp, self.kd, self.columns = servos.kp, servos.kd, replace(self.columns, scales=[Scale(0.1, 1.3)])

    def driver(self, count: int) -> Any:
        self.count = count
        return self

    def begin(self, frame: int, memory: None, past: Array, actions: Array) -> None:
        ahead = slice(frame, frame + actions.shape[1])
        self.targets = actions + self.reference.joint_pos[ahead] + self.kd / self.kp * self.reference.joint_vel[ahead]

    def commands(self, batch: Batch, tick: int, running: list[int]) -> list[Command | None]:
        commands = [Command(position=row, kp=self.kp, kd=self.kd) for row in self.targets[:, tick]]
        return [command if number in running else None for number, command in enumerate(commands)]

    def memory(self) -> list[None]:
        return [None] * self.count


def sampled(reference: Reference, budget: SamplingBudget) -> Simulation:
    robot = reenact.load_robot("g1")
    servos = PlannedServos(robot, ControlSettings())
    simulation = build_simulation(robot, reference, servos.info)
    cost = demonstration_cost(simulation, CollisionModel(robot, simulation.physics.model), Weights())
    space = ServoOffsets(robot, simulation)
    with SamplingSearch(robot, simulation, cost, space, CrossEntropy(space, cost), budget, 1) as search:
        for command in Planner(search).plan():
            simulation.advance(command)
    return simulation


if __name__ == "__main__":
    replayed(WALK, duration=0.2)  # Compiles the kernels, or loads them.
    for part in (suite, hard, humanoids, threads, length, peers):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
