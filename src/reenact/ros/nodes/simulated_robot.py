"""A simulated robot behind the real one's interface: ros2_control's actions for arms, Unitree's topics for a G1."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from scipy.interpolate import CubicHermiteSpline
from sensor_msgs.msg import JointState

from reenact.control.pd import Pd
from reenact.data import Reference, State
from reenact.hardware.rig import GripperConfig, HardwareConfig, read_hardware
from reenact.hardware.simulated import SimulatedRobot, event, simulate_g1
from reenact.robots import Robot, load_robot, with_followers
from reenact.robots.g1 import is_g1
from reenact.ros.arms import GRIPPER_ACTIONS
from reenact.ros.node import Node
from reenact.settings import SimulatedRobotSettings


@dataclass(frozen=True)
class _Motion:
    goal: Any
    joints: Any
    curve: CubicHermiteSpline
    began: float


class SimulatedArms:
    def __init__(self, node: Node[SimulatedRobotSettings], robot: Robot, config: HardwareConfig) -> None:
        self._robot, self._pd, self._clock = robot, Pd(robot), node.rclpy.get_clock()
        self._body = SimulatedRobot(robot, self._pd.info.actuation, node.settings)
        self._names = [config.joint_names.get(name, name) for name in robot.joint_names]
        self._position, self._velocity = self._body.start.copy(), np.zeros_like(robot.home)
        self._motions: dict[str, _Motion] = {}
        self._states = node.rclpy.create_publisher(JointState, config.joint_states, 10)
        for side, arm in config.arms.items():
            ActionServer(
                node.rclpy,
                FollowJointTrajectory,
                arm.action,
                execute_callback=self._conclude,
                goal_callback=self._judge,
                handle_accepted_callback=partial(self._begin, side),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )
            if arm.gripper:
                kind = GRIPPER_ACTIONS[arm.gripper.type or "GripperCommand"]
                ActionServer(node.rclpy, kind, arm.gripper.action, partial(self._grip, side, arm.gripper))

    def run(self) -> None:
        names = self._robot.joint_names
        for state in self._body.states():
            for side, motion in list(self._motions.items()):
                now = min(time.monotonic() - motion.began, motion.curve.x[-1])
                cancelled = motion.goal.is_cancel_requested
                self._position[motion.joints] = state.joint_pos[motion.joints] if cancelled else motion.curve(now)
                self._velocity[motion.joints] = 0 if cancelled else motion.curve(now, 1)
                if cancelled or now == motion.curve.x[-1]:
                    event(f"{'hold' if cancelled else 'arrived'} {side}")
                    self._motions.pop(side).goal.execute()
            joints: Any = {"joint_pos": self._position[None], "joint_vel": self._velocity[None]}
            wanted = Reference(episode=0, joint_names=names, driven=names, **joints)
            self._pd.reset(wanted, state)
            self._body.advance(state, self._pd.step(state))
            if state.tick % 2 == 0 and self._body.fault != "silence":
                self._publish(self._body.reported(state))

    def _publish(self, state: State) -> None:
        assert state.effort is not None
        message = JointState(name=self._names, position=state.joint_pos.tolist(), velocity=state.joint_vel.tolist())
        message.header.stamp, message.effort = self._clock.now().to_msg(), state.effort.tolist()
        self._states.publish(message)

    def _judge(self, goal: Any) -> Any:
        names, points = goal.trajectory.joint_names, goal.trajectory.points
        whole = all(len(point.positions) == len(point.velocities) == len(names) for point in points)
        return GoalResponse.ACCEPT if points and whole and set(names) <= set(self._names) else GoalResponse.REJECT

    def _begin(self, side: str, goal: Any) -> None:
        began, trajectory = time.monotonic(), goal.request.trajectory
        joints, points = np.array([self._names.index(name) for name in trajectory.joint_names]), trajectory.points
        times = [0, *(point.time_from_start.sec + point.time_from_start.nanosec / 1e9 for point in points)]
        positions = [self._position[joints], *(point.positions for point in points)]
        velocities = [np.zeros(len(joints)), *(point.velocities for point in points)]
        self._motions[side] = _Motion(goal, joints, CubicHermiteSpline(times, positions, velocities), began)
        self._body.commanded()

    def _conclude(self, goal: Any) -> Any:
        goal.canceled() if goal.is_cancel_requested else goal.succeed()
        return FollowJointTrajectory.Result()

    def _grip(self, side: Any, gripper: GripperConfig, goal: Any) -> Any:
        command, is_parallel = goal.request.command, gripper.type == "ParallelGripperCommand"
        [position] = command.position if is_parallel else [command.position]
        opening = np.clip((position - gripper.closed) / (gripper.open - gripper.closed), 0, 1)
        fingers = with_followers(self._robot.arms[side].finger_positions(opening), self._robot.couplings)
        self._position[self._robot.index(fingers)] = list(fingers.values())
        event(f"grip {side} {position:g}")
        goal.succeed()
        if is_parallel:
            return ParallelGripperCommand.Result(state=command, reached_goal=True)
        return GripperCommand.Result(position=position, reached_goal=True)


def serve(node: Node[SimulatedRobotSettings]) -> None:
    robot = load_robot(node.settings.robot)
    config = read_hardware(node.settings.rig, robot)
    if is_g1(robot.joint_names):
        simulate_g1(robot, config.domain, node.settings)
    else:
        SimulatedArms(node, robot, config).run()
