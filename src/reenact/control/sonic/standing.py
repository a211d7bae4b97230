"""The check that a SONIC model gives near-zero actions for a robot that stands in its default pose."""

import numpy as np

from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.model import SonicModel
from reenact.data import Reference
from reenact.errors import ReenactError
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

MAX_STANDING_ACTION = 0.5
_TICKS = 10


def standing_reference(robot: Robot, frames: int = 1) -> Reference:
    body, pose = sonic_joints(), robot.home.copy()
    pose[robot.index(body.names)] = body.default
    root_pose = (0, 0, -Kinematics(robot).lowest_point(pose), 1, 0, 0, 0)
    return Reference(
        episode=0,
        joint_names=robot.joint_names,
        joint_pos=np.tile(pose, (frames, 1)),
        joint_vel=np.zeros((frames, len(pose))),
        driven=body.names,
        root_pose=np.tile(root_pose, (frames, 1)),
        root_vel=np.zeros((frames, 6)),
    )


def check_standing(model: SonicModel, robot: Robot) -> tuple[str, ...]:
    """Run the check and return any warning. Only v1.1 raises an error, as the bound is known only for it."""
    batch, standing = SonicBatch(model, "g1", robot), standing_reference(robot)
    batch.follow([standing])
    batch.reset(np.eye(1, 4))
    qpos, qvel = Kinematics(robot).qpos_of(standing.joint_pos, standing.root_pose), np.zeros((1, robot.layout.nv))
    for _ in range(_TICKS):  # Fill the history with a robot at rest.
        batch.inputs.action[:] = 0
        batch.step(qpos, qvel, np.zeros(1, np.intp))
    if (largest := float(np.abs(batch.inputs.action).max())) < MAX_STANDING_ACTION:
        return ()
    problem = (
        f"SONIC in {model.folder} fails the standing check: its largest action is {largest:.2f}, and v1.1's is "
        f"under {MAX_STANDING_ACTION}. Likely causes: the encoder, the decoder and their configuration "
        "are not of one version; or the model was trained with another joint order than Isaac Lab's, with 6D "
        "rotations column by column, or with its history newest first."
    )
    if model.version == "v1_1":
        raise ReenactError(problem)
    return (f"Warning: {problem}",)
