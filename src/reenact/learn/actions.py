"""What a policy's action means. Every action lies in [-1, 1]."""

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.formats import load_spec
from reenact.control.servos import Servos
from reenact.control.sonic.joints import sonic_joints
from reenact.data import Array, ControllerInfo
from reenact.geometry.rotations import from_rotation_vector
from reenact.kinematics.inverse import PointSolver
from reenact.learn.body_controllers import BODY_CONTROLLERS, BodyController
from reenact.robots.g1 import ENVELOPES, WRIST_POINT
from reenact.robots.hands import HandedRobot
from reenact.sim import Batch

POLICY_HZ = 25
MAX_TURN = 0.6
"""The wrist's largest rotation about each axis, in radians."""
MAX_JOINT_OFFSET = 0.5
# Rate limits: a jump of the target would jerk the arm and unbalance the legs.
_SPEED, _CLOSING_RATE, _TURN_RATE = 0.4, 3.0, 2.0


class WristActions:
    """Actions of wrist position in the envelope (3), hand closure (1) and, optionally, wrist rotation (3)."""

    def __init__(self, robot: HandedRobot, controller: str, count: int, policy: str | None, orientation: bool) -> None:
        self.body: BodyController = BODY_CONTROLLERS[controller](robot, count, policy)
        self.info, self.servos, self.size = self.body.info, self.body.servos, 7 if orientation else 4
        self.envelope = lower, upper = ENVELOPES[controller]
        self._centre, self._half = (lower + upper) / 2, (upper - lower) / 2
        self._most = np.r_[_SPEED / self._half, 2 * _CLOSING_RATE, [_TURN_RATE / MAX_TURN] * 3] / POLICY_HZ
        # The hand starts open, back and out to the side, clear of the object.
        self._first = np.array([-0.6, -1, -0.2, -1, 0, 0, 0])
        self._held = np.tile(self._first, (count, 1))

        self._open, self._closed = self.body.stance.copy(), self.body.stance.copy()
        for name, joints in robot.hands.fingers.items():
            if name.startswith("right"):
                self._open[robot.index(joints)], self._closed[robot.index(joints)] = np.array([*joints.values()]).T
        for follower, rule in robot.linkages.items():
            for pose in (self._open, self._closed):
                pose[robot.index([follower])] = rule.at(pose[robot.index([rule.leader])])
        solver, self.start = PointSolver(robot, "right", WRIST_POINT), self._open.copy()
        self.start[solver.joints] = solver.each(self._points()[:1], self.start[None, solver.joints])[0]
        self._fingers = robot.index(name for name in robot.group("fingers") if name.lower().startswith("r"))

    def reset(self, robots: NDArray[np.intp]) -> None:
        self._held[robots] = self._first
        self.body.reset(robots, self.start)

    def apply(self, worlds: Batch, actions: Array) -> None:
        held, most = self._held[:, : self.size], self._most[: self.size]
        held += np.clip(actions - held, -most, most)
        self.body.aim(self._points())
        wanted = self._open + (self._held[:, 3:4] + 1) / 2 * (self._closed - self._open)
        for _ in range(2):
            position, torque = wanted.copy(), np.zeros_like(wanted)
            self.body.command(worlds, position, torque)
            worlds.step(self.servos.commands(position, torque))

    def observe(self, worlds: Batch) -> list[Array]:
        return [self._held[:, : self.size], worlds.qpos[:, worlds.layout.qpos_index[self._fingers]]]

    def action_for(self, points: Array) -> Array:
        """Return the position actions (N, 3) that ask for these wrist positions."""
        return (points - self._centre) / self._half

    def _points(self) -> Array:
        turn = from_rotation_vector(MAX_TURN * self._held[:, 4:])
        return np.hstack([self._centre + self._half * self._held[:, :3], turn])


class JointActions:
    """An offset from the standing pose for every joint. The controller lends only its gains and motors."""

    def __init__(self, robot: HandedRobot, controller: str) -> None:
        motors = sonic_joints() if controller == "sonic" else load_spec(robot.policy(controller), robot).joints
        self.servos = Servos(robot, motors)
        self.info = ControllerInfo(name="joint actions", actuation=motors.actuation)
        self.start, self.size, self._limits = robot.home, len(robot.home), robot.limits.T
        self._scale = np.full(self.size, MAX_JOINT_OFFSET)
        fingers = robot.index(robot.group("fingers"))
        self._scale[fingers] = np.abs(robot.limits[fingers]).max(axis=1)

    def reset(self, robots: NDArray[np.intp]) -> None:
        """Do nothing: joint actions have no state."""

    def apply(self, worlds: Batch, actions: Array) -> None:
        position = np.clip(self.start + self._scale * actions, *self._limits)
        for _ in range(2):
            worlds.step(self.servos.commands(position, np.zeros_like(position)))

    def observe(self, worlds: Batch) -> list[Array]:
        layout = worlds.layout
        return [worlds.qvel[:, :6], worlds.qpos[:, layout.qpos_index] - self.start, worlds.qvel[:, layout.qvel_index]]
