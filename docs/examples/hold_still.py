"""A controller as a plain ROS 2 node: it holds the first pose that it sees. Run the graph with controller:=node."""

import contextlib
import json

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, String


def unpack(message: Float64MultiArray) -> dict[str, list[float]]:
    values = iter(message.data)
    return {dim.label: [next(values) for _ in range(dim.size)] for dim in message.layout.dim}


def pack(**parts: list[float]) -> Float64MultiArray:
    message = Float64MultiArray(data=[value for part in parts.values() for value in part])
    message.layout.dim = [MultiArrayDimension(label=label, size=len(part)) for label, part in parts.items()]
    return message


class HoldStill(Node):
    def __init__(self) -> None:
        super().__init__("hold_still")
        self.joints: list[int] = []
        self.pose: list[float] = []
        self.commands = self.create_publisher(Float64MultiArray, "sim/command", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "sim/scene", self.on_scene, latched)
        self.create_subscription(Float64MultiArray, "sim/state", self.on_state, 10)

    def on_scene(self, message: String) -> None:
        self.joints = json.loads(message.data)["layout"]["joint_qpos"]

    def on_state(self, message: Float64MultiArray) -> None:
        if not self.joints:
            return  # Physics repeats the first state until it is answered.
        state, count = unpack(message), len(self.joints)
        if state["tick"] == [0]:
            self.pose = [state["qpos"][address] for address in self.joints]
        gains = {"kp": [300.0] * count, "kd": [5.0] * count}
        self.commands.publish(pack(episode=state["episode"], tick=state["tick"], position=self.pose, **gains))


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(HoldStill())
