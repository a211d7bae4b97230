"""A blue arm of two links whose elbow swings, and a post in its way."""

import numpy as np

ELBOW = "<b>elbow"
ARM = """<mujoco><compiler angle="radian"/><worldbody><body name="upper" pos="0 0 0.3">
  <joint name="shoulder" axis="0 1 0"/><geom type="box" size="0.15 0.04 0.02" pos="0.15 0 0" rgba="0 0 1 1"/>
  <body name="fore" pos="0.3 0 0"><joint name="&lt;b>elbow" axis="0 0 1" range="-1 1"/>
    <geom type="box" size="0.1 0.04 0.02" pos="0.1 0 0" rgba="0 0 1 1"/>
</body></body></worldbody></mujoco>"""
POST = "objects: {post: {size: [0.02, 0.02, 0.2], position: [0.42, -0.12, 0.2]}}"


def write_swing(path, seconds, amplitude):
    """The elbow is at `amplitude` after 0.5 s, and at its opposite after 1.5 s."""
    lines = (f"{n / 50},0,{amplitude * np.sin(np.pi * n / 50)}\n" for n in range(50 * seconds + 1))
    path.write_text(f"time,shoulder,{ELBOW}\n" + "".join(lines))
    return path
