"""Running the chosen solver on the arms, once it is clear that they can start."""

import numpy as np

from reenact.data import Array
from reenact.errors import InputError, require
from reenact.geometry.poses import pose_errors
from reenact.kinematics.arms import Arm
from reenact.retarget.tools.targets import Targets, describe_bounds
from reenact.robots import Robot
from reenact.settings import RetargetSettings


def solve(
    robot: Robot, arms: dict[str, Arm], targets: dict[str, Array], settings: RetargetSettings
) -> tuple[dict[str, Array], float, int]:
    """Return each arm's joints (T, N), the least error at the first targets in metres, and the solver's iterations."""
    if settings.solver == "pyroki":
        require("--solver pyroki", "pyroki", "pyroki")
        from reenact.kinematics.frame_by_frame import FrameSolver

        solver = FrameSolver(arms, robot.config.ik)
        start, miss, iterations = solver.prepare(targets, settings.initial_position_tolerance_m)
        return solver.follow(targets, start), miss, iterations

    from reenact.kinematics.inverse import ArmSolver, trajectories

    solvers = {side: ArmSolver(arm, robot.config.ik) for side, arm in arms.items()}
    paths, misses = trajectories(solvers, targets), []
    for side, arm in arms.items():
        first = targets[side][:1]
        # The trajectory may start off target to suit later frames, so the first frame is also solved alone.
        starts = np.vstack([paths[side][:1], solvers[side].best_each(first)[0]])
        misses.append(pose_errors(first, arm.tool_pose(starts))[0].min())
    return paths, float(max(misses)), max(each.iterations for each in solvers.values())


def refuse_start(source: str, robot: Robot, miss: float, targets: Targets, settings: RetargetSettings) -> InputError:
    (_, nearest, _), (_, farthest, _) = targets.report["workspace_bounds_m"]
    cause = "Check the table's and the TCP's calibration."
    if targets.report["mode"] == "absolute-base":
        cause = "Check that the poses are in this robot's base frame, and which link they describe."
    elif targets.table and nearest + farthest < 0:
        cause = "Y is mostly negative, so the board lay beyond the work and not at its near edge."
    remedy = "Try --workspace-scale or --reach-limit"
    if settings.placement != "auto":
        remedy = "Pass --placement auto to fit the table to this recording"
    return InputError(
        f"{source}: {robot.name} cannot start: it gets no nearer than {100 * miss:.2f} cm to the first targets, and "
        f"{100 * settings.initial_position_tolerance_m:g} cm is allowed. The source TCP workspace bounds are "
        f"{describe_bounds(targets.report)}. {cause} {remedy}, or raise --initial-position-tolerance-m."
    )
