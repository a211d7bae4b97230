"""Whatever is written in a layout is read back from it."""

import json
import pickle

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from reenact import InputError
from support import errands
from support.arms import saved, write_joint_bag
from support.datasets import G1_JOINTS, load, sway, write_csv
from support.person import bvh_text, posed, smpl_parameters, walking, walking_angles, write_bvh
from support.simulated import write_stack

SEEDS = st.integers(0, 1 << 16)
few = settings(max_examples=10)


@few
@given(
    keys=st.sampled_from(
        [
            ("dof_pos", "root_pos", "root_rot", "xyzw"),
            ("dof", "root_trans_offset", "root_rot", "xyzw"),
            ("joint_pos", "base_pos_w", "base_quat_w", "wxyz"),
        ]
    ),
    names=st.permutations(G1_JOINTS),
    fps=st.floats(5, 500),
    suffix=st.sampled_from([".npz", ".pkl"]),
    is_beside=st.booleans(),
)
def test_any_labs_keys_give_the_motion_in_any_order_of_joints(tmp_path_factory, keys, names, fps, suffix, is_beside):
    motion, path = sway(5), tmp_path_factory.mktemp("motion") / f"a{suffix}"
    qpos, about = motion.qpos(keys[3]), {"fps": fps, "joint_names": names}
    content = {keys[0]: qpos[:, 7:], keys[1]: qpos[:, :3], keys[2]: qpos[:, 3:7]} | ({} if is_beside else about)
    saved(path.with_name("meta.json"), json.dumps(about if is_beside else {}))
    np.savez(path, **content) if suffix == ".npz" else path.write_bytes(pickle.dumps(content))
    episode = load(path)
    assert (episode.joint_names, episode.time[1]) == (tuple(names), pytest.approx(1 / fps))
    assert_allclose(np.hstack([episode.root_pose, episode.joint_pos]), motion.qpos())


@few
@given(
    order=st.permutations(range(4)),
    sign=st.sampled_from([1, -1]),
    scale=st.floats(0.01, 100),
    offset=st.floats(-180, 180),
    unit=st.sampled_from([("rad", 1), ("deg", np.pi / 180), ("mm", 0.001)]),
)
def test_a_map_gives_sign_times_scale_times_column_plus_offset(tmp_path, order, sign, scale, offset, unit):
    rows = np.arange(12).reshape(3, 4) / 8
    source = {"from": f"row{order}", "sign": sign, "scale": scale, "offset": offset, "unit": unit[0]}
    columns = saved(tmp_path / "map.yaml", json.dumps({"joints": {"w, x, y, z": source}}))
    episode = load(write_csv(tmp_path / "a.csv", rows, list("abcd")), columns=str(columns))
    assert_allclose(episode.joint_pos, (sign * scale * rows[:, order] + offset) * unit[1], atol=1e-12)


def write_hdf5(path, qpos, **attributes):
    with h5py.File(path, "w") as file:
        file["observations/qpos"] = qpos
        file.attrs.update(attributes)
    return path


@few
@given(
    seed=SEEDS,
    fps=st.integers(1, 200),
    key=st.sampled_from(["fps", "frame_rate"]),
    form=st.sampled_from([int, np.float32, str, np.bytes_, lambda fps: [fps]]),
    dtype=st.sampled_from(["<f4", "<f8", ">f8"]),
)
def test_an_hdf5_file_gives_its_values_at_its_rate_however_they_are_stored(tmp_path, seed, fps, key, form, dtype):
    qpos = np.random.default_rng(seed).random((3, 14)).astype(dtype)
    episode = load(write_hdf5(tmp_path / "a.hdf5", qpos, **{key: form(str(fps) if form is np.bytes_ else fps)}))
    assert episode.time[1] == pytest.approx(1 / fps)
    assert episode.joint_pos.tolist() == qpos.tolist()


