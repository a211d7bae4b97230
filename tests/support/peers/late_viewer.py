"""Prints the SHA-256 of the arrays of the reference that the viewer's transport gets."""

import hashlib
import os
import time

from reenact.ros.node import Node
from reenact.ros.viewer_transport import ViewerTransport
from reenact.settings import ViewGraphSettings

transport, deadline = ViewerTransport(Node("viewer", ViewGraphSettings)), time.monotonic() + 60
while not (reference := transport.reference) and time.monotonic() < deadline:
    time.sleep(0.02)
arrays = [reference.joint_pos, reference.joint_vel, *reference.tracks.values()] if reference else []
print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())
os._exit(0)
