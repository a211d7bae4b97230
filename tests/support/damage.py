"""Valid files of each reader, and seeded ways to damage them."""

import contextlib
import copy
import json
import re

import h5py
import numpy as np
import pytest
import yaml

from reenact import InputError, load_robot, retarget_episode
from reenact.control.policy import Policy
from reenact.control.policy.formats import load_spec
from support import arms, errands, person, policies
from support.clips import pick_arrays, write_clip
from support.datasets import G1_JOINTS, load, sway, write_csv
from support.simulated import write_stack

JUNK = (None, True, 0, -1, 2.5, 10**30, 1e308, float("nan"), "", "a[", "a/\0", [], [0], [[1, 2]], ["a"], {}, {"a": {}})
WORDS = ("", "0", "-1", "nan", "1e999", "1e308", "0 0", "0 0 0", "a", "base", "upper", "lower", "floating", "planar")


def with_wrong_bytes(content, rng):
    """Cut off, or with a few bytes changed."""
    if rng.random() < 0.2:
        return content[: rng.integers(len(content))]
    content = bytearray(content)
    for place in rng.integers(len(content), size=rng.integers(1, 5)):
        content[place] = rng.choice([content[rng.integers(len(content))], rng.integers(256), 0, 255])
    return bytes(content)


def with_junk(tree, rng):
    """With one value replaced, left out, or put under another key."""
    tree, places = copy.deepcopy(tree), []
    pending = [tree]
    while pending:
        node = pending.pop()
        keys = list(node) if isinstance(node, dict) else range(min(2, len(node)))
        places += [(node, key) for key in keys]
        pending += [node[key] for key in keys if isinstance(node[key], dict | list)]
    node, key = places[rng.integers(len(places))]
    if (choice := rng.random()) < 0.8:
        node[key] = JUNK[rng.integers(len(JUNK))]
    elif choice < 0.9 and isinstance(node, dict):
        node["other"] = node.pop(key)
    else:
        del node[key]
    return tree


def damaged(path, content, rng):
    """Text mostly stays well formed, so that the damage gets past its parser."""
    if rng.random() < 0.15 or path.suffix not in (".yaml", ".json", ".urdf", ".xacro", ".xml"):
        return with_wrong_bytes(content, rng)
    if path.suffix == ".yaml":
        return yaml.safe_dump(with_junk(yaml.safe_load(content), rng), sort_keys=False).encode()
    if path.suffix == ".json":
        return json.dumps(with_junk(json.loads(content), rng)).encode()
    parts = list(re.finditer(rb'(?<==")[^"]*|<[^<>]*/>', content))
    part = parts[rng.integers(len(parts))]
    return content[: part.start()] + WORDS[rng.integers(len(WORDS))].encode() + content[part.end() :]


def _finite(episode):
    series = [episode.time, episode.joint_pos, *episode.tracks.values()]
    series += episode.skeleton.rotations.values() if episode.skeleton else ()
    series += [*episode.objects.values(), *([episode.hand.keypoints] if episode.hand else ())]
    series += episode.tool_paths.poses.values() if episode.tool_paths else ()
    assert all(np.isfinite(each).all() for each in series)
    return episode.joint_names, *(np.round(each, 6).tolist() for each in series)


def _read(path, dataset=None, **settings):
    return path, lambda: _finite(load(dataset or path, **settings))


def _npz(folder):
    np.savez_compressed(folder / "a.npz", fps=30, qpos=sway(4).qpos(), joint_names=G1_JOINTS)
    return _read(folder / "a.npz")


def _smpl(folder):
    turns, path = person.smpl_parameters(person.walking(0.2), "z")
    np.savez(folder / "a.npz", poses=turns, trans=path, mocap_framerate=30)
    return _read(folder / "a.npz")


def _sidecar(folder):
    about = {"fps": 60, "joint_names": G1_JOINTS[::-1], "quat_order": "wxyz"}
    return _read(arms.saved(folder / "meta.json", json.dumps(about)), write_csv(folder / "a.csv", sway(4).qpos()))


def _skeleton(folder):
    keys = "up: y\nmetres_per_unit: 0.01\nknee: [LeftLeg, RightLeg]\ntoe: [LeftToeBase, RightToeBase]\nhead: Head\n"
    path = arms.saved(folder / "skeleton.yaml", keys)
    return _read(path, person.write_bvh(folder / "a.bvh", person.walking(0.2)), skeleton=str(path))


def _mapped(folder, keys):
    path = arms.saved(folder / "map.yaml", keys)
    return _read(path, write_csv(folder / "a.csv", arms.swings(4, 7), list("abcdefg")), columns=str(path))


def _joint_map(folder):
    return _mapped(folder, 'joints:\n  x: a\n  y, z: {from: "row[1:3]", sign: [1, -1], offset: 9.5, unit: deg}\n')


