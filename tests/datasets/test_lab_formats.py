import contextlib
import json
import os
import zipfile

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from reenact.errors import InputError
from support.commands import succeed
from support.datasets import G1_JOINTS, load, sway, write_csv, write_torch

MOTION = sway(10)
QPOS = MOTION.qpos()
ASAP = {
    "root_trans_offset": MOTION.position,
    "root_rot": MOTION.rotation.as_quat(),
    "dof": np.asfortranarray(MOTION.joints),
    "fps": 30,
}
LINKS = np.stack([QPOS[:, :7] + 1, QPOS[:, :7]], axis=1)
SDK_23 = (*G1_JOINTS[:13], *G1_JOINTS[15:20], *G1_JOINTS[22:27])


def assert_is_the_motion(episode):
    assert episode.joint_names == G1_JOINTS
    assert_allclose(np.hstack([episode.root_pose, episode.joint_pos]), QPOS, atol=1e-6)


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "xz", "lzma"])
def test_each_motion_of_a_joblib_file_is_an_episode(tmp_path, compress, protocol):
    joblib.dump({"first": ASAP | {"fps": 60}, "second": ASAP}, tmp_path / "a.pkl", compress, protocol)
    assert_is_the_motion(episode := load(tmp_path / "a.pkl", 1))
    assert (episode.index, episode.time[3], load(tmp_path / "a.pkl").time[3]) == (1, 0.1, 0.05)


def test_a_joblib_file_runs_nothing(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for extra in (MakesFolder(), np.array([MakesFolder()])):
        joblib.dump(ASAP | {"extra": extra}, tmp_path / "a.pkl")
        with pytest.raises(InputError, match="not loaded|not plain numbers"):
            load(tmp_path / "a.pkl")
    assert not (tmp_path / "made").exists()


def test_a_torch_file_is_read_with_its_strides_and_never_past_its_storage(tmp_path):
    content = {
        "fps": 30,
        "dof_pos": MOTION.joints,
        "rigid_body_pos": LINKS[:, ::-1, :3],
        "rigid_body_rot": LINKS[:, ::-1][..., [4, 5, 6, 3]],
    }
    assert_is_the_motion(load(whole := write_torch(tmp_path / "a.motion", content)))
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "b.pt", "w") as short:
        for name in source.namelist():
            short.writestr(name, source.read(name)[: -4 if name.endswith("/0") else None])
    with pytest.raises(InputError, match="dof_pos is not an array"):
        load(tmp_path / "b.pt")


@given(st.booleans(), st.dictionaries(st.integers(0, 900), st.integers(0, 255), max_size=3))
def test_a_mangled_joblib_or_torch_file_gives_finite_numbers_or_an_input_error(tmp_path, is_torch, edits):
    write_torch(path := tmp_path / "a.pkl", ASAP) if is_torch else joblib.dump(ASAP, path := tmp_path / "a.pkl")
    content = bytearray(path.read_bytes())
    for place, byte in edits.items():
        content[place] = byte
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert np.isfinite(load(path).root_pose).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"joint_pos": MOTION.joints, "base_pos_w": QPOS[:, :3], "base_quat_w": QPOS[:, 3:7], "joint_names": G1_JOINTS},
        {
            "dof_pos": MOTION.joints,
            "root_pos": QPOS[:, :3],
            "root_rot": MOTION.rotation.as_quat(),
            "link_body_list": None,
        },
        {
            "dof_positions": MOTION.joints,
            "dof_names": G1_JOINTS,
            "body_names": ["head", "pelvis"],
            "body_positions": LINKS[..., :3],
            "body_rotations": LINKS[..., 3:],
        },
    ],
)
def test_the_root_is_found_under_each_labs_keys_and_the_rest_are_named(tmp_path, keys):
    np.savez(tmp_path / "a.npz", **keys, fps=30, contacts=np.array([{}]))
    assert_is_the_motion(episode := load(tmp_path / "a.npz"))
    assert any(note.startswith("These keys are not read") and "contacts" in note for note in episode.notes)


