"""The planner on a rod with one joint, where the right answer is known."""

import numpy as np
import pytest

from reenact.data import ControllerInfo
from reenact.geometry.rotations import lengths
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.costs import Collision, Cost, JointPosition, Term, Window, body_poses
from reenact.planning.joint_offsets import JointOffsets
from reenact.planning.optimisers import Blend, CrossEntropy
from reenact.planning.planner import Horizon, Planner
from reenact.planning.sampling import SAMPLING_BUDGETS, SamplingBudget, SamplingSearch
from reenact.robots import load_robot
from reenact.sim import build_simulation
from support.models import pendulum, resting


def planned_angles(robot, terms, optimiser=Blend, budget=SAMPLING_BUDGETS["quick"]):
    reference = resting(robot, 2)
    simulation = build_simulation(robot, reference, ControllerInfo(name="pd"))
    space, cost = JointOffsets(robot, reference, simulation.state), Cost(terms)
    with SamplingSearch(robot, simulation, cost, space, optimiser(space, cost), budget) as search:
        for command in Planner(search).plan():
            simulation.advance(command)
    assert simulation.outcome.success
    return simulation.qpos_by_frame[:, 0]


def angle(value):
    return JointPosition(np.array([0]), np.full((100, 1), value))


@pytest.mark.parametrize("optimiser", [Blend, CrossEntropy])
def test_each_optimiser_brings_a_joint_to_where_the_cost_wants_it(tmp_path, optimiser):
    angles = planned_angles(
        pendulum(tmp_path), [Term("aim", angle(0.06), 1.0)], optimiser, SAMPLING_BUDGETS["thorough"]
    )
    assert np.abs(angles[50:] - 0.06).mean() < 0.02


def test_it_goes_back_from_a_limit_that_it_saw_too_late(tmp_path):
    robot, gate = pendulum(tmp_path), (np.arange(100) >= 60) & (np.arange(100) <= 65)
    terms = [Term("stay", angle(0.0), 0.1), Term("gate", angle(0.15), 5.0, gate, limit_m=0.03)]
    misses = [
        np.abs(
            planned_angles(robot, terms, budget=SamplingBudget(Horizon(10, 5, retries), 2, 5, 1, 0.0))[[60, 65]] - 0.15
        ).max()
        for retries in (0, 8)
    ]
    assert misses[0] > 0.03 > misses[1]


def test_a_collision_costs_its_depth_though_physics_would_not_simulate_it(tmp_path):
    arms = "".join(
        f'<body name="{name}" pos="0 {at} 1"><joint name="{name}" type="slide" axis="0 1 0"/>'
        f'<body><joint name="{name}_tip"/><geom size="0.1" contype="2" conaffinity="0"/></body>'
        '<geom size="0.01" contype="0" conaffinity="0"/></body>'
        for name, at in (("left", 0.3), ("right", -0.3))
    )
    (tmp_path / "arms.xml").write_text(f"<mujoco><worldbody>{arms}</worldbody></mujoco>")
    robot = load_robot(str(tmp_path / "arms.xml"))
    scene, qpos = CollisionModel(robot, robot.model), np.array([[0, 0, 0, 0], [-0.43, 0, 0, 0.0]])
    window = Window(scene, 0, qpos[None], body_poses(scene, qpos)[None])
    assert lengths(Collision()(window))[0, :, 0] == pytest.approx([0, 0.03 + Collision.margin_m])
