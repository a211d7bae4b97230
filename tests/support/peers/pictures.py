"""Prints the stamp of so many images, and the number that the stripes of each spell."""

import sys

import numpy as np
import rclpy
from sensor_msgs.msg import Image

rclpy.init()
node, heard = rclpy.create_node("pictures"), []
node.create_subscription(Image, sys.argv[1], heard.append, 10)
for _ in range(1200):
    if len(heard) < int(sys.argv[2]):
        rclpy.spin_once(node, timeout_sec=0.1)
for image in heard:
    stripes = np.reshape(image.data, (image.height, 8, -1)).mean(axis=(0, 2)) > 125
    print(image.header.stamp.sec + image.header.stamp.nanosec / 1e9, stripes @ 2 ** np.arange(8))
