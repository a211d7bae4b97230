"""Placing a dataset's columns on a robot: by their names, by each joint's type, and by a map."""

import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact import Episode, InputError, open_dataset, retarget_episode
from support.arms import SHAPES, arm_urdf, filled_in, gripper_urdf, joint, saved, swings, write_dataset
from support.commands import report_of
from support.datasets import arm_state, load, write_csv, write_lerobot

SHARE = np.linspace(0, 1, 31)[:, None]
STILL = np.zeros((31, 2))
TURNS = Rotation.from_rotvec(swings(10, 3) * 4)


@pytest.fixture
def gripper(tmp_path):
    return saved(tmp_path / "gripper.urdf", gripper_urdf())


def episode_of(folder, state, names=None, columns=None, key="observation.state", **settings):
    dataset = write_dataset(folder / "data", {key: state}, names=names)
    return open_dataset(dataset, columns=columns and saved(folder / "map.yaml", columns), **settings)[0]


@pytest.mark.parametrize(("name", "full"), [("gripper", 0.06), ("gripper", 1), ("Gripper.pos", 100), ("slide_a", 1)])
def test_a_grippers_column_may_be_a_width_or_a_share(tmp_path, gripper, name, full):
    episode = episode_of(tmp_path, np.c_[STILL, full * SHARE], ["shoulder", "elbow", name])
    reference = retarget_episode(episode, gripper)
    assert np.allclose(reference.joint_pos[[0, 25, 50], 2:], [[0.03] * 2, [0.015] * 2, [0, 0]], atol=1e-6)
    assert f"{name} is taken as" in " ".join(reference.notes)


@pytest.mark.parametrize("kind", ["lerobot", "csv"])
def test_a_slide_is_never_in_degrees(tmp_path, gripper, kind):
    rows, names = np.c_[90 * SHARE, 0 * SHARE, 0.02 * SHARE], ["shoulder", "elbow", "slide_a"]
    path = write_dataset(tmp_path / "data", {"state": rows}, names=names)
    path = write_csv(tmp_path / "motion.csv", rows, names) if kind == "csv" else path
    reference = retarget_episode(open_dataset(path, angle_unit="deg")[0], gripper)
    assert reference.joint_pos[-1] == pytest.approx([np.pi / 2, 0, 0.02, 0.02])


def test_a_gripper_beside_degrees_is_a_percentage(tmp_path):
    robot = saved(tmp_path / "arm.urdf", arm_urdf(joint("gripper", "lower", "jaw", limits=(-0.2, 1.2)), jaw=SHAPES))
    state, names = np.c_[30 * SHARE, 30 * SHARE, 60 * SHARE], ["shoulder.pos", "elbow.pos", "gripper.pos"]
    with pytest.raises(InputError, match="--angle-unit deg"):
        retarget_episode(episode_of(tmp_path, state, names), robot)
    reference = retarget_episode(episode_of(tmp_path, state, names, angle_unit="deg"), robot)
    assert reference.joint_pos[[0, -1], 2] == pytest.approx([-0.2, 0.64])


def test_a_wrapped_joint_is_unwrapped_before_it_is_resampled(tmp_path):
    robot, time = saved(tmp_path / "arm.urdf", arm_urdf(elbow="continuous")), np.arange(31) / 30
    wrapped = Episode(time=time, joint_names=("elbow",), joint_pos=np.angle(np.exp(1j * (2.9 + time[:, None] / 2))))
    assert np.allclose(retarget_episode(wrapped, robot).joint_pos[:, 1], 2.9 + np.arange(51) / 100)


@pytest.mark.parametrize("names", [None, ["motor_a", "motor_b", "motor_c"], ["a", "b", "gripper"]])
def test_the_map_in_a_refusal_works_once_it_is_filled_in(tmp_path, gripper, names):
    state = np.c_[SHARE, -SHARE, SHARE]
    with pytest.raises(InputError, match="--columns") as refusal:
        retarget_episode(episode_of(tmp_path, state, names), gripper)
    mapped = episode_of(tmp_path, state, names, columns=filled_in(refusal))
    assert retarget_episode(mapped, gripper).joint_pos[-1] == pytest.approx([1, -1, 0, 0])


