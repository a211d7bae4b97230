"""A robot that walks in physics at a commanded velocity."""

import dataclasses
import platform
from pathlib import Path

import mujoco
import numpy as np

import reenact
from reenact.control.servos import Servos
from reenact.control.walking import Walker
from reenact.data import CONTROL_HZ, STEPS_PER_FRAME, Command, ControllerInfo, Outcome, State
from reenact.render.describe.gait import Gait
from reenact.robots import Robot
from reenact.robots.specs import layout_of
from reenact.scenes import build_scene, load_scene_config
from reenact.sim.physics import BlowUpError, Physics
from reenact.trace import Recorder
from reenact.viewer.moment import Velocity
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

    def __init__(self, robot: Robot, walker: Walker, scene: str | None = None) -> None:
        config = load_scene_config(scene or robot.default_scene)
        self._robot, self._walker, self._actuation = robot, walker, walker.policy.actuation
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
        return next(iter(self._walker.policy.weights))

    def reset(self) -> None:
        self.failure: str | None = None
        self.attempts += 1
        self.seconds = 0.0
        self._walker.reset()
        self._begin(self._standing)
        self.adopt(self._walker)

    def adopt(self, walker: Walker) -> None:
        walker.take_over(self._walker)
        self._walker, policy = walker, walker.policy
        self._servos = Servos(self._robot, policy.joints, policy.kp, policy.kd)
        self._weights |= policy.weights

    def step(self, velocity: Velocity) -> None:
        """One tick, unless the robot has fallen."""
        if self.failure:
            return
        if len(self._ticks) > KEPT_TICKS:
            self._begin(self._physics.snapshot())
        state, joints = self.state, self._walker.policy.joints
        targets = self._walker.step(state, state.joint_pos[joints], state.joint_vel[joints], velocity)
        command = self._servos.command(self._robot.home, targets, signals={"velocity": np.array(velocity)})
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
        self._initial, self.state, self._weights = snapshot, self._physics.state(), dict(self._walker.policy.weights)
        self._ticks: list[tuple[State, Command | None]] = [(self.state, None)]

    def _stand(self, place: tuple[float, float]) -> None:
        data, policy = self._physics.data, self._walker.policy
        assert self._layout.root
        root = data.qpos[self._layout.root.pose]
        data.qpos[self._layout.qpos_index] = self._robot.home
        data.qpos[self._layout.qpos_index[policy.joints]], root[:2] = policy.default, place
        mujoco.mj_kinematics(self._model, data)
        root[2] -= min((sole[2] for sole in Gait(self._model, self.scene.base).soles(data).values()), default=0)
        mujoco.mj_forward(self._model, data)
        self._height = float(root[2])
        self.standing_com_height = float(data.subtree_com[self._model.body(self._robot.base).id, 2])
