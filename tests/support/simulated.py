"""A demonstration as robosuite writes it: a gripper on three slides stacks one cube on another."""

import json

import h5py
import numpy as np

_MODEL = """<mujoco><default><geom friction="{friction}"/></default><worldbody>
  <geom name="floor" type="plane" size="3 3 .1"/>
  <body name="table" pos="0 0 .775"><geom type="box" size=".4 .4 .025"/></body>
  <body name="robot0_base" pos="-.5 0 .9"><body name="robot0_hand" quat="0 1 0 0">
    <joint name="robot0_x" type="slide" axis="1 0 0"/><joint name="robot0_y" type="slide" axis="0 -1 0"/>
    <joint name="robot0_z" type="slide" axis="0 0 -1"/><geom size=".02" pos="0 0 -.1"/>
    <site name="gripper0_grip_site" pos="0 0 .001"/>
    <body name="gripper0_left"><joint name="gripper0_finger1" type="slide" axis="0 1 0"/>
      <geom name="gripper0_pad1" size=".005"/></body>
    <body name="gripper0_right"><joint name="gripper0_finger2" type="slide" axis="0 -1 0"/>
      <geom name="gripper0_pad2" size=".005"/></body>
  </body></body>
  <body name="cubeA_main"><freejoint/><geom type="box" size=".02 .02 .02"/></body>
  <body name="cubeB_main"><freejoint/><geom type="box" size=".025 .025 .01" pos="0 0 -.015"/>
    <geom type="box" size=".025 .025 .015" pos="0 0 .01"/></body>
  {more}
</worldbody></mujoco>"""
# The second, the gripper's place in the world, and its command.
_KEYS = np.array(
    [
        (0.0, -0.05, -0.1, 0.95, -1),
        (0.8, 0.0, -0.1, 0.9, -1),
        (1.3, 0.0, -0.1, 0.82, -1),
        (1.5, 0.0, -0.1, 0.82, 1),
        (2.0, 0.0, -0.1, 0.82, 1),
        (2.6, 0.0, -0.1, 0.93, 1),
        (3.8, 0.0, 0.1, 0.93, 1),
        (4.4, 0.0, 0.1, 0.871, 1),
        (4.6, 0.0, 0.1, 0.871, -1),
        (5.0, 0.0, 0.1, 0.871, -1),
        (5.6, 0.0, 0.1, 0.95, -1),
    ]
)
_PUSH = np.array([(0.0, -0.07, -0.145, 0.9, -1), (1.0, -0.07, -0.145, 0.815, -1), (4.0, 0.05, -0.145, 0.815, -1)])


def write_stack(folder, *, has_door=False, has_actions=True, closes=True, rows=113, pushes=False):
    """If it `pushes`, the edge of an open finger only slides the first cube 8 cm along X."""
    time, keys = np.arange(rows) / 20, _PUSH if pushes else _KEYS
    hand = np.column_stack([np.interp(time, keys[:, 0], each) for each in keys.T[1:4]])
    command = keys[np.searchsorted(keys[:, 0], time + 1e-9) - 1, 4]
    fingers, upright = np.where(command > 0, 0.02, 0.04), np.tile([1, 0, 0, 0], (len(time), 1))
    upper, lower = hand[np.arange(len(time)).clip(30, 90)], np.tile([0, 0.1, 0.825], (len(time), 1))
    if pushes:
        upper = np.c_[(hand[:, 0] + 0.025).clip(0), np.tile([-0.1, 0.82], (rows, 1))]
    qpos = np.c_[hand - (-0.5, 0, 0.9), fingers, fingers, upper, upright, lower, upright]
    door = '<body name="door" pos="0.3 0.3 1"><joint name="hinge"/><geom size=".02"/></body>' * has_door
    with h5py.File(folder / "demo.hdf5", "w") as file:
        data = file.create_group("data")
        data.attrs["env_args"] = json.dumps({"env_name": "Stack", "env_kwargs": {"robots": ["Sawyer"]}})
        demo = data.create_group("demo_0")
        demo.attrs["model_file"] = _MODEL.format(more=door, friction=0.3 if pushes else 1)
        demo["states"] = np.c_[time, qpos, np.outer(time, [0.1] * has_door), np.zeros((len(time), 17 + has_door))]
        if has_actions:
            demo["actions"] = np.c_[np.zeros((len(time), 6)), command if closes else -np.abs(command)]
    return folder / "demo.hdf5"
