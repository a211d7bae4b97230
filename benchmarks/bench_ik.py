"""Whole-trajectory IK against HandUMI's method on PyRoki, on the recordings in REENACT_SAMPLES/handumi_derived."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import report_of, run, show

from reenact.datasets import load_episode, open_reader
from reenact.geometry.poses import pose_errors
from reenact.kinematics.arms import arms_of
from reenact.kinematics.frame_by_frame import FrameSolver
from reenact.kinematics.inverse import ArmSolver, trajectories
from reenact.retarget.tools.targets import targets_of
from reenact.robots import load_robot
from reenact.settings import ReplaySettings

DATASET = Path(os.environ["REENACT_SAMPLES"]) / "handumi_derived"
ROBOTS = ("openarmv1", "piper", "trlc_dk1", "axol")


def seconds(job: Callable[[], object], rounds: int = 1) -> float:
    taken = []
    for _ in range(rounds):
        began = time.perf_counter()
        job()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def compare_solvers(name: str) -> np.ndarray:
    """Gives (episodes, ours and theirs, 4): the mean and maximum in cm, then in degrees."""
    settings = ReplaySettings.of(dataset=str(DATASET), robot=name, deployment_profile="sim")
    robot, dataset = load_robot(name), open_reader(settings.data)
    arms = arms_of(robot)
    ours = {side: ArmSolver(arm, robot.config.ik) for side, arm in arms.items()}
    theirs = FrameSolver(arms, robot.config.ik)
    figures, our_time, their_time, frames = np.empty((5, 2, 4)), 0.0, 0.0, 0
    for index in range(5):
        targets = targets_of(load_episode(dataset, index, settings.data), robot, arms, settings.retarget).poses
        # Both are compiled by their first call, before any clock runs.
        start, solutions = theirs.prepare(targets, 0.01)[0], [trajectories(ours, targets)]
        began = time.perf_counter()
        solutions.append(theirs.follow(targets, start))
        their_time += time.perf_counter() - began
        our_time += seconds(partial(trajectories, ours, targets), 5)
        frames += len(targets["left"])
        for row, paths in zip(figures[index], solutions, strict=True):
            metres, degrees = np.hstack(
                [pose_errors(targets[side], arms[side].tool_pose(paths[side])) for side in arms]
            )
            row[:] = 100 * metres.mean(), 100 * metres.max(), degrees.mean(), degrees.max()
        both = ("{:.2f} / {:.2f} cm, {:.1f} / {:.1f}°".format(*row) for row in figures[index])
        show(f"{name}, episode {index}: mean / max", "; PyRoki ".join(both))
    ratio = their_time / our_time
    each = f"{1e6 * our_time / frames:.0f} µs a frame against {1e3 * their_time / frames:.2f} ms: {ratio:.0f}×"
    show(f"{name}: solving, once warm", each, "20×", ratio >= 20)

    # To and fro, so that the longer path has no jumps.
    longer = {side: np.vstack([path, path[::-1]] * 5) for side, path in targets.items()}
    growth = seconds(partial(trajectories, ours, longer), 5) / seconds(partial(trajectories, ours, targets), 15)
    show(f"{name}: ten times the frames", f"{growth:.1f}× the time", "12×", growth <= 12)
    single = seconds(partial(ours["left"].nearest, targets["left"][1], solutions[0]["left"][0]), 200)
    show(f"{name}: one target from a warm start", f"{1e6 * single:.0f} µs")
    return figures


def compare_commands(folder: Path) -> None:
    for name in (*ROBOTS, "yam"):
        command = ("replay", DATASET, "--robot", name, "--episode", 5, "--placement", "auto", "--out", folder / name)
        taken = seconds(partial(run, *command))
        worst = 100 * report_of(folder / name, 5)["ik"]["position_error_max_m"]
        figure = f"{worst:.2f} cm at worst; the command takes {taken:.1f} s"
        show(f"{name}, episode 5 with --placement auto", figure, "1 cm, 10 s", worst < 1 and taken < 10)
    for name in ROBOTS:
        ours, theirs = (
            seconds(
                partial(run, "replay", DATASET, "--robot", name, "--solver", solver, "--out", folder / solver / name)
            )
            for solver in ("trajectory", "pyroki")
        )
        figure = f"{ours:.1f} s against {theirs:.1f} s: {theirs / ours:.1f}×"
        show(f"{name}: the whole command on episode 0", figure, "3×", theirs / ours >= 3)


def main() -> None:
    figures = np.array([compare_solvers(name) for name in ROBOTS])
    worse = (figures[:, :3, 0] - figures[:, :3, 1]).reshape(-1, 2, 2).max(axis=(0, 2))
    figure = f"{worse[0]:+.3f} cm, {worse[1]:+.2f}°"
    show("episodes 0-2: the figure that is worst beside PyRoki's", figure, "+0.05 cm, +2°", all(worse <= (0.05, 2)))
    ours, theirs = figures[:, 3:, :, ::2].sum(axis=(0, 1))
    figure = f"{ours[0]:.1f} cm, {ours[1]:.1f}°; PyRoki {theirs[0]:.1f} cm, {theirs[1]:.1f}°"
    show("episodes 3 and 4: the sum of the means", figure, "12.1 cm, 120.5°", all(ours <= (12.1, 120.5)))
    with tempfile.TemporaryDirectory() as folder:
        compare_commands(Path(folder))


if __name__ == "__main__":
    main()
