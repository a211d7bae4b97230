"""Publishes the messages at a bag's start as `ros2 bag play` does: with the recorded durability, and a depth of 10."""

import importlib
import sys
import time
from pathlib import Path

import rclpy
import yaml
from mcap.reader import make_reader
from rclpy.qos import DurabilityPolicy, QoSProfile

rclpy.init()
node, publishers = rclpy.create_node("rosbag2_player"), {}
with Path(sys.argv[1]).open("rb") as file:
    for schema, channel, message in make_reader(file).iter_messages(end_time=1):
        if channel.topic not in publishers:
            [offered], (package, _, name) = (
                yaml.safe_load(channel.metadata["offered_qos_profiles"]),
                schema.name.split("/"),
            )
            qos = QoSProfile(depth=10, durability=DurabilityPolicy(offered["durability"]))
            kind = getattr(importlib.import_module(f"{package}.msg"), name)
            publishers[channel.topic] = node.create_publisher(kind, channel.topic, qos)
        publishers[channel.topic].publish(message.data)
print("played")
time.sleep(120)
