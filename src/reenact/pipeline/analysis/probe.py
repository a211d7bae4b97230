"""Where a controller really puts the right hand: a sweep of wrist targets in the pelvis frame."""

import dataclasses
import itertools

import numpy as np

from reenact.control.sonic.standing import standing_reference
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError
from reenact.files import staged
from reenact.geometry.series import eased
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.inverse import PointSolver
from reenact.kinematics.three_points import points_in_pelvis
from reenact.pipeline.analysis.probe_results import GRID, Sweep
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.stepping import lock_step, start_simulation
from reenact.progress import Notes, progress_bar
from reenact.retarget.resample import velocity
from reenact.robots import Robot, load_robot
from reenact.robots.g1 import WRIST_POINT
from reenact.settings import ReplaySettings
from reenact.settings.jobs import ControllerJobSettings

MOVE_SECONDS, SETTLE_SECONDS, WINDOW_SECONDS = 1.5, 1.5, 0.5
_RIGHT = 1


def probe(job: ControllerJobSettings) -> str:
    """Run the sweep, write probe.npz and probe.png, and return the table."""
    settings = ReplaySettings(control=job.control, model=job.model)
    if job.control.controller in ("tracker", "node"):
        raise InputError(f"{job.control.controller} takes no wrist targets. Probe sonic or decoupled.")
    models, notes = ModelCache(settings), Notes()
    robot, targets = load_robot(job.model.robot_for(), job.model.hands), np.array(list(itertools.product(*GRID)))
    run = output_folder(job.out)
    files = [run / "probe.npz", run / "probe.png"]
    check_free(run, files)
    window = round(WINDOW_SECONDS * CONTROL_HZ)
    reached = np.full((len(targets), window, 3), np.nan)
    with progress_bar("probe", len(targets), "point") as bar:
        for row, target in enumerate(targets):
            reference = reach_for(robot, target)
            controller, info = models.controller(reference)
            simulation = start_simulation(robot, reference, info, settings)
            notes.say(simulation.header.notes)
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
    """Return a standing reference that moves the right wrist point to `target` without rotating it.

    It has the target both as SONIC's three points and as arm joints from IK, for controllers that follow joints.
    """
    reference = standing_reference(robot, round((MOVE_SECONDS + SETTLE_SECONDS) * CONTROL_HZ))
    points = np.repeat(points_in_pelvis(Kinematics(robot), reference.joint_pos[:1]), reference.frames, axis=0)
    share = np.clip(np.arange(reference.frames) / CONTROL_HZ / MOVE_SECONDS, 0, 1)[:, None]
    points[:, _RIGHT, :3] += eased(share) * (target - points[0, _RIGHT, :3])

    solver, joint_pos = PointSolver(robot, "right", WRIST_POINT), reference.joint_pos.copy()
    for frame in range(1, reference.frames):
        before = joint_pos[frame - 1, solver.joints]
        joint_pos[frame, solver.joints] = solver.each(points[frame, _RIGHT][None], before[None])[0]
    tracks = {"three_points": points.reshape(reference.frames, -1)}
    return dataclasses.replace(reference, joint_pos=joint_pos, joint_vel=velocity(joint_pos), driven=(), tracks=tracks)
