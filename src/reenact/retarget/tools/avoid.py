"""--avoid-collisions, at the frames of the recording and again at the control rate."""

import numpy as np
from msgspec.structs import replace

from reenact.data import CONTROL_HZ, Array
from reenact.errors import InputError
from reenact.geometry.series import interpolate_poses
from reenact.kinematics.arms import Arm
from reenact.kinematics.avoidance import Avoider
from reenact.retarget.resample import Resampler
from reenact.retarget.tools.surroundings import Surroundings


def avoid_collisions(
    surroundings: Surroundings, arms: dict[str, Arm], solved: Array, targets: Array, time: Array, clearance_m: float
) -> tuple[Array, Array, str]:
    """Return collision-free joints at the recorded frames and at the control rate, and a note.

    `solved` is (F, J), and `targets` is (F, A, 7).
    """
    scene, chains, robot = surroundings.scene, list(arms.values()), surroundings.scene.robot
    if not scene.has_shapes:
        raise InputError(f"{robot.name} has no collision shapes. Add some, or leave out --avoid-collisions.")
    qpos, config, places = surroundings.qpos(solved), robot.config.ik, robot.layout.qpos_index
    (avoider := Avoider(scene, chains, clearance_m, config, qpos)).clear(qpos, targets)
    played, changed = Resampler(time).linear(qpos), (qpos[:, places] != solved).any(axis=1).sum()
    if changed and not avoider.gave_up:  # Resampling cuts the path's corners.
        at = np.arange(len(played)) / CONTROL_HZ
        between = np.stack([interpolate_poses(at, time, path) for path in targets.swapaxes(0, 1)], axis=1)
        config = replace(config, max_joint_delta=config.max_joint_delta / (CONTROL_HZ * np.diff(time).min()))
        (avoider := Avoider(scene, chains, clearance_m, config, played)).repair(played, between)
    note = f"avoiding collisions: {changed} frames changed, for a clearance of {1000 * clearance_m:g} mm"
    return qpos[:, places], played[:, places], note + "; the search gave up before it was clear" * avoider.gave_up
