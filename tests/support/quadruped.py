"""A small quadruped with ball feet, and a motion of its own."""

import numpy as np

LEGS = {"fl": (0.2, 0.1), "fr": (0.2, -0.1), "rl": (-0.2, 0.1), "rr": (-0.2, -0.1)}
JOINTS = [f"{leg}_{joint}" for leg in LEGS for joint in ("roll", "hip", "knee")]
BONE_M, FOOT_M = 0.2, 0.02


def write_quadruped(folder, knee_effort=30.0):
    """Its tail has a joint and no motor."""
    bone = f'<geom type="capsule" size="0.015" fromto="0 0 0 0 0 {-0.8 * BONE_M}" mass="0.4"/>'
    legs = "".join(
        f"""<body name="{leg}_thigh" pos="{x} {y} 0"><joint name="{leg}_roll" axis="1 0 0" range="-0.8 0.8"/>
        <joint name="{leg}_hip" range="-1 2"/>{bone}
        <body name="{leg}_shin" pos="0 0 {-BONE_M}"><joint name="{leg}_knee" range="-2.7 -0.3"/>{bone}
        <geom size="{FOOT_M}" pos="0 0 {-BONE_M}" mass="0.05"/></body></body>"""
        for leg, (x, y) in LEGS.items()
    )
    efforts = {name: knee_effort if "knee" in name else 30.0 for name in JOINTS}
    motors = "".join(f'<motor joint="{name}" ctrlrange="{-own} {own}"/>' for name, own in efforts.items())
    (file := folder / "dog.xml").write_text(
        f"""<mujoco><compiler angle="radian"/><default><joint axis="0 1 0" armature="0.01" damping="0.1"/></default>
        <worldbody><body name="trunk" pos="0 0 0.3"><freejoint/><geom type="box" size="0.18 0.06 0.04" mass="6"/>{legs}
        <body name="tail" pos="-0.22 0 0"><joint name="tail" axis="0 0 1"/><geom size="0.01" mass="0.05"/></body>
        </body></worldbody><actuator>{motors}</actuator>
        <keyframe><key name="home" qpos="0 0 0.3 1 0 0 0 {"0 0.8 -1.6 " * 4} 0"/></keyframe></mujoco>"""
    )
    return file


def write_squats(folder, seconds=1.5, depth_rad=0.4):
    """One squat a second, with the feet under the hips."""
    time = np.arange(round(50 * seconds)) / 50
    bend = 0.7 + depth_rad * np.sin(np.pi * time) ** 2
    root = np.tile([0.0, 0, 0, 1, 0, 0, 0], (len(time), 1))
    root[:, 2] = 2 * BONE_M * np.cos(bend) + FOOT_M
    joints = np.tile(np.c_[0 * bend, bend, -2 * bend], len(LEGS))
    names = ["time", "root_x", "root_y", "root_z", "root_qw", "root_qx", "root_qy", "root_qz", *JOINTS]
    np.savetxt(
        file := folder / "squats.csv", np.c_[time, root, joints], delimiter=",", header=",".join(names), comments=""
    )
    return file