def _tool_map(folder):
    tool = "position: row[0:3]", "euler: row[3:6]", "euler_axes: ZYX", "opening: {from: g, scale: 0.5}", "link: hand"
    return _mapped(folder, "frame: table\ntools:\n  arm:\n" + "".join(f"    {line}\n" for line in tool))


def _servo_arm(folder):
    ticks = np.rint(2000 + 1000 * arms.swings(20, 6))
    motors = {motor: {"id": 1, "range_min": 900, "range_max": 3100} for motor in arms.MOTORS}
    calibration = arms.saved(folder / "follower.json", json.dumps(motors))
    root = arms.write_dataset(folder / "data", {"observation.state": ticks}, names=arms.MOTORS, robot_type="so101")
    return _read(calibration, root, motor_calibration=str(calibration))


def _info(folder):
    return folder / "data/meta/info.json", _servo_arm(folder)[1]


def _modality(folder):
    root = arms.write_dataset(folder / "data", {"observation.state": arms.swings(4, 3)})
    slices = {"state": {"arm": {"start": 0, "end": 2}, "gripper": {"start": 2, "end": 3, "absolute": True}}}
    return _read(arms.saved(root / "meta/modality.json", json.dumps(slices)), root)


def _hdf5(folder):
    with h5py.File(folder / "a.hdf5", "w") as file:
        file["observations/qpos"], file["action"], file.attrs["fps"] = arms.swings(4, 14), arms.swings(4, 14), 30
    return _read(folder / "a.hdf5")


def _positions(folder):
    np.save(folder / "a.npy", errands.stepping(0.2)[:40:4])
    names = arms.saved(folder / "skeleton.yaml", f"joints: {errands.JOINTS}")
    return _read(folder / "a.npy", skeleton=str(names), source_fps=7.5)


def _motion_with_object(folder):
    joints, box = errands.lifting()
    return _read(errands.write(folder, joints[::12], box[::12]), object=str(folder / "crate.xml"))


def _object_model(folder):
    return folder / "crate.xml", _motion_with_object(folder)[1]


def _robosuite(folder):
    """The model is damaged, and not the container: libhdf5 never returns from a string heap with a wrong size."""
    path = write_stack(folder, rows=43)
    with h5py.File(path) as file:
        model = arms.saved(folder / "model.xml", file["data/demo_0"].attrs["model_file"])

    def read():
        with h5py.File(path, "r+") as file:
            file["data/demo_0"].attrs["model_file"] = np.bytes_(model.read_bytes())
        return _finite(load(path))

    return model, read


def _clip(folder):
    return _read(write_clip(folder, **pick_arrays(seconds=0.2)))


def _bag(storage, name, pattern):
    def write(folder):
        arms.write_joint_bag(folder / name, arms.ramp(8), storage, '<robot name="arm"><link name="base"/></robot>')
        return _read(next(folder.glob(pattern)))

    return write


def _robot(folder, path):
    motion = write_csv(folder / "a.csv", arms.swings(4, 3) + 0.5, ["shoulder", "elbow", "gripper"])

    def play():
        joint_pos = retarget_episode(load(motion), load_robot(path)).joint_pos
        assert np.isfinite(joint_pos).all()
        return joint_pos.round(6).tolist()

    return path, play


def _urdf(folder):
    inertia = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    text = arms.gripper_urdf().replace('"upper">', '"upper">' + inertia).replace("><", ">\n<")
    return _robot(folder, arms.saved(folder / "arm.urdf", '<?xml version="1.0"?>\n' + text))


def _xacro(folder):
    start = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="arm"><xacro:property name="side" value=".02"/>'
    text = arms.gripper_urdf().replace('<robot name="arm">', start).replace(".02 .02", "${side} ${2 * side}")
    return _robot(folder, arms.saved(folder / "arm.xacro", text))


def _mjcf(folder):
    text = """<mujoco><option timestep="0.002"/><worldbody>
  <body name="upper"><joint name="shoulder" range="-90 90"/><geom size="0.1"/>
  <body name="lower" pos="0 0 1"><joint name="elbow" axis="0 1 0"/><geom size="0.1"/>
  <body name="a" pos="0 0 1"><joint name="finger" type="slide" range="0 0.04"/><geom size="0.1"/></body></body></body>
</worldbody><actuator><position joint="finger" kp="50" ctrlrange="0 0.04"/></actuator>
<keyframe><key name="home" qpos="0.1 0.2 0"/></keyframe></mujoco>"""
    return _robot(folder, arms.saved(folder / "arm.xml", text))


def _robot_file(folder):
    arms.saved(folder / "arm.urdf", arms.gripper_urdf())
    keys = """model: arm.urdf
limits: {elbow: [-1.5, 1.5]}
home: {elbow: 0.5}
may_touch: [[base, a]]
aliases: {shoulder: {joint: shoulder, sign: -1, offset_deg: 5}}
cameras: {wrist: {body: lower, position: [0, 0, 0.1], look_at: [0, 0, 1]}}
arms: {arm: {tool: lower, tool_offset: [0, 0, 0.1], gripper: {slide_a: [0.03, 0]}}}
"""
    return _robot(folder, arms.saved(folder / "arm.yaml", keys))