def test_joints_that_count_from_zero_are_not_shifted_onto_those_that_count_from_one(tmp_path):
    robot = saved(tmp_path / "arm.urdf", arm_urdf().replace("shoulder", "joint1").replace("elbow", "joint2"))
    with pytest.raises(InputError, match=r"joint1: observation.state\[0\]"):
        retarget_episode(episode_of(tmp_path, swings(), ["joint_0", "joint_1"]), robot)


def test_a_velocity_is_never_a_position(tmp_path):
    with pytest.raises(InputError, match="velocities.*--source state"):
        episode_of(tmp_path, swings(columns=3), ["a_vel", "b_vel", "gripper"], key="action", source="action")
    with pytest.raises(InputError, match="a.vel is not"):
        episode_of(tmp_path, swings(), ["a.pos", "a.vel"], columns="joints: {elbow: 'observation.state[1]'}")
    assert episode_of(tmp_path, swings(), ["a.pos", "a.vel"]).joint_names == ("a.pos",)


def test_a_tools_pose_is_not_taken_for_joints(tmp_path):
    state, names = (
        np.c_[swings(10, 3), TURNS.as_quat(), np.ones((10, 2))],
        [*"xyz", "qx", "qy", "qz", "qw", *["gripper"] * 2],
    )
    with pytest.raises(InputError, match="not joint positions") as refusal:
        episode_of(tmp_path, state, names)
    tools = episode_of(tmp_path, state, names, columns=filled_in(refusal)).tool_paths
    assert np.allclose(tools.poses["arm"][:, 3:], TURNS.as_quat(scalar_first=True), atol=1e-6)


def test_a_map_slices_scales_and_offsets(tmp_path):
    columns = """joints:
      a, b: {from: "observation.state[1:]", sign: [1, -1], scale: 2, offset: [90, 0], unit: deg}
      c: {from: "observation.state[first]", unit: mm}"""
    episode = episode_of(tmp_path, [[500, 10, 20]] * 2, ["first", "second", "third"], columns)
    assert episode.joint_names == ("a", "b", "c")
    assert episode.joint_pos[0] == pytest.approx([np.radians(110), np.radians(-40), 0.5])


def test_a_map_reads_a_csv_files_columns_and_keeps_its_times(tmp_path):
    path = write_csv(tmp_path / "log.csv", np.array([[0, 1, 2], [100, 3, 4], [200, 5, 6]]), ["time_ms", "p", "q"])
    [episode] = open_dataset(path, columns=saved(tmp_path / "map.yaml", "joints: {a: q, b: 'row[1]'}"))
    assert (episode.time.tolist(), episode.joint_pos[-1].tolist()) == ([0, 0.1, 0.2], [6, 5])


@pytest.mark.parametrize(
    ("keys", "values"),
    [
        ("quat_wxyz: r", TURNS.as_quat(scalar_first=True)),
        ("quat_xyzw: r", TURNS.as_quat()),
        ("rotvec: r", TURNS.as_rotvec()),
        ("euler: r", TURNS.as_euler("xyz")),
        ("euler: {from: r, unit: deg}, euler_axes: ZYZ", TURNS.as_euler("ZYZ", degrees=True)),
        ("rot6d: r", TURNS.as_matrix().swapaxes(1, 2).reshape(-1, 9)[:, :6]),
        ("rot6d: r, rot6d_order: rows", TURNS.as_matrix().reshape(-1, 9)[:, :6]),
    ],
)
def test_each_kind_of_rotation(tmp_path, keys, values):
    dataset = write_dataset(tmp_path / "data", {"p": swings(10, 3), "r": values})
    [episode] = open_dataset(dataset, columns=saved(tmp_path / "map.yaml", f"tools: {{t: {{position: p, {keys}}}}}"))
    read = Rotation.from_quat(episode.tool_paths.poses["t"][:, 3:], scalar_first=True)
    assert (read.inv() * TURNS).magnitude().max() < 1e-5


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("joints: {a: observation.stat}", "Did you mean 'observation.state'"),
        ("joints: {a: observation.state}", "needs 1 values.*gives 6"),
        ("joints: {a: 'observation.state[6]'}", "Valid: 0 to 5"),
        ("joints: {'a, a': 'observation.state[:2]'}", "twice"),
        ("tools: {t: {position: 'observation.state[:3]'}}", "needs one of quat_wxyz"),
        ("tools: {t: {position: 'observation.state[:3]', euler: 'observation.state[3:]'}}", "deg or rad"),
        ("tools: {t: {position: 'observation.state[3:]', euler: 'observation.state[:3]'}}", "position reaches 170"),
        ("frame: base", "either `joints` or `tools`"),
    ],
)
def test_a_faulty_map_is_refused(tmp_path, columns, words):
    with pytest.raises(InputError, match=words):
        episode_of(tmp_path, [[0, 0, 0, 170, 0, 0]] * 2, columns=columns)


