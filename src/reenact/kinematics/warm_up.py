"""Compiling every kernel ahead of its first use, by solving a tiny problem with each kind of cost and limit."""

import numpy as np

from reenact.kinematics.arms import arms_of
from reenact.kinematics.costs import ORIGIN, MarkerVectors, NoSliding, Smoothness, VectorTarget
from reenact.kinematics.inverse import ArmSolver
from reenact.kinematics.kernels.nearest import Field, Skin, probe_field, probe_skin
from reenact.kinematics.limits import AboveFloor
from reenact.kinematics.motion import Motion
from reenact.kinematics.solver import Convergence, Term, TrajectorySolver
from reenact.kinematics.tree import Marker
from reenact.robots import Robot


def compile_kernels(robot: Robot) -> None:
    """Compile all kernels. Any robot with an arm will do, since no kernel depends on the size of a tree."""
    arm = next(iter(arms_of(robot).values()))
    solver, targets = ArmSolver(arm, robot.config.ik), arm.tool_pose(arm.spread(3))
    solver.nearest(targets[0], arm.home)
    tip = Marker(arm.tool.body, arm.tool.pose[:3])
    costs: list[Term] = [
        MarkerVectors([VectorTarget(tip, ORIGIN, targets[:, :3], 1.0)]),
        NoSliding([(tip, np.ones(2))]),
        Smoothness(arm.tree, 1.0, order=2),
    ]
    limits = [AboveFloor([tip], 1.0, within_m=np.inf)]
    TrajectorySolver(arm.tree, costs, limits).solve(solver.trajectory(targets), Convergence(settled_rad=np.inf))

    point, poses = np.zeros((1, 3)), Motion(arm.tree, arm.home[None]).poses
    field = Field(point[0], 1.0, np.zeros((1, 1, 1), np.int32), point, point)
    probe_field(field, point, np.empty((1, 4)))
    skin = Skin(np.array([arm.tool.body]), point, np.zeros(1), np.arange(2), point)
    probe_skin(arm.tree, poses, skin, field, np.zeros((1, 1, 4)), 0.0, np.empty((1, 1, 2, 7)))