def _fitted_file(folder):
    arms.saved(folder / "arm.urdf", arms.gripper_urdf())
    keys = """extends: arm.urdf
base_height: 0.02
servos:
  delay: 0.04
  gravity_compensation: 0.5
  joints: {elbow: {kp: 30, kd: 1, damping: 0.5, friction: 0.1, armature: 0.02, offset: 0.01}}
"""
    return _robot(folder, arms.saved(folder / "fitted.yaml", keys))


def _policy(path, g1):
    def act():
        policy = Policy(load_spec(path, g1), g1)
        targets = policy.walk(g1.model.qpos0[None], np.ones((1, g1.model.nv)), np.array([[0.5, 0, 0]]))
        assert np.isfinite(targets).all()
        return targets.round(6).tolist(), policy.spec.joints.kp.tolist()

    return path, act


def _spec(folder, g1):
    policies.write_network(folder / "a.onnx", 68)
    keys = """observation:
  - terms: {base_ang_vel: 0.25, gait_phase: 1, dof_vel: {scale: 0.05, clip: [-9, 9]}}
    ticks_ago: [1, 0]
gains: {"*": [40, 2]}
gait_period: 0.8
default_pose: {"*_knee_*": 0.3}
"""
    return _policy(arms.saved(folder / "a.yaml", keys), g1)


def _deploy(folder, g1):
    terms = {"base_ang_vel": policies.term([0.2] * 3, 2, [-5, 5]), "gait_phase": policies.term(None, 2, period=0.8)}
    ranges = {"base_velocity": {"ranges": {key: [-1, 1] for key in ("lin_vel_x", "lin_vel_y", "ang_vel_z")}}}
    action = {"clip": [[-3, 3] for _ in range(29)]}
    policies.write_deploy(folder, terms | {"use_gym_history": False}, 10, action=action, commands=ranges)
    return _policy(folder / "params/deploy.yaml", g1)


def _export(metadata):
    """So that the damage mostly hits the metadata, the policy has two joints."""
    return lambda folder, g1: _policy(policies.write_network(folder / "a.onnx", 5, 2, metadata), g1)


_TRAINING = {
    "observation": {"groups": {"actor_obs": {"terms": {"base_ang_vel": {"clip": [-5, 5]}, "sin_phase": {}}}}},
    "simulator": {"config": {"sim": {"fps": 200, "control_decimation": 4}}},
    "command": {"setup_terms": {"locomotion_gait": {"params": {"gait_period": 0.8}}}},
}
_HOLOSOMA = {"dof_names": G1_JOINTS[:2], "kp": [40, 50], "kd": [1, 2], "experiment_config": _TRAINING}
_MJLAB = {"joint_names": ",".join(G1_JOINTS[:2]), "joint_stiffness": "40,50", "joint_damping": "1,2"}
_MJLAB |= {"default_joint_pos": "0,0.1", "action_scale": "0.25", "observation_names": "base_ang_vel,phase"}
_MJLAB |= {"observation_terms_clip": "-5;5,-inf;inf", "observation_terms_history_length": "0,1"}

DATASETS = {
    "npz": _npz,
    "smpl": _smpl,
    "meta.json": _sidecar,
    "skeleton": _skeleton,
    "joint map": _joint_map,
    "tool map": _tool_map,
    "calibration": _servo_arm,
    "info.json": _info,
    "modality.json": _modality,
    "hdf5": _hdf5,
    "positions": _positions,
    "motion with an object": _motion_with_object,
    "object's mjcf": _object_model,
    "robosuite": _robosuite,
    "clip": _clip,
    "mcap": _bag("MCAP", "bag", "bag/*.mcap"),
    "db3": _bag("SQLITE3", "bag", "bag/*.db3"),
    "ros 1": _bag("ROS1", "a.bag", "a.bag"),
}
"""Each writes into a folder. It gives the file to damage, and a function that reads it and gives plain values."""
ROBOTS = {"urdf": _urdf, "xacro": _xacro, "mjcf": _mjcf, "robot file": _robot_file, "fitted file": _fitted_file}
POLICIES = {
    "spec": _spec,
    "deploy": _deploy,
    "holosoma": _export({key: json.dumps(value) for key, value in _HOLOSOMA.items()}),
    "mjlab": _export(_MJLAB),
}
"""These also take the G1."""


ROUNDS = [pytest.param(range(6), id="few"), pytest.param(range(6, 220), id="many", marks=pytest.mark.slow)]


def check_damaged(path, read, seeds):
    """Each damaged file gives finite values or an InputError."""
    read()
    content = path.read_bytes()
    for seed in seeds:
        path.write_bytes(damaged(path, content, np.random.default_rng(seed)))
        with contextlib.suppress(InputError):
            read()
