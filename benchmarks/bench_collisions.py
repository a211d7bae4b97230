"""Finding collisions against a kinematic replay, and avoiding them against mink, on REENACT_SAMPLES/handumi_derived."""

import os
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import mink
import numpy as np
from harness import show
from mujoco import MjModel

import reenact
from reenact.data import Array
from reenact.geometry.poses import compose, invert, pose_errors
from reenact.kinematics.arms import arms_of
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.inverse import ArmSolver, trajectories
from reenact.retarget.tools.avoid import avoid_collisions
from reenact.retarget.tools.surroundings import Surroundings
from reenact.robots import Robot
from reenact.scenes import choose_scene, collision_scene
from reenact.settings import RetargetSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.collisions import colliding_pairs, deepest

SAMPLES = Path(os.environ["REENACT_SAMPLES"])
CLEARANCE_M = RetargetSettings().clearance_m
# As in mink's examples: a frame is iterated until it settles, twenty times at most.
ITERATIONS, SETTLED_RAD = 20, 1e-3


class Box(mink.Limit):
    """The joint limits, and the step limit from the frame before."""

    lower = upper = np.zeros(0)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> mink.Constraint:
        eye, q = np.eye(configuration.nv), configuration.q
        return mink.Constraint(np.vstack([eye, -eye]), np.r_[self.upper - q, q - self.lower])


def with_mink(robot: Robot, model: MjModel, targets: Array, given: Array, iterations: int) -> tuple[Array, float]:
    """Joints (T, J), and seconds. It starts from `given[0]`, and takes its fingers from there too."""
    ik, arms, box, configuration = robot.config.ik, arms_of(robot), Box(), mink.Configuration(model)
    tasks = [mink.FrameTask(robot.arms[side].link, "body", ik.position_weight, ik.rotation_weight) for side in arms]
    offsets = [invert(robot.arms[side].link_from_tool) for side in arms]
    pairs = [([a], [b]) for a, b in colliding_pairs(model)]
    limit = mink.CollisionAvoidanceLimit(model, pairs, 0.85, CLEARANCE_M, collision_detection_distance=0.05)
    is_arm = np.isin(np.arange(model.nq), np.concatenate([arm.joints for arm in arms.values()]))
    path, posture, q = given.copy(), mink.PostureTask(model, ik.smoothness_weight), given[0]
    began = time.perf_counter()
    for frame, poses in enumerate(targets):
        for task, pose, offset in zip(tasks, poses, offsets, strict=True):
            task.set_target(mink.SE3(np.roll(compose(pose, offset), 4)))
        q = np.where(is_arm, q, given[frame])
        box.lower = np.where(is_arm, np.maximum(robot.limits[:, 0], q - ik.max_joint_delta), q - 1e-6)
        box.upper = np.where(is_arm, np.minimum(robot.limits[:, 1], q + ik.max_joint_delta), q + 1e-6)
        configuration.update(q)
        for _ in range(iterations):
            posture.set_target(configuration.q)
            try:
                change = mink.solve_ik(configuration, [*tasks, posture], 1.0, "daqp", limits=[box, limit])
            except mink.NoSolutionFound:
                break
            configuration.integrate_inplace(change, 1.0)
            if np.abs(change).max() < SETTLED_RAD:
                break
        q = path[frame] = configuration.q
    return path, time.perf_counter() - began


def compare_avoidance(name: str) -> Array:
    """Seconds: ours, mink's, and mink's with one iteration a frame."""
    robot, dataset, seconds = reenact.load_robot(name), reenact.open_dataset(SAMPLES / "handumi_derived"), np.zeros(3)
    arms, frames = arms_of(robot), 0
    solvers = {side: ArmSolver(arm, robot.config.ik) for side, arm in arms.items()}
    for index, episode in enumerate(dataset):
        options = {"deployment_profile": "sim", "initial_position_tolerance_m": 0.02}
        plain, avoided = (
            reenact.retarget_episode(episode, robot, **options, avoid_collisions=on) for on in (False, True)
        )
        targets = plain.ik.series["target"]
        scene = choose_scene(robot, None, None, plain.ik.robot_from_table, index)
        model = collision_scene(robot, scene.config)
        surroundings, began = Surroundings(robot, scene, None), time.perf_counter()
        trajectories(solvers, dict(zip(arms, targets.swapaxes(0, 1), strict=True)))
        avoid_collisions(surroundings, arms, plain.ik.series["qpos"], targets, episode.time, CLEARANCE_M)
        ours = time.perf_counter() - began
        # mink is given our first frame, which is clear of collisions and on a good branch.
        start = avoided.ik.series["qpos"]
        (path, theirs), (_, once) = (with_mink(robot, model, targets, start, most) for most in (ITERATIONS, 1))
        seconds, frames = np.add(seconds, (ours, theirs, once)), frames + len(targets)
        tools = np.stack([arm.tool_pose(path[:, arm.joints]) for arm in arms.values()], axis=1)
        before, after, peers = (
            100 * e for e in (plain.ik.position_error_m, avoided.ik.position_error_m, pose_errors(targets, tools)[0])
        )
        depths = [1000 * deepest(model, each) for each in (plain.joint_pos, avoided.joint_pos, path)]
        figure = f"{depths[0]:.1f} → {depths[1]:.1f} mm deep; mean error {before.mean():.2f} → {after.mean():.2f} cm"
        if depths[0] <= 1:
            moved = max(abs(after.mean() - before.mean()), abs(after.max() - before.max()))
            show(
                f"{name} {index}, clear",
                f"{figure}, changed by {moved:.2f}",
                "1 mm, 0.1 cm",
                depths[1] <= 1 and moved <= 0.1,
            )
        else:
            figure += f"; mink {peers.mean():.2f} cm, {depths[2]:.1f} mm deep"
            show(f"{name} {index}, colliding", figure, "1 mm, mink's", depths[1] <= 1 and after.mean() <= peers.mean())
    ours, theirs, once = 1000 * seconds / frames
    show(f"{name}: ms a frame", f"{ours:.2f}; mink {theirs:.2f}: {theirs / ours:.1f}×; with one iteration {once:.2f}")
    return seconds


def compare_checking(folder: Path, dataset: Path | str, **settings: object) -> None:
    taken = np.full(2, np.inf)
    for attempt in range(8):
        with mock.patch.object(CollisionModel, "has_shapes", False) if attempt % 2 else nullcontext():
            began = time.perf_counter()
            reenact.replay(dataset, **settings, controller="kinematic", out=folder / str(attempt))
            taken[attempt % 2] = min(taken[attempt % 2], time.perf_counter() - began)
    ratio = taken[0] / taken[1]
    show(
        f"{Path(dataset).name}: a kinematic replay with the check", f"{taken[0]:.2f} s: {ratio:.2f}×", "2×", ratio <= 2
    )


def main() -> None:
    ours, theirs, once = sum(map(compare_avoidance, ("openarmv1", "piper", "trlc_dk1", "axol")))
    show(
        "avoidance, all", f"{theirs / ours:.1f}× mink; {once / ours:.1f}× with one iteration", "5×", theirs >= 5 * ours
    )
    with tempfile.TemporaryDirectory() as folder:
        compare_checking(Path(folder, "g1"), "sample:dance")
        compare_checking(Path(folder, "so"), SAMPLES / "arms/so101_bimanual_degrees")
        compare_checking(Path(folder, "axol"), SAMPLES / "handumi_derived", robot="axol", episode=4)


if __name__ == "__main__":
    main()
