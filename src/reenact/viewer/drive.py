"""A robot that walks in physics at a commanded velocity."""

import dataclasses
import platform
from pathlib import Path

import mujoco
import numpy as np

import reenact
from reenact.control.policy import Policy
from reenact.control.servos import Servos
from reenact.data import CONTROL_HZ, STEPS_PER_FRAME, Array, Command, ControllerInfo, Outcome, State
from reenact.render.describe.gait import Gait
from reenact.robots import Robot
from reenact.robots.specs import layout_of
from reenact.scenes import build_scene, load_scene_config
from reenact.sim.physics import BlowUpError, Physics
from reenact.trace import Recorder
from reenact.viewer.snapshot import Velocity
from reenact.wire.exchange import encode_command
from reenact.wire.header import Header

KEPT_TICKS = 600 * CONTROL_HZ
"""After so many, what can be saved begins afresh."""
_FALLEN_HEIGHT, _FALLEN_UPRIGHT = 0.5, 0.4


@dataclasses.dataclass(frozen=True)
class Recording:
    header: Header
    ticks: list[tuple[State, Command | None]]
    """Each state, with the command that led to it."""
    failure: str | None

    def save(self, run: Path) -> Path:
        episode, before = self.header.episode, self.ticks[0][0]
        with Recorder(run, self.header, None, {}) as recorder:
            for state, command in self.ticks:
                state = dataclasses.replace(state, episode=episode)
                recorder.add(state, encode_command(before, command) if command else None)
                before = state
            recorder.close(Outcome(episode=episode, ticks=len(self.ticks), failure=self.failure))
        return recorder.folder


class Drive:
    """The motors stay those of the first policy, whichever takes over."""

    state: State
    _weights: dict[str, str]

    def __init__(self, robot: Robot, walker: Policy, scene: str | None = None) -> None:
        config = load_scene_config(scene or robot.default_scene)
        self._robot, self._walker, self._actuation = robot, walker, walker.spec.joints.actuation
        self.scene = build_scene(robot, config, self._actuation)
        self._model = self.scene.physics_model()
        self._layout = layout_of(self._model, self.scene.base)
        self._physics = Physics(self._model, self._layout, STEPS_PER_FRAME, 0)
        self._stand(config.start)
        self._standing = self._physics.snapshot()
        self.falls = self.attempts = 0
        self.reset()

    @property
    def checkpoint(self) -> str:
        return next(iter(self._walker.actor.weights))

    def reset(self) -> None:
        self.failure: str | None = None
        self.attempts += 1
        self.seconds = 0.0
        self._walker.reset()
        self._begin(self._standing)
        self.adopt(self._walker)

    def adopt(self, walker: Policy) -> None:
        walker.take_over(self._walker)
        self._walker, joints = walker, walker.spec.joints
        self._servos, self._rest = Servos(self._robot, joints), self._default_pose()
        self._weights |= walker.actor.weights

    def step(self, velocity: Velocity) -> None:
        """One tick, unless the robot has fallen."""
        if self.failure:
            return
        if len(self._ticks) > KEPT_TICKS:
            self._begin(self._physics.snapshot())
        targets = self._walker.walk(self.state.qpos[None], self.state.qvel[None], np.array([velocity], float))
        command = self._servos.command(self._rest, targets[0], signals={"velocity": np.array(velocity)})
        try:
            self.state = self._physics.advance(command)
        except BlowUpError:
            self.failure = f"numerical blow-up after {self.seconds:.2f} s"
        else:
            self._ticks.append((self.state, command))
            self.seconds += 1 / CONTROL_HZ
            _, _, height, _, x, y, _ = self.state.root_pose.tolist()
            if height < _FALLEN_HEIGHT * self._height or 1 - 2 * (x * x + y * y) < _FALLEN_UPRIGHT:
                self.failure = f"fell at {self.seconds:.2f} s"
        self.falls += bool(self.failure)

    def recording(self, episode: int) -> Recording:
        weights = dict(self._weights)
        header = Header(
            episode=episode,
            task="manual drive",
            robot=self._robot.name,
            controller=ControllerInfo(name="manual", actuation=self._actuation, weights=weights, wall_clock=True),
            layout=self._layout,
            scene=self.scene,
            initial_state=self._initial,
            versions={"reenact": reenact.__version__, "mujoco": mujoco.__version__, "machine": platform.machine()},
        )
        return Recording(header, list(self._ticks), self.failure)

    def _begin(self, snapshot: tuple[float, ...]) -> None:
        self._physics.restore(snapshot)
        self._initial, self.state, self._weights = snapshot, self._physics.state(), dict(self._walker.actor.weights)
        self._ticks: list[tuple[State, Command | None]] = [(self.state, None)]

    def _default_pose(self) -> Array:
        """(J,) the policy's, and the robot's home pose for the joints that the policy does not know."""
        pose, joints = self._robot.home.copy(), self._walker.spec.joints
        pose[self._robot.index(joints.names)] = joints.default
        return pose

    def _stand(self, place: tuple[float, float]) -> None:
        data = self._physics.data
        assert self._layout.root
        root = data.qpos[self._layout.root.pose]
        data.qpos[self._layout.qpos_index], root[:2] = self._default_pose(), place
        mujoco.mj_kinematics(self._model, data)
        root[2] -= min((sole[2] for sole in Gait(self._model, self.scene.base).soles(data).values()), default=0)
        mujoco.mj_forward(self._model, data)
        self._height = float(root[2])
        self.standing_com_height = float(data.subtree_com[self._model.body(self._robot.base).id, 2])
