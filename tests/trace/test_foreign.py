import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reenact import replay
from reenact.errors import InputError
from reenact.pipeline.analysis.info import describe
from reenact.pipeline.analysis.verify import verify
from reenact.render.describe import Poser
from reenact.settings import DatasetSettings
from support.arms import arm_urdf, ramp, write_joint_bag
from support.commands import assert_refused, reenact, report_of
from support.foreign import ARM, OBJ, imported, rendered, sliding, write_bag


def frames(trace):
    poser = Poser(trace.header.scene, trace.asset_folders, [], 1)
    return [poser.frame(state.time, state.qpos) for state in trace.states()]


@pytest.fixture
def package(tmp_path):
    (tmp_path / "src/r_description/meshes").mkdir(parents=True)
    (tmp_path / "src/r_description/meshes/a.obj").write_text(OBJ)
    return str(tmp_path / "src")


def test_an_npz_keeps_its_states_its_times_and_every_digit_of_its_model(tmp_path):
    trace = imported(sliding(tmp_path / "in"), tmp_path / "out")
    assert trace.header.source == "imported"
    assert [(s.time, s.qpos[0]) for s in trace.states()] == [(k / 20, k / 20) for k in range(11)]
    assert frames(trace)[-1].world_from_shape[0, :3, 3].tolist() == [0.5, 0, 0.512345678]
    with pytest.raises(InputError, match="imported"):
        verify(trace.file)


def test_mocap_frames_are_matched_by_name_and_read_as_xyzw(tmp_path):
    bodies = "".join(f'<body name="native_{n}" mocap="true"><geom size=".1"/></body>' for n in ("apple", "hand"))
    (tmp_path / "display.xml").write_text(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    poses = [[(1, 0, 0, 0, 0, 0, 1), (0, 2, 0, 0, 0, 1, 0)]] * 2
    np.savez(tmp_path / "trajectory.npz", frames=poses, names=["hand", "apple"], dt=0.01)
    last = frames(imported(tmp_path, tmp_path / "out"))[-1]
    assert last.time == 0.01
    assert last.world_from_shape[:, :3, 3].tolist() == [[0, 2, 0], [1, 0, 0]]
    assert np.diag(last.world_from_shape[0]) == pytest.approx([-1, -1, 1, 1])


def test_a_mesh_sequence_may_change_its_topology(tmp_path):
    square = np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1.0)])
    cut = {"vertices_0": square, "faces_0": [(0, 1, 2), (0, 2, 3)], "vertices_1": 2 * square, "faces_1": [(0, 1, 2)]}
    np.savez(tmp_path / "cut.npz", fps=20, **cut)
    whole, half = (frame.deformed[0] for frame in frames(imported(tmp_path / "cut.npz", tmp_path / "out")))
    assert (len(whole.faces), half.vertices[half.faces].tolist()) == (2, [(2 * square[:3]).tolist()])
    assert rendered(tmp_path / "cut.npz", tmp_path / "video", renderer="studio")["frames"]["count"] == 2


def test_includes_are_followed_and_obsolete_attributes_dropped_with_a_warning(tmp_path):
    folder = sliding(tmp_path / "in", model='<mujoco><include file="arm.xml"/></mujoco>')
    (folder / "arm.xml").write_text(ARM.replace("<worldbody>", '<compiler exactmeshinertia="true"/><worldbody>'))
    header = imported(folder, tmp_path / "out").header
    assert set(header.inputs) == {"trajectory.npz", "display.xml", "arm.xml"}
    assert any("exactmeshinertia" in note for note in header.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"qpos": np.zeros((11, 3))}, r"\(11, 3\), but \(any, 1\)"),
        ({"time": np.zeros(11)}, "frame 1 has the time 0"),
        ({"time": np.arange(4)}, "`time` has the shape"),
        ({"qpos": np.array([{}] * 11)}, "plain arrays"),
        ({"model": ARM.replace("0 0 0.512345678", "[0, 0, 1]")}, "refuses.*pos"),
        ({"model": "<mujoco"}, "not valid XML"),
        ({"vertices": np.zeros((11, 3, 3)), "faces": [(1, 2, 3)]}, "names no vertex"),
    ],
)
def test_a_bad_npz_is_named_and_leaves_no_trace(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        imported(sliding(tmp_path / "in", **changes), tmp_path / "out")
    assert not list(tmp_path.glob("out/episode_0/*"))


@given(st.floats(0, 0.99))
def test_a_cut_off_npz_is_refused(tmp_path_factory, share):
    file = sliding(tmp_path_factory.mktemp("cut")) / "trajectory.npz"
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match="trajectory.npz"):
        imported(file, file.parent / "out")