@pytest.mark.parametrize("beside", ["meta.json", "a.meta.json"])
def test_names_and_rate_come_from_a_json_file_beside_the_motion(tmp_path, beside):
    names = G1_JOINTS[::-1][:20]
    np.savez(tmp_path / "a.npz", joint_pos=MOTION.joints[:, :20], body_pos_w=LINKS[..., :3], body_quat_w=LINKS[..., 3:])
    write_csv(tmp_path / "a.csv", QPOS[:, :27])
    (tmp_path / beside).write_text(
        json.dumps({"fps": 50, "joint_names": names, "body_names": ["box", "pelvis"], "x": 1})
    )
    for episode in (load(tmp_path / "a.npz"), load(tmp_path / "a.csv")):
        assert (episode.joint_names, episode.time[5], beside in episode.inputs) == (names, 0.1, True)
        assert_allclose(episode.root_pose, QPOS[:, :7], atol=1e-6)
        assert sum(beside in note for note in episode.notes) == 2
    for text, message in (
        (json.dumps({"joint_names": names[9:], "fps": 50}), "11"),
        ('{"fps": "fast"}', "in fps"),
        ("{", "not valid JSON"),
    ):
        (tmp_path / beside).write_text(text)
        for name in ("a.npz", "a.csv"):
            with pytest.raises(InputError, match=message):
                load(tmp_path / name)


def test_ranges_tell_unitrees_23_joints_from_gmts_and_a_doubt_is_refused(tmp_path):
    joints = np.zeros((10, 23))
    joints[:, [3, 9]] = 0.6
    path = write_csv(tmp_path / "a.csv", np.c_[QPOS[:, :7], joints])
    with pytest.raises(InputError, match="--joint-layout: gmt .* unitree-23"):
        load(path)
    assert load(path, joint_layout="unitree-23").joint_names == SDK_23
    joints[:, 13] = np.linspace(0, -0.97, 10)  # A shoulder can do that, and the waist's roll cannot.
    with pytest.raises(InputError, match="--joint-layout: unitree-23 for"):
        load(write_csv(path, np.c_[QPOS[:, :7], joints]))
    with pytest.raises(InputError, match="has 23 joints, and --joint-layout h1 has 19"):
        load(path, joint_layout="h1")


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("bata_dias_23dof_60hz.csv", "motion_formats/bata_dias_full_60hz.csv"),
        ("G1_Take_102_23dof_60hz.csv", "policies/unitree_rl_lab_dance/params/G1_Take_102.bvh_60hz.csv"),
        ("proto_jumpjack.motion", "g1_motions/kimodo_jumpjack.csv"),
    ],
)
def test_a_public_file_agrees_with_its_twin(samples, name, twin):
    episode, twin = load(samples / "motion_formats" / name), load(samples / twin)
    columns = [twin.joint_names.index(joint) for joint in episode.joint_names]
    assert_allclose(episode.time, twin.time)
    assert_allclose(episode.joint_pos, twin.joint_pos[:, columns], atol=1e-4)
    assert_allclose(np.abs((episode.root_pose[:, 3:] * twin.root_pose[:, 3:]).sum(axis=1)), 1, atol=1e-6)
    assert not any("Warning" in note for note in episode.notes)


@pytest.mark.parametrize(
    ("name", "frames", "robot", "fourth"),
    [
        ("asap_cr7.pkl", 119, None, "left_knee_joint"),
        ("amp_G1_walk.npz", 399, None, "left_knee_joint"),
        ("t1_CMU_02_05.npz", 462, "t1", "Left_Shoulder_Roll"),
    ],
)
def test_public_files_stand_upright_on_their_own_robot(samples, name, frames, robot, fourth):
    episode = load(samples / "motion_formats" / name)
    assert (episode.frames, episode.origin.robot, episode.joint_names[3]) == (frames, robot, fourth)
    assert np.abs(episode.root_pose[0, 4:6]).max() < 0.15


def test_one_bad_file_does_not_stop_info_on_its_folder(tmp_path):
    (tmp_path / "a.pkl").write_bytes(b"not a pickle")
    write_csv(tmp_path / "b.csv", QPOS)
    facts = json.loads(succeed("info", tmp_path, "--json").stdout)
    assert (facts["episodes"], facts["frames"]) == (2, 10)
    assert "Episode 0 cannot be read" in facts["notes"][0] and "a.pkl" in facts["notes"][0]


def test_a_base_pose_beside_a_base_position_is_a_quaternion_in_xyzw(tmp_path):
    arrays = {"base_position": MOTION.position, "base_pose": MOTION.rotation.as_quat(), "joint_position": MOTION.joints}
    np.savez(tmp_path / "a.npz", **arrays, fps=30, joint_names=G1_JOINTS)
    assert_is_the_motion(load(tmp_path / "a.npz"))
