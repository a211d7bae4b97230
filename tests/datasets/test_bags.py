"""Bags as datasets, whole and damaged."""

import contextlib
import types

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import Writer

import reenact
from reenact import InputError, open_dataset
from reenact.datasets.formats import open_reader
from reenact.settings import DatasetSettings
from support.arms import arm_urdf, ramp, write_joint_bag
from support.commands import assert_refused, report_of, succeed
from support.commands import reenact as run_reenact
from support.foreign import imported

START, STEP = 10**18, 20_000_000


def assert_is_the_ramp(episode, count=50, words=None):
    assert np.allclose(episode.time, np.arange(count) / 50)
    assert np.allclose(episode.joint_pos, np.outer(np.arange(count), [0.01, -0.02]))
    assert words in " ".join(episode.notes) if words else len(episode.notes) == 1, episode.notes


@pytest.mark.parametrize(("storage", "name"), [("MCAP", "bag"), ("SQLITE3", "bag"), ("ROS1", "take.bag")])
def test_a_bag_replays_on_its_own_robot_in_physics_and_is_audited_and_exported(tmp_path, storage, name):
    bag = write_joint_bag(tmp_path / name, ramp(), storage, arm_urdf())
    assert_is_the_ramp(open_dataset(bag)[0])
    [row] = reenact.audit(bag, controller="pd", out=tmp_path / "audit").rows
    trace = reenact.Trace(row.folder)
    assert (row.robot, row.verdict, reenact.verify(trace)) == ("arm", "pass", 50)
    assert trace.arrays().joint_pos[-1] == pytest.approx([0.49, -0.98], abs=0.01)
    assert trace.reference().efforts["elbow"].tolist() == list(range(50))
    succeed("export", tmp_path / "audit/arm", "--to", "lerobot", "--keep-source", "--out", tmp_path / "export")
    last = pq.read_table(tmp_path / "export/data").to_pylist()[-1]
    assert (last["observation.velocity"], last["observation.effort"]) == ([0.5, -1], [2, 49])


def test_an_imported_bag_keeps_its_velocities(tmp_path):
    bag = write_joint_bag(tmp_path / "take.bag", ramp(), "ROS1", arm_urdf())
    assert imported(bag, tmp_path / "out").arrays().joint_vel[-1].tolist() == [0.5, -1]


@pytest.mark.parametrize("velocity", [(0, 0), (28.6, -57.3)])
def test_velocities_that_contradict_the_positions_are_derived(tmp_path, velocity):
    [episode] = open_dataset(write_joint_bag(tmp_path / "bag", [(*m[:4], velocity, ()) for m in ramp()]))
    assert np.allclose(episode.joint_vel, [0.5, -1])
    assert "do not fit" in episode.notes[-1]