def test_a_libero_file_finds_its_assets_and_hides_its_collision_group(tmp_path, package):
    mesh = '<asset><mesh name="m" file="/home/far/chiliocosm/assets/r_description/meshes/a.obj"/></asset><worldbody>'
    model = ARM.replace("<worldbody>", mesh).replace("</body>", '<geom type="mesh" mesh="m" group="1"/></body>')
    with h5py.File(tmp_path / "task.hdf5", "w") as file:
        for number in (10, 2):
            demo = file.create_group(f"data/demo_{number}")
            demo["states"], demo["actions"] = [(0.25, number, 0), (0.3, 0, 0)], np.zeros((5, 7))
            demo.attrs["model_file"] = model
    with pytest.raises(InputError, match="a.obj.*--assets"):
        imported(tmp_path / "task.hdf5", tmp_path / "out", episode="1")
    trace = imported(tmp_path / "task.hdf5", tmp_path / "out", episode="1", assets=package)
    assert [(s.time, s.qpos[0]) for s in trace.states()] == [(0.25, 10), (0.3, 0)]
    assert len(frames(trace)[0].world_from_shape) == 1


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("form", ["whole", "split with no metadata", "unstamped"])
def test_a_bag_gives_its_joints_its_mimics_and_its_base(tmp_path, package, storage, form):
    bag = tmp_path / "bag"
    if form.startswith("split"):
        bag.mkdir()
        for part, ticks in ((9, range(3)), (10, range(3, 6))):
            written = write_bag(tmp_path / f"part{part}", storage, ticks, base="base")
            file = next(written.glob("part*"))
            shutil.move(file, bag / f"bag_{part}{file.suffix}")
    else:
        write_bag(bag, storage, range(6), base="base", stamped=form == "whole")
    states = list(imported(bag, tmp_path / "out", assets=package).states())
    assert [state.time for state in states] == [k / 10 for k in range(6)]
    expected = [(k, 0, 1, 0, 0, 0, 1, k / 10, 0.1 - k / 5) for k in range(6)]
    assert np.array([state.qpos for state in states]) == pytest.approx(np.array(expected))


def test_a_bag_with_no_description_takes_the_named_robot(tmp_path):
    bag = write_bag(tmp_path / "bag", "MCAP", range(3), urdf=None, names=("left_elbow_joint", "tail"), topic="/g1/js")
    with pytest.raises(InputError, match="--robot"):
        imported(bag, tmp_path / "out")
    trace = imported(bag, tmp_path / "out", robot="g1")
    elbow = trace.header.layout.joint_names.index("left_elbow_joint")
    assert [state.joint_pos[elbow] for state in trace.states()] == [0, 0.1, 0.2]
    assert "left out: tail" in " ".join(trace.header.notes)


def test_a_bag_that_a_script_wrote_all_at_once_is_refused_and_the_remedy_plays_it(tmp_path):
    messages = [(10**18 + 40_000 * n, 0, *rest) for n, (_, _, *rest) in enumerate(ramp())]
    bag = write_joint_bag(tmp_path / "take.bag", messages, "ROS1", arm_urdf())
    with pytest.raises(InputError, match="50 messages .* within 0.00196 s.*`reenact replay` and --source-fps"):
        imported(bag, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    [folder] = replay(bag, source_fps=50, out=tmp_path / "out")
    assert report_of(folder)["frames"] == 50


def test_a_flag_that_the_recording_has_no_use_for_is_named(tmp_path, package):
    bag, npz = write_bag(tmp_path / "bag", "MCAP", range(3)), sliding(tmp_path / "in")
    of_bag = imported(bag, tmp_path / "a", assets=package, source_fps=99)
    assert [state.time for state in of_bag.states()] == [0, 0.1, 0.2]
    assert any(note.startswith("--source-fps has no effect") for note in of_bag.header.notes)
    of_npz = imported(npz, tmp_path / "b", model=npz / "display.xml", robot="g1").header
    assert of_npz.robot == "arm" and any(note.startswith("--robot has no effect") for note in of_npz.notes)


def test_the_floor_lies_under_a_robot_that_tf_does_not_place(tmp_path, package):
    trace = imported(write_bag(tmp_path / "bag", "MCAP", range(2)), tmp_path / "out", assets=package)
    assert Poser(trace.header.scene, [], [], 1).description.ground == pytest.approx(-0.1)


def test_info_counts_a_foreign_bags_frames(tmp_path):
    bag = write_bag(tmp_path / "bag", "MCAP", range(4))
    (bag / "a.obj").write_text(OBJ)
    facts = describe(DatasetSettings(dataset=str(bag)))
    assert (facts["kind"], facts["episodes"], facts["frames"]) == ("recording", 1, 4)


@pytest.mark.parametrize("name", ["talker_mcap", "talker_sqlite3"])
def test_a_bag_with_no_robot_state_gets_its_topics_and_what_is_needed(samples, tmp_path, name):
    result = reenact("render", samples / "rosbag2" / name, cwd=tmp_path)
    assert_refused(result.returncode, result.stderr, "/topic", "/rosout", "/joint_states", "--robot")
    assert not list(tmp_path.iterdir())
