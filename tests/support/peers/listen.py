"""Prints, as JSON, the first message on each TOPIC=TYPE, as rclpy itself decodes it."""

import json
import sys
import time

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosidl_runtime_py import message_to_ordereddict
from rosidl_runtime_py.utilities import get_message

rclpy.init()
node = rclpy.create_node("listener")
heard = {}
wanted = dict(argument.split("=") for argument in sys.argv[1:])
for topic, kind in wanted.items():
    latched = kind.endswith("+latched")
    qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE)
    node.create_subscription(get_message(kind.split("+")[0]), topic, lambda m, t=topic: heard.setdefault(t, m), qos)
deadline = time.monotonic() + 60
while len(heard) < len(wanted) and time.monotonic() < deadline:
    rclpy.spin_once(node, timeout_sec=0.1)
print(json.dumps({topic: message_to_ordereddict(message) for topic, message in heard.items()}))