@pytest.mark.parametrize(
    ("stamp", "words"),
    [
        (lambda n: 0, "unset"),
        (lambda n: START, "stand still"),
        (lambda n: START + n // 5 * 5 * STEP, "stand still"),
        (lambda n: n * STEP + START * (n >= 25), "jump"),
        (lambda n: (n % 25 + 1) * STEP, "out of order"),
    ],
)
def test_bad_stamps_give_way_to_the_bags_times(tmp_path, stamp, words):
    assert_is_the_ramp(open_dataset(write_joint_bag(tmp_path / "bag", ramp(stamp=stamp)))[0], words=words)


def test_simulated_time_is_kept_though_it_ran_slowly(tmp_path):
    messages = [(START + 3 * n * STEP, n * STEP, *rest) for n, (_, _, *rest) in enumerate(ramp())]
    assert_is_the_ramp(open_dataset(write_joint_bag(tmp_path / "bag", messages))[0])


def test_publishers_of_different_joints_are_merged_even_across_clocks(tmp_path):
    messages = [(t, t, names[:1], q[:1], (), ()) for t, _, names, q, *_ in ramp()]
    messages += [(t, t - START + 1, names[1:], q[1:], (), ()) for t, _, names, q, *_ in ramp()[::7]]
    bag = write_joint_bag(tmp_path / "bag", sorted(messages, key=lambda message: message[0]))
    assert_is_the_ramp(open_dataset(bag)[0], words="different clocks")


@pytest.mark.parametrize("names", [("elbow", "shoulder"), ("shoulder", "elbow")])
def test_of_two_rival_publishers_the_one_that_moves_is_taken(tmp_path, names):
    real = [(*m[:3], (m[3][0] + 0.2, m[3][1]), *m[4:]) for m in ramp()]
    rival = [(t + 1000, stamp, names, (0, 0), (), ()) for t, stamp, *_ in ramp()]
    [episode] = open_dataset(write_joint_bag(tmp_path / "bag", sorted(real + rival)))
    assert np.allclose(episode.joint_pos, [m[3] for m in real])
    assert "two sources" in " ".join(episode.notes)


def test_a_damaged_message_and_an_empty_file_cost_only_themselves(tmp_path):
    bag = write_joint_bag(tmp_path / "bag", [*ramp(), (START + 50 * STEP, 0, None, (), (), ())])
    (bag / "bag_1.mcap").touch()
    assert_is_the_ramp(episode := open_dataset(bag)[0], words="bag_1.mcap is empty")
    assert "some messages of /joint_states in bag.mcap are damaged" in " ".join(episode.notes)


def test_compressed_splits_need_no_metadata(tmp_path):
    (tmp_path / "bag").mkdir()
    for number, part in ((2, ramp()[:25]), (10, ramp()[25:])):
        [file] = write_joint_bag(tmp_path / str(number), part, "SQLITE3").glob("*.db3")
        (tmp_path / f"bag/bag_{number}.db3.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    assert_is_the_ramp(open_dataset(tmp_path / "bag")[0])


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    """By suffix, with small chunks and pages."""
    folder = tmp_path_factory.mktemp("bags")
    [database] = write_joint_bag(folder / "a", ramp(300), "SQLITE3").glob("*.db3")
    with (next(write_joint_bag(folder / "b", ramp(300)).glob("*.mcap"))).open("rb") as file:
        messages = list(make_reader(file).iter_messages())
    writer, (schema, channel, _) = Writer(str(folder / "chunked.mcap"), chunk_size=2000), messages[0]
    writer.start("ros2")
    topic = writer.register_channel(channel.topic, "cdr", writer.register_schema(schema.name, "ros2msg", schema.data))
    for *_, message in messages:
        writer.add_message(topic, message.log_time, message.data, message.log_time)
    writer.finish()
    old = write_joint_bag(folder / "c.bag", ramp(300), "ROS1")
    return {".db3": database.read_bytes(), ".mcap": (folder / "chunked.mcap").read_bytes(), ".bag": old.read_bytes()}


@pytest.mark.parametrize(("suffix", "lost"), [(".db3", 4096), (".mcap", 6000)])
def test_a_file_that_was_cut_off_gives_its_whole_part(tmp_path, whole_files, suffix, lost):
    (path := tmp_path / f"bag{suffix}").write_bytes(whole_files[suffix][:-lost])
    [episode] = open_dataset(path)
    assert 150 < episode.frames <= 300
    assert_is_the_ramp(episode, episode.frames, "cut off")


@given(st.sampled_from([".db3", ".mcap", ".bag"]), st.floats(0, 1))
def test_a_cut_anywhere_gives_a_start_of_the_motion_or_a_refusal(tmp_path_factory, whole_files, suffix, share):
    path = tmp_path_factory.mktemp("cut") / f"bag{suffix}"
    path.write_bytes(whole_files[suffix][: int(share * len(whole_files[suffix]))])
    with contextlib.suppress(InputError):
        [episode] = open_dataset(path)
        assert np.allclose(episode.joint_pos, np.outer(np.arange(episode.frames), [0.01, -0.02]))


def test_a_bags_mesh_comes_from_its_own_package(tmp_path):
    links = {}
    for link, package, side in (("upper", "arm", 0.2), ("lower", "hand", 0.02)):
        (tmp_path / package / "meshes").mkdir(parents=True)
        trimesh.creation.box([side] * 3).export(tmp_path / package / "meshes/base.stl")
        links[link] = f'<visual><geometry><mesh filename="package://{package}/meshes/base.stl"/></geometry></visual>'
    bag = write_joint_bag(tmp_path / "bags/bag", ramp(), urdf=arm_urdf(**links))
    trace = imported(bag, tmp_path / "out", assets=f"{tmp_path}/arm,{tmp_path}/hand")
    model = trace.header.scene.spec(trace.asset_folders).compile()
    assert model.geom_size[model.body("lower").geomadr[0]] == pytest.approx([0.01] * 3)


def test_a_trace_is_no_dataset(dance):
    with pytest.raises(InputError, match="trace of reenact's own"):
        open_dataset(dance / "trace")[0]


@pytest.mark.parametrize(
    ("path", "joint", "frames"),
    [("widowx_ros1/waist_diagnostics.bag", "waist", None), ("mobile_scara_ros2/rosbag", "arm_1_link_joint", 1866)],
)
def test_real_bags_play_on_a_robot_with_their_names(samples, tmp_path, path, joint, frames):
    [episode] = open_dataset(samples / "arms" / path)
    assert (episode.frames, episode.joint_vel.shape) == (frames or episode.frames, episode.joint_pos.shape)
    assert set(episode.efforts) == set(episode.joint_names)
    (robot := tmp_path / "arm.urdf").write_text(
        arm_urdf(elbow="continuous").replace("shoulder", "a").replace("elbow", joint)
    )
    [folder] = reenact.replay(samples / "arms" / path, robot=robot, controller="pd", duration=10, out=tmp_path / "run")
    assert report_of(folder)["tracking"]["joint_error_mean_rad"] < 0.01


def test_a_bag_that_a_script_wrote_all_at_once_needs_its_rate(tmp_path):
    messages = [(START + 40_000 * n, 0, *rest) for n, (_, _, *rest) in enumerate(ramp())]
    bag = write_joint_bag(tmp_path / "take.bag", messages, "ROS1", arm_urdf())
    with pytest.raises(InputError, match="50 messages .* within 0.00196 s.*--source-fps"):
        open_dataset(bag)[0]
    assert_is_the_ramp(open_dataset(bag, source_fps=50)[0], words="Times ignored")


def test_a_folder_of_ros_2_bags_has_an_episode_for_each_and_keeps_their_numbers(tmp_path):
    (takes := tmp_path / "takes").mkdir()
    for name, count in (("b", 10), ("c", 20)):
        write_joint_bag(tmp_path / "bag", ramp(count)).rename(takes / name)
    earlier = {episode.index: list(episode.inputs) for episode in open_dataset(takes)}
    write_joint_bag(takes / "a", ramp(30))
    (reader := open_reader(DatasetSettings(dataset=str(takes)))).keep_numbers(earlier)
    assert [reader.read(number).frames for number in reader.episodes] == [10, 20, 30]


def test_a_pandas_joint_names_choose_the_panda(tmp_path):
    names = [f"panda_joint{n}" for n in range(1, 8)]
    bag = write_joint_bag(tmp_path / "bag", [(*m[:2], names, [0] * 7, (), ()) for m in ramp(3)])
    assert open_dataset(bag)[0].origin.robot == "panda"


def test_missing_meshes_are_a_note_of_the_bags_own_robot_and_not_of_its_motion(tmp_path):
    urdf = arm_urdf(upper='<visual><geometry><mesh filename="package://arm/upper.stl"/></geometry></visual>')
    assert_is_the_ramp(episode := open_dataset(write_joint_bag(tmp_path / "bag", ramp(), urdf=urdf))[0])
    assert "lacks 1 meshes" in " ".join(reenact.load_robot(episode.origin.robot).notes)


def test_a_git_lfs_pointer_is_not_taken_for_a_damaged_bag(tmp_path):
    (tmp_path / "take.bag").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        open_dataset(tmp_path / "take.bag")[0]


def test_a_packed_bag_does_not_fill_the_disk(tmp_path, monkeypatch):
    (path := tmp_path / "bag_0.db3.zstd").write_bytes(zstandard.compress(bytes(1 << 20)))
    monkeypatch.setattr("shutil.disk_usage", lambda _: types.SimpleNamespace(free=1 << 20))
    with pytest.raises(InputError, match="half of the free space.*TMPDIR"):
        reenact.open_dataset(path)[0]


@pytest.mark.parametrize("topic", [None, "arm", "/arm"])
def test_messages_that_name_no_joints_are_refused_as_such(tmp_path, topic):
    bag = write_joint_bag(tmp_path / "take.bag", ramp(names=()), "ROS1", topic="arm")
    with pytest.raises(InputError, match="on arm have positions, but name no joints"):
        open_dataset(bag, topic=topic)[0]


def test_some_messages_that_name_no_joints_are_left_out_with_a_warning(tmp_path):
    bag = write_joint_bag(tmp_path / "bag", ramp() + ramp(80, names=())[50:])
    assert_is_the_ramp(open_dataset(bag)[0], words="30 messages on /joint_states name no joints")


@pytest.mark.parametrize("command", ["replay", "import"])
def test_a_bag_whose_urdf_is_refused_names_the_cause_and_the_way_around_it(tmp_path, command):
    bag = write_joint_bag(tmp_path / "bag", ramp(), urdf=arm_urdf().replace('effort="20"', 'effort="nan"'))
    result = run_reenact(command, bag, "--out", tmp_path / "run")
    assert_refused(result.returncode, result.stderr, "<limit effort> of the joint shoulder is NaN", "--robot")
