"""Arms behind ros2_control: trajectory and gripper actions, and joint states."""

import math
import time
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectoryPoint

from reenact.data import Array
from reenact.hardware.arms import JointReading
from reenact.hardware.rig import HardwareConfig
from reenact.wire.cdr import nanoseconds

GRIPPER_ACTIONS = {"GripperCommand": GripperCommand, "ParallelGripperCommand": ParallelGripperCommand}
_SUCCEEDED = 4
_CONFIRM_SECONDS = 2.0


class RosArms:
    """`node` is an rclpy node that another thread spins."""

    def __init__(self, node: Any, config: HardwareConfig) -> None:
        self._node, self._config = node, config
        self._arms: dict[Any, Any] = {
            side: ActionClient(node, FollowJointTrajectory, arm.action) for side, arm in config.arms.items()
        }
        self._grippers: dict[Any, Any] = {side: arm.gripper for side, arm in config.arms.items() if arm.gripper}
        self._grips: dict[str, tuple[Any, Any]] = {}
        self._measured: dict[str, JointReading] = {}
        self._stamps: dict[str, float] = {}
        self._clock_offset = math.inf
        self._sent: list[Any] = []
        self._accepted: list[float] = []
        self._fault: str | None = None
        node.create_subscription(JointState, config.joint_states, self._on_state, qos_profile_sensor_data)

    def missing(self, seconds: float) -> list[str]:
        deadline = time.monotonic() + seconds
        clients = {self._config.arms[side].action: client for side, client in self._arms.items()}
        for side, gripper in self._grippers.items():
            kind = GRIPPER_ACTIONS[gripper.type or self._announced_type(gripper.action, deadline)]
            clients[gripper.action] = ActionClient(self._node, kind, gripper.action)
            self._grips[side] = kind, clients[gripper.action]
        return [
            name
            for name, client in clients.items()
            if not client.wait_for_server(max(0.01, deadline - time.monotonic()))
        ]

    def _announced_type(self, action: str, deadline: float) -> str:
        name = self._node.resolve_topic_name(action)
        while time.monotonic() < deadline:
            for kind in dict(get_action_names_and_types(self._node)).get(name, ()):
                if (short := kind.rpartition("/")[2]) in GRIPPER_ACTIONS:
                    return str(short)
            time.sleep(0.05)
        return "GripperCommand"

    def measured(self) -> dict[str, JointReading]:
        return self._measured

    def follow(self, side: str, names: Sequence[str], times: Array, positions: Array, velocities: Array) -> None:
        goal = FollowJointTrajectory.Goal()
        goal.trajectory.joint_names = list(names)
        # The first point is where the arm is, and ros2_control starts from there by itself.
        for seconds, position, velocity in zip(times[1:], positions[1:].tolist(), velocities[1:].tolist(), strict=True):
            whole, rest = divmod(nanoseconds(float(seconds)), 10**9)
            point = JointTrajectoryPoint(
                positions=position, velocities=velocity, time_from_start=Duration(sec=whole, nanosec=rest)
            )
            goal.trajectory.points.append(point)
        self._sent.append(self._arms[side].send_goal_async(goal))
        self._sent[-1].add_done_callback(lambda answer: self._on_answer(side, answer.result()))

    def fault(self) -> str | None:
        return self._fault

    def started(self) -> float | None:
        return max(self._accepted) if len(self._accepted) == len(self._arms) else None

    def grip(self, side: str, position: float) -> None:
        (kind, client), gripper = self._grips[side], self._grippers[side]
        goal = kind.Goal()
        if kind is GripperCommand:
            goal.command.position, goal.command.max_effort = position, gripper.max_effort
        else:  # If no effort is given, ros2_control's controller uses its default.
            goal.command.name, goal.command.position = [gripper.joint] * bool(gripper.joint), [position]
            goal.command.effort = [gripper.max_effort] * bool(gripper.max_effort)
        client.send_goal_async(goal).add_done_callback(lambda answer: self._on_grip(side, answer.result()))

    def hold(self) -> bool:
        unanswered, cancels, deadline = list(self._sent), [], time.monotonic() + _CONFIRM_SECONDS
        while time.monotonic() < deadline:
            for goal in [goal for goal in unanswered if goal.done()]:
                unanswered.remove(goal)
                cancels += [goal.result().cancel_goal_async()] if goal.result().accepted else []
            if not unanswered and all(cancel.done() for cancel in cancels):
                return True
            time.sleep(0.002)
        return False

    def _on_state(self, message: Any) -> None:
        now, heard = time.monotonic(), {}
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        if stamp:  # Estimate the offset of the robot's clock from the message with the least delay.
            self._clock_offset = min(self._clock_offset, now - stamp)
        series = (chain(each, repeat(math.nan)) for each in (message.velocity, message.effort))
        for name, *values in zip(message.name, message.position, *series, strict=False):
            if not stamp or stamp != self._stamps.get(name):  # A driver that has hung may repeat its last message.
                heard[name] = JointReading(now, stamp + self._clock_offset if stamp else now, *values)
                self._stamps[name] = stamp
        self._measured = self._measured | heard

    def _on_grip(self, side: str, handle: Any) -> None:
        if not handle.accepted:
            self._fault = f"the {side} gripper rejected its goal"

    def _on_answer(self, side: str, handle: Any) -> None:
        if not handle.accepted:
            self._fault = f"the {side} arm rejected its trajectory"
            return
        self._accepted.append(time.monotonic())
        handle.get_result_async().add_done_callback(lambda end: self._on_end(side, end.result()))

    def _on_end(self, side: str, end: Any) -> None:
        if end.status != _SUCCEEDED:
            self._fault = f"the {side} arm gave up its trajectory: {end.result.error_string or end.result.error_code}"
