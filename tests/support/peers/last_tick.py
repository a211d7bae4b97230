"""Prints the tick of each state as it comes."""

import time

import rclpy
from std_msgs.msg import Float64MultiArray

rclpy.init()
node = rclpy.create_node("counter")
node.create_subscription(Float64MultiArray, "/sim/state", lambda state: print(int(state.data[1])), 1000)
deadline = time.monotonic() + 120
while time.monotonic() < deadline:
    rclpy.spin_once(node, timeout_sec=0.1)
