"""Arms behind ros2_control: `FollowJointTrajectory` and `GripperCommand` actions, and joint states."""

import time
from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectoryPoint

from reenact.data import Array
from reenact.hardware.rig import HardwareConfig
from reenact.wire.cdr import nanoseconds

_SUCCEEDED = 4
_CONFIRM_SECONDS = 2.0


class RosArms:
    """`node` is an rclpy node that another thread spins."""

    def __init__(self, node: Any, config: HardwareConfig) -> None:
        self._config = config
        self._arms: dict[Any, Any] = {
            side: ActionClient(node, FollowJointTrajectory, arm.action) for side, arm in config.arms.items()
        }
        self._grippers: dict[Any, Any] = {side: arm.gripper for side, arm in config.arms.items() if arm.gripper}
        self._grips = {side: ActionClient(node, GripperCommand, each.action) for side, each in self._grippers.items()}
        self._measured: dict[str, tuple[float, float, float]] = {}
        self._sent: list[Any] = []
        self._accepted: list[float] = []
        self._fault: str | None = None
        node.create_subscription(JointState, config.joint_states, self._on_state, qos_profile_sensor_data)

    def missing(self, seconds: float) -> list[str]:
        clients = {self._config.arms[side].action: client for side, client in self._arms.items()}
        clients |= {self._grippers[side].action: client for side, client in self._grips.items()}
        deadline = time.monotonic() + seconds
        return [
            name
            for name, client in clients.items()
            if not client.wait_for_server(max(0.01, deadline - time.monotonic()))
        ]

    def measured(self) -> dict[str, tuple[float, float, float]]:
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
        goal = GripperCommand.Goal()
        goal.command.position, goal.command.max_effort = position, self._grippers[side].max_effort
        self._grips[side].send_goal_async(goal)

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
        now, velocities = time.monotonic(), message.velocity or [0.0] * len(message.name)
        heard = {name: (now, q, dq) for name, q, dq in zip(message.name, message.position, velocities, strict=False)}
        self._measured = self._measured | heard

    def _on_answer(self, side: str, handle: Any) -> None:
        if not handle.accepted:
            self._fault = f"the {side} arm rejected its trajectory"
            return
        self._accepted.append(time.monotonic())
        handle.get_result_async().add_done_callback(lambda end: self._on_end(side, end.result()))

    def _on_end(self, side: str, end: Any) -> None:
        if end.status != _SUCCEEDED:
            self._fault = f"the {side} arm gave up its trajectory: {end.result.error_string or end.result.error_code}"
