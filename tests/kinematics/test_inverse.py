from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reenact.kinematics.arms import arms_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.inverse import ArmSolver, PointSolver
from reenact.robots import load_robot
from reenact.robots.config import IkConfig
from support.handumi import SMALL_ARMS, rotations

SEEDS = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def arm():
    return arms_of(load_robot(str(SMALL_ARMS)))["left"]


def distance(arm, path, targets):
    return np.linalg.norm(arm.tool_pose(path)[..., :3] - targets[..., :3], axis=-1)


def test_the_chain_agrees_with_mujoco_and_leaves_out_the_waist(g1):
    arm = arms_of(g1)["right"]
    joint_pos = np.tile(g1.home, (20, 1))
    joint_pos[:, arm.joints] = arm.spread(20)
    link, tool = Kinematics(g1).poses(["right_wrist_yaw_link"], joint_pos)[:, 0], arm.tool_pose(arm.spread(20))
    assert len(arm.joints) == 7
    assert tool[:, :3] == pytest.approx(link[:, :3] + rotations(link).apply([0.1, 0, 0]), abs=1e-9)
    assert rotations(tool).approx_equal(rotations(link), 1e-9).all()


def test_a_slide_is_solved_like_a_hinge(tmp_path):
    urdf = SMALL_ARMS.with_suffix(".urdf")
    (tmp_path / urdf.name).write_text(urdf.read_text().replace('_pan" type="revolute"', '_pan" type="prismatic"'))
    (tmp_path / "lift.yaml").write_text(SMALL_ARMS.read_text())
    arm = arms_of(load_robot(str(tmp_path / "lift.yaml")))["left"]
    targets = arm.tool_pose(arm.home) + np.outer(np.linspace(0, 1.5, 200), [0, 0, 1, 0, 0, 0, 0])
    assert distance(arm, ArmSolver(arm, IkConfig()).trajectory(targets), targets).max() < 1e-3


@given(SEEDS)
def test_a_path_that_the_arm_made_is_followed(arm, seed):
    a, b = np.random.default_rng(seed).uniform(*0.8 * arm.limits.T, (2, 6))
    targets = arm.tool_pose(a + (b - a) * np.sin(np.linspace(0, np.pi / 2, 150))[:, None] ** 2)
    assert distance(arm, ArmSolver(arm, IkConfig()).trajectory(targets), targets).max() < 0.002


@given(SEEDS, st.integers(1, 40), st.floats(0.005, 1))
def test_no_targets_however_wild_break_a_limit(arm, seed, frames, step):
    targets = np.random.default_rng(seed).normal(size=(frames, 7))
    targets[:, 3:] /= np.linalg.norm(targets[:, 3:], axis=1, keepdims=True)
    solver = ArmSolver(arm, IkConfig(max_joint_delta=step))
    path = solver.trajectory(targets)
    assert ((arm.limits[:, 0] <= path) & (path <= arm.limits[:, 1])).all()
    assert np.abs(np.diff(path, axis=0)).max(initial=0) <= step
    assert np.array_equal(path, solver.trajectory(targets))


def test_the_first_frame_takes_the_branch_that_the_last_one_needs(arm):
    # Leaning back over its base, the arm starts where it could also reach by turning round; but it cannot turn so far.
    made = np.linspace([1.0, -1.2, -0.8, -0.5, 0, 0], [-1.0, -1.2, -0.8, -0.5, 0, 0], 120)
    targets, solver = arm.tool_pose(made), ArmSolver(arm, IkConfig(max_joint_delta=0.05))
    greedy = [solver.nearest(targets[0], [1.0 - np.pi, 0.5, -0.5, 0, 0, 0])]
    for target in targets[1:]:
        greedy.append(solver.nearest(target, greedy[-1], max_step=0.05))
    assert distance(arm, np.array(greedy), targets).max() > 0.1
    assert distance(arm, solver.trajectory(targets), targets).max() < 0.001


def test_the_arm_sets_off_early_for_a_jump_that_the_step_limit_forbids(arm):
    made = np.tile(arm.home, (80, 1))
    made[40:, 0] = 0.6
    path = ArmSolver(arm, IkConfig(max_joint_delta=0.03)).trajectory(arm.tool_pose(made))
    # The least squares ramp is centred on the jump.
    assert path[[5, 40, 75], 0] == pytest.approx([0, 0.3, 0.6], abs=0.05)


@given(SEEDS)
def test_one_target_is_reached_from_a_warm_start(arm, seed):
    target = arm.tool_pose(arm.home + np.random.default_rng(seed).uniform(-0.2, 0.2, 6))
    assert distance(arm, ArmSolver(arm, IkConfig()).nearest(target, arm.home), target) < 1e-4


def test_a_point_is_in_the_frame_of_the_tools_link_however_the_tool_is_turned():
    robot, point = load_robot(str(SMALL_ARMS)), np.array([0.02, 0.0, 0.05])
    robot.arms["left"] = replace(robot.arms["left"], link_from_tool=np.array([0.1, 0, 0, 0.5, 0.5, 0.5, 0.5]))
    kinematics, solver = Kinematics(robot), PointSolver(robot, "left", point)
    kinematics.update(robot.home)
    link = kinematics.data.body(robot.arms["left"].link)
    pose = solver.arm.tool_pose(solver.arm.home)
    assert pose[:3] == pytest.approx(link.xpos + link.xmat.reshape(3, 3) @ point)
    assert abs(pose[3:] @ link.xquat) == pytest.approx(1)


def test_after_a_jump_of_the_target_the_tool_misses_by_far_less_than_on_a_straight_ramp():
    robot = load_robot("piper")
    arm, config = arms_of(robot)["left"], robot.config.ik
    for start, end in arm.spread(16).reshape(8, 2, -1):
        targets = arm.tool_pose(np.repeat([start, end], 150, axis=0))
        shares = 0.5 + (np.arange(300) - 149.5) * config.max_joint_delta / np.abs(end - start).max()
        ramp = start + np.outer(shares.clip(0, 1), end - start)
        path = ArmSolver(arm, config).trajectory(targets)
        assert (distance(arm, path, targets) ** 2).sum() < 0.5 * (distance(arm, ramp, targets) ** 2).sum()