def test_gr00ts_slices_name_the_columns(tmp_path, gripper):
    dataset = write_dataset(tmp_path / "data", {"observation.state": np.c_[SHARE, 0.5 * SHARE, -SHARE]})
    slices = {"gripper": {"start": 0, "end": 1}, "single_arm": {"start": 1, "end": 3}}
    saved(dataset / "meta/modality.json", json.dumps({"state": slices, "video": {}}))
    assert retarget_episode(open_dataset(dataset)[0], gripper).joint_pos[-1] == pytest.approx([0.5, -1, 0, 0])
    [mapped] = open_dataset(dataset, columns=saved(tmp_path / "map.yaml", "joints: {elbow: 'state.single_arm[0]'}"))
    assert mapped.joint_pos[-1] == [0.5]


def test_alohas_hdf5_plays_on_aloha_and_its_actions_give_the_real_gap(menagerie, tmp_path):
    arm = np.c_[SHARE / 4, np.tile([-0.96, 1.16, 0, -0.3, 0], (31, 1)), SHARE]
    with h5py.File(tmp_path / "episode_0.hdf5", "w") as file:
        file["action"], file["observations/effort"] = np.c_[arm, arm], np.ones((31, 14))
        file["observations/qpos"] = np.c_[arm, arm] + 0.1 * np.eye(14)[2]
    [folder] = reenact.replay(tmp_path, source="action", controller="pd", out=tmp_path / "run")
    reference, report = reenact.Trace(folder).reference(), report_of(folder)
    assert (report["robot"], len(reference.efforts)) == ("aloha", 14)
    assert reference.joint_pos[-1, 8:] == pytest.approx([0.25, -0.96, 1.16, 0, -0.3, 0, 0.037, 0.037])
    gaps = report["real_gap"]["joints"]
    assert [gaps[f"{side}/elbow"]["mean"] for side in ("left", "right")] == pytest.approx([0.1, 0], abs=0.005)
    assert (folder / "real_gap.png").exists()


def test_a_session_that_was_cut_off_costs_only_its_own_episodes(tmp_path):
    root = write_lerobot(tmp_path / "data", "v3.0")
    table = pq.read_table(listing := root / "meta/episodes/chunk-000/file-000.parquet")
    pq.write_table(table[:2], listing)
    listing.with_name("file-001.parquet").write_bytes(listing.read_bytes()[:-20])
    assert np.array_equal(load(root, 2).joint_pos, arm_state(2, 25))
    (root / "data/chunk-000/file-001.parquet").write_bytes(b"")
    assert [episode.index for episode in open_dataset(root)] == [0, 1]
    assert "file-001.parquet is empty or cut off" in " ".join(load(root).notes)


@pytest.mark.parametrize(
    ("version", "listing"), [("v3.0", "episodes/chunk-000/file-000.parquet"), ("v2.1", "episodes.jsonl")]
)
def test_episodes_come_from_the_data_files_where_none_is_listed(tmp_path, version, listing):
    root = write_lerobot(tmp_path / "data", version)
    (root / "meta" / listing).unlink()
    assert [episode.frames for episode in open_dataset(root)] == [30, 20, 25]


def test_an_episode_is_found_in_another_file_than_is_listed(tmp_path):
    root = write_lerobot(tmp_path / "data", "v3.0")
    rows = pq.read_table(listing := root / "meta/episodes/chunk-000/file-000.parquet").to_pylist()
    pq.write_table(pa.Table.from_pylist([row | {"data/file_index": 0} for row in rows]), listing)
    assert np.array_equal((episode := load(root, 2)).joint_pos, arm_state(2, 25))
    assert "but it is in data/chunk-000/file-001.parquet" in " ".join(episode.notes)
    (root / "data/chunk-000/file-001.parquet").unlink()
    with pytest.raises(InputError, match="should hold episode 2") as refusal:
        load(root, 2)
    assert "ownload" not in str(refusal.value)
