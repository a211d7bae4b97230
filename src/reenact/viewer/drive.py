"""A robot that walks in physics at a commanded velocity."""

import dataclasses

import mujoco
import numpy as np

from reenact.control.policy import Policy
from reenact.control.servos import Servos
from reenact.data import Array, ControllerInfo, Failure, State
from reenact.render.describe.gait import Gait
from reenact.robots import Robot
from reenact.scenes import build_scene, load_scene_config
from reenact.sim import Simulation
from reenact.viewer.drive_saver import Recording
from reenact.viewer.pad import STILL
from reenact.viewer.snapshot import Velocity
from reenact.wire.header import build_header

KEPT_SECONDS = 600
"""The recording that can be saved restarts after this many seconds."""


class Drive:
    """A simulated walking robot. It keeps the first policy's motor model when another policy takes over."""

    def __init__(self, robot: Robot, walker: Policy, scene: str | None = None) -> None:
        config, actuation = load_scene_config(scene or robot.default_scene), walker.spec.joints.actuation
        self._robot, self._walker, self.scene = robot, walker, build_scene(robot, config, actuation)
        model, info = self.scene.physics_model(), ControllerInfo(name="manual", actuation=actuation, wall_clock=True)
        header = build_header(self.scene, model, info, episode=0, task="manual drive", robot=robot.name)
        self._simulation = Simulation(header, model, config.success)
        self._standing = self._standing_qpos(config.start)
        self.falls = self.attempts = 0
        self.reset()

    @property
    def state(self) -> State:
        return self._simulation.state

    @property
    def failure(self) -> Failure | None:
        return self._simulation.failure

    @property
    def checkpoint(self) -> str:
        return next(iter(self._walker.actor.weights))

    @property
    def is_full(self) -> bool:
        """Whether the next step discards the recording so far."""
        return self.state.time >= KEPT_SECONDS and not self.failure

    def reset(self) -> None:
        self.attempts += 1
        self.seconds, self._weights = 0.0, dict[str, str]()
        self.command: Velocity = STILL
        """The velocity last given to the policy, clipped to the ranges that it was trained for."""
        self._walker.reset()
        self._simulation.start(self._standing)
        self.adopt(self._walker)

    def adopt(self, walker: Policy) -> None:
        walker.take_over(self._walker)
        self._walker, joints = walker, walker.spec.joints
        self._servos, self._rest = Servos(self._robot, joints), self._default_pose()
        self._weights |= walker.actor.weights

    def step(self, velocity: Velocity) -> None:
        """Advance one tick, unless the robot has fallen."""
        if self.failure:
            self.command = STILL
            return
        if self.is_full:
            self._simulation.restart_clock()
            self._weights = dict(self._walker.actor.weights)
        targets = self._walker.walk(self.state.qpos[None], self.state.qvel[None], np.array([velocity], float))
        given = self._walker.inputs.velocity[0].copy()
        self.command = tuple(given.tolist())
        self._simulation.advance(self._servos.command(self._rest, targets[0], signals={"velocity": given}))
        self.seconds += 1 / self.state.rates.control_hz
        self.falls += bool(self.failure)

    def recording(self) -> Recording:
        """Return the recording so far."""
        header = self._simulation.header
        controller = dataclasses.replace(header.controller, weights=dict(self._weights))
        header, start = dataclasses.replace(header, controller=controller), self.seconds - self.state.time
        return Recording(header, tuple(self._simulation.commands), self.failure, round(start, 6), self.seconds)

    def _default_pose(self) -> Array:
        """Return the policy's default pose (J,), with the home pose for joints that the policy does not know."""
        pose, joints = self._robot.home.copy(), self._walker.spec.joints
        pose[self._robot.index(joints.names)] = joints.default
        return pose

    def _standing_qpos(self, place: tuple[float, float]) -> Array:
        physics, layout = self._simulation.physics, self._simulation.header.layout
        model, data = physics.model, physics.data
        assert layout.root
        root = data.qpos[layout.root.pose]
        data.qpos[layout.qpos_index], root[:2] = self._default_pose(), place
        mujoco.mj_kinematics(model, data)
        root[2] -= min((sole[2] for sole in Gait(model, self.scene.base).soles(data).values()), default=0)
        mujoco.mj_forward(model, data)
        self.standing_com_height = float(data.subtree_com[model.body(self._robot.base).id, 2])
        return np.array(data.qpos)
