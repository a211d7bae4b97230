"""SONIC as a controller of one robot."""

import numpy as np

from reenact.control.servos import Servos, require_floating
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.body import sonic_body
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.standing import check_standing
from reenact.control.sonic.weights import weights_folder
from reenact.data import Command, ControllerInfo, Reference, State
from reenact.files import sha256_of
from reenact.robots import Robot
from reenact.settings import ControlSettings


class Sonic:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "sonic")
        self._robot, self._mode_given, body = robot, settings.sonic_mode, sonic_body()
        self._joints = robot.index(body.names, "SONIC drives the G1")
        self._servos = Servos(robot, self._joints, body.kp, body.kd)
        self.model = SonicModel(weights_folder(settings.policy), settings.device)
        self._weights = {path.name: sha256_of(path) for path in self.model.files}
        if self.model.encoder:
            check_standing(self.model, robot)

    def info_for(self, reference: Reference) -> ControllerInfo:
        body, mode = sonic_body(), self._mode(reference)
        self._batch_for(reference)  # What the episode lacks is told before anything is recorded.
        return ControllerInfo(
            name="sonic",
            actuation=body.actuation,
            tracked=tuple(name for name in body.names if mode != "teleop" or name in self._robot.group("arms")),
            weights=self._weights,
            notes=(f"SONIC's mode: {mode} (--sonic-mode to change).",),
        )

    def reset(self, reference: Reference, state: State) -> None:
        self._reference, self.batch = reference, self._batch_for(reference)
        self.batch.reset(state.root_pose[None, 3:])
        layout, joints = state.layout, self._joints
        assert layout.root
        self._pos, self._vel = layout.qpos_index[None, joints], layout.qvel_index[None, joints]
        self._quat, self._gyro = np.r_[layout.root.pose][None, 3:], np.r_[layout.root.velocity][None, 3:]
        self._frames = np.arange(reference.frames)[:, None]

    def follow(self, reference: Reference) -> None:
        """Go on with another reference, as a stream of motion needs."""
        self._reference, self._frames = reference, np.arange(reference.frames)[:, None]
        self.batch.follow([reference])

    def step(self, state: State) -> Command:
        qpos, qvel, frame = state.qpos, state.qvel, state.frame
        targets = self.batch.step(
            self._frames[frame], qpos[self._pos], qvel[self._vel], qpos[self._quat], qvel[self._gyro]
        )
        wanted = self._reference.joint_pos[min(frame + 1, len(self._frames) - 1)]
        return self._servos.command(wanted, targets[0], signals={"token": self.batch.token[0]})

    def _mode(self, reference: Reference) -> str:
        by_episode = "token" if "token" in reference.tracks else "g1" if reference.whole_body else "teleop"
        return self._mode_given or by_episode

    def _batch_for(self, reference: Reference) -> SonicBatch:
        batch = SonicBatch(self.model, self._mode(reference), self._robot)
        batch.follow([reference])
        return batch