def test_an_hdf5_array_past_the_limit_is_refused_before_it_is_read(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_dataset("observations/qpos", (10**11, 14), "f8", chunks=(100, 14))
    with pytest.raises(InputError, match="more than 2,000,000 frames"):
        load(tmp_path / "a.hdf5")


@few
@given(seed=SEEDS, orders=st.lists(st.permutations(range(3)), min_size=4, max_size=8), is_old=st.booleans())
def test_a_bags_joints_go_by_name_whatever_order_each_message_has(tmp_path_factory, seed, orders, is_old):
    rng, names = np.random.default_rng(seed), np.array(["a", "b", "c"])
    stamps = (10**18 + rng.integers(10**6, 10**8, len(orders)).cumsum()).tolist()
    rows = np.arange(3) + rng.uniform(-0.005, 0.005, (len(orders), 3))
    messages = [(t, t, names[o].tolist(), row[o], (), ()) for t, o, row in zip(stamps, orders, rows, strict=True)]
    path = tmp_path_factory.mktemp("bag") / ("a.bag" if is_old else "a")
    episode = load(write_joint_bag(path, messages, "ROS1" if is_old else "MCAP"))
    assert_allclose(episode.time, (np.array(stamps) - stamps[0]) / 1e9)
    assert_allclose(episode.joint_pos[:, np.argsort(episode.joint_names)], rows)


@few
@given(heading=st.floats(-3, 3), up=st.sampled_from("yz"), width=st.sampled_from([72, 156, 165]))
def test_an_smpl_pelvis_faces_as_the_persons_does(tmp_path, heading, up, width):
    person = posed(walking_angles(0.3) | {"pelvis": np.tile((0, 0, heading), (9, 1))})
    turns, path = smpl_parameters(person, up)
    np.savez(tmp_path / "a.npz", poses=np.pad(turns, ((0, 0), (0, width - 66))), trans=path, mocap_framerate=30)
    pelvis = Rotation.from_quat(load(tmp_path / "a.npz").skeleton.rotations["pelvis"], scalar_first=True)
    # A body that faces +Z with Y up faces -Y once Z is up.
    wanted = Rotation.from_euler("z", heading - (up == "y") * np.pi / 2)
    assert np.degrees((pelvis * wanted.inv()).magnitude()).max() < 2


@few
@given(up=st.sampled_from("yz"), unit=st.floats(0.001, 1))
def test_a_skeleton_file_gives_any_rig_its_size_and_its_up_axis(tmp_path, up, unit):
    person = walking(0.2)
    pairs = zip(("ankle", "wrist"), ("pied", "main"), strict=True)
    keys = {joint: [f"{bone}_g", f"{bone}_d"] for joint, bone in pairs} | {"up": up, "metres_per_unit": unit}
    skeleton = saved(tmp_path / "skeleton.yaml", json.dumps(keys))
    episode = load(write_bvh(tmp_path / "a.bvh", person, names="french", up=up, unit=unit), skeleton=str(skeleton))
    for name, path in episode.skeleton.points.items():
        assert_allclose(path[:, 2], person.points[name][:, 2], atol=1e-4)


@few
@given(order=st.permutations(range(14)), heading=st.floats(-3, 3), unit=st.sampled_from([1, 0.01, 0.001]))
def test_joint_positions_may_have_any_order_heading_and_unit(tmp_path, order, heading, unit):
    joints = errands.stepping(0.0) @ Rotation.from_euler("z", heading).as_matrix()
    names = np.array(errands.JOINTS)[order]
    np.savez(tmp_path / "a.npz", joint_positions=joints[:, order] / unit, joint_names=names, fps=errands.FPS)
    points = load(tmp_path / "a.npz").skeleton.points
    for place, name in enumerate(errands.JOINTS):
        assert_allclose(
            points[name.replace("L_", "left_").replace("R_", "right_").lower()], joints[:, place], atol=1e-6
        )


@few
@given(seed=SEEDS, keys=st.sampled_from([("object_pos_w", "object_quat_w"), ("object_root_pos", "object_rot")]))
def test_a_motions_object_keeps_its_poses_under_each_writers_keys(tmp_path, seed, keys):
    turns, path = Rotation.random(4, rng=seed), np.random.default_rng(seed).uniform(0.3, 1, (4, 3))
    poses = dict(zip(keys, (path, turns.as_quat(scalar_first="quat" in keys[1])), strict=True))
    np.savez(tmp_path / "a.npz", fps=30, qpos=sway(4).qpos(), joint_names=G1_JOINTS, **poses)
    [read] = load(tmp_path / "a.npz", object=str(saved(tmp_path / "crate.xml", errands.BOX))).objects.values()
    assert_allclose(read[:, :3], path, atol=1e-9)
    assert (Rotation.from_quat(read[:, 3:], scalar_first=True) * turns.inv()).magnitude().max() < 1e-6


@few
@given(rows=st.integers(31, 113))
def test_a_simulated_demonstration_of_any_length_is_read_in_its_arms_frame(tmp_path, rows):
    episode = load(path := write_stack(tmp_path, rows=rows))
    with h5py.File(path) as file:
        states = file["data/demo_0/states"][()]
    assert_allclose(episode.time, states[:, 0], atol=1e-9)
    assert_allclose(episode.objects["cubeA"][:, :3], states[:, 6:9] - (-0.5, 0, 0.9), atol=1e-9)


def test_a_bvh_rig_with_a_face_may_have_over_a_thousand_channels(tmp_path):
    header, _, frames = bvh_text(walking(0.2)).partition("MOTION\n")
    bone = "JOINT face\n{\nOFFSET 0 1 0\nCHANNELS 3 Zrotation Yrotation Xrotation\n}\n"
    lines = [line + " 0" * 1200 * (number > 1) for number, line in enumerate(frames.splitlines())]
    saved(tmp_path / "a.bvh", header.rstrip().removesuffix("}") + 400 * bone + "}\nMOTION\n" + "\n".join(lines))
    assert load(tmp_path / "a.bvh").frames == 6
