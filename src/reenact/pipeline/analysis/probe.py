"""Where a controller really puts the right hand: a sweep of wrist targets in the pelvis frame."""

import dataclasses
import itertools

import numpy as np

from reenact.control.sonic.standing import standing_reference
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError
from reenact.files import staged
from reenact.geometry.poses import compose
from reenact.kinematics.arms import arms_of
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.inverse import ArmSolver
from reenact.kinematics.three_points import THREE_POINTS, points_in_pelvis
from reenact.pipeline.analysis.probe_results import GRID, Sweep
from reenact.pipeline.models import ModelCache
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.replay.replayer import lock_step
from reenact.progress import Notes, progress_bar
from reenact.robots import Robot
from reenact.settings import ReplaySettings
from reenact.sim import Simulation

MOVE_SECONDS, SETTLE_SECONDS, WINDOW_SECONDS = 1.5, 1.5, 0.5
_RIGHT = 1


def probe(settings: ReplaySettings, out: str | None) -> str:
    """Writes probe.npz and probe.png, and gives the table."""
    if settings.controller in ("tracker", "node"):
        raise InputError(f"{settings.controller} takes no wrist targets. Probe sonic or decoupled.")
    models, notes = ModelCache(settings), Notes()
    robot, targets = models.robot({}), np.array(list(itertools.product(*GRID)))
    run = output_folder(out)
    files = [run / "probe.npz", run / "probe.png"]
    check_free(run, files)
    window = round(WINDOW_SECONDS * CONTROL_HZ)
    reached = np.full((len(targets), window, 3), np.nan)
    with progress_bar("probe", len(targets), "point") as bar:
        for row, target in enumerate(targets):
            reference = reach_for(robot, target)
            controller, info = models.controller(reference)
            notes.say(info.notes)
            simulation = Simulation(robot, reference, info, settings)
            joint_pos = np.array([state.joint_pos for state, _ in lock_step(simulation, controller, reference)])
            if simulation.outcome and simulation.outcome.ticks == simulation.ticks:
                reached[row] = points_in_pelvis(Kinematics(robot), joint_pos[-window:])[:, _RIGHT, :3]
            bar.update()
    sweep = Sweep(info.name, targets, reached)
    for path, write in zip(files, (sweep.save, sweep.plot), strict=True):
        with staged(path) as draft:
            write(draft)
    return "\n".join([sweep.table(), *map(str, files)])


def reach_for(robot: Robot, target: Array) -> Reference:
    """Stand, and move the right wrist point to `target` with the standing pose's orientation.

    It holds both forms of that wish: SONIC's three points, and arm joints by IK for controllers that follow joints.
    """
    reference = standing_reference(robot, round((MOVE_SECONDS + SETTLE_SECONDS) * CONTROL_HZ))
    points = np.repeat(points_in_pelvis(Kinematics(robot), reference.joint_pos[:1]), reference.frames, axis=0)
    share = np.clip(np.arange(reference.frames) / CONTROL_HZ / MOVE_SECONDS, 0, 1)[:, None]
    points[:, _RIGHT, :3] += share**2 * (3 - 2 * share) * (target - points[0, _RIGHT, :3])

    arm, offset = arms_of(robot)["right"], robot.config.arms["right"].tool_offset
    point_from_tool = np.array([*np.subtract(offset, THREE_POINTS["right_wrist_yaw_link"]), 1, 0, 0, 0])
    solver, joint_pos = ArmSolver(arm, robot.config.ik), reference.joint_pos.copy()
    for frame, tool in enumerate(compose(points[:, _RIGHT], point_from_tool)[1:], 1):
        joint_pos[frame, arm.joints] = solver.nearest(tool, joint_pos[frame - 1, arm.joints], pull=1.0)
    return dataclasses.replace(
        reference,
        joint_pos=joint_pos,
        joint_vel=np.gradient(joint_pos, 1 / CONTROL_HZ, axis=0),
        driven=(),
        tracks={"three_points": points.reshape(reference.frames, -1)},
    )
