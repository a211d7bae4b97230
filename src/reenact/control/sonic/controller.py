"""SONIC as a controller of one robot."""

import numpy as np
from numpy.typing import NDArray

from reenact.control.servos import Servos, dex3_joints, require_floating, within_lead
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.standing import check_standing
from reenact.control.sonic.weights import weights_folder
from reenact.data import Array, Command, ControllerInfo, Reference, State
from reenact.errors import InputError
from reenact.robots import Robot
from reenact.settings import ControlSettings


class Sonic:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "sonic")
        self._robot, self._mode_given, body = robot, settings.sonic_mode, sonic_joints()
        robot.index(body.names, "SONIC drives the G1")
        self._servos = Servos(robot, body)
        self.model = SonicModel(weights_folder(settings.policy), settings.device)
        self._warnings = check_standing(self.model, robot) if self.model.encoder else ()
        self._device = settings.device
        self._fingers = dex3_joints(robot)

    def info_for(self, reference: Reference) -> ControllerInfo:
        body, mode = sonic_joints(), self._mode(reference)
        self._batch_for(reference)  # Refuse an episode that lacks what the mode needs, before anything is recorded.
        return ControllerInfo(
            name="sonic",
            actuation=body.actuation,
            tracked=tuple(name for name in body.names if mode != "teleop" or name in self._robot.group("arms")),
            weights=self.model.weights,
            token_model=self.model.name,
            notes=(
                f"SONIC's mode: {mode} (--sonic-mode to change).",
                *self._warnings,
                *(token_notes(self.model, reference.tokens.model) if reference.tokens and mode == "token" else ()),
            ),
        )

    def reset(self, reference: Reference, state: State) -> None:
        self._reference, self.batch = reference, self._batch_for(reference)
        self.batch.reset(state.root_pose[None, 3:])
        self._frames = np.arange(reference.frames)[:, None]

    def follow(self, reference: Reference) -> None:
        """Switch to another reference without a reset, for streamed motion."""
        self._reference, self._frames = reference, np.arange(reference.frames)[:, None]
        self.batch.follow([reference])

    def step(self, state: State) -> Command:
        frame = state.frame
        targets = self.batch.step(state.qpos[None], state.qvel[None], self._frames[frame])
        wanted = self._reference.joint_pos[min(frame + 1, len(self._frames) - 1)]
        command = self._servos.command(wanted, targets[0], signals={"token": self.batch.inputs.token[0]})
        if len(fingers := self._fingers):
            command.position[fingers] = within_lead(wanted[fingers], state.joint_pos[fingers])
        return command

    def batch_of(self, count: int, reference: Reference) -> "SonicTrackers":
        from reenact.control.sonic.rebatch import batched_folder

        if (mode := self._mode(reference)) in ("token", "smpl"):
            raise InputError(
                f"--refine varies the robot's reference, which SONIC's mode {mode} does not see. Leave it out."
            )
        model = SonicModel(batched_folder(self.model.folder), self._device)
        return SonicTrackers(model, mode, self._robot, count)

    def _mode(self, reference: Reference) -> str:
        by_episode = "token" if reference.tokens else "g1" if reference.whole_body else "teleop"
        return self._mode_given or by_episode

    def _batch_for(self, reference: Reference) -> SonicBatch:
        batch = SonicBatch(self.model, self._mode(reference), self._robot)
        batch.follow([reference])
        return batch


class SonicTrackers:
    def __init__(self, model: SonicModel, mode: str, robot: Robot, count: int) -> None:
        self._batch, self._count = SonicBatch(model, mode, robot, count), count
        self._servos = Servos(robot, sonic_joints())
        self.kp, self.kd, self.terms = self._servos.kp, self._servos.kd, model.encoder_spec(mode).terms
        # The encoder has no history.
        self.memory, self.recall = self._batch.decoder.memory, self._batch.decoder.recall
        self._fingers, self._places = dex3_joints(robot), robot.layout.qpos_index[dex3_joints(robot)]

    def reset(self, reference: Reference, state: State) -> None:
        self.follow(reference)
        self._batch.reset(np.tile(state.root_pose[3:], (self._count, 1)))

    def follow(self, reference: Reference) -> None:
        self._joint_pos = reference.joint_pos
        self._batch.follow([reference])

    def step(self, qpos: Array, qvel: Array, frames: NDArray[np.intp]) -> tuple[Array, dict[str, Array]]:
        positions = self._servos.positions(self._joint_pos[frames + 1], self._batch.step(qpos, qvel, frames))
        positions[:, self._fingers] = within_lead(positions[:, self._fingers], qpos[:, self._places])
        return positions, {"token": np.asarray(self._batch.inputs.token, float)}


def token_notes(model: SonicModel, made_by: str | None) -> tuple[str, ...]:
    """Return a note on whether `model` matches the tokens. Another model's tokens decode into a wrong motion."""
    if made_by is None:
        return (f"Warning: the episode does not say which model made its tokens. They are decoded by {model.name}.",)
    if made_by != model.version:
        return (
            f"Warning: the tokens are those of SONIC's {made_by} model, and {model.name} decodes them into another "
            f"motion. Leave out --policy, or give {made_by}.",
        )
    return (f"The tokens are those of SONIC's {made_by} model, which decodes them.",)
