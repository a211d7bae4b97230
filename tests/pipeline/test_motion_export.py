import json
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reenact import Trace, open_dataset, replay
from reenact.cli.main import main
from reenact.geometry.rotations import rotate
from support.commands import assert_refused
from support.datasets import G1_JOINTS, load, write_csv
from support.motions import write_motions

# As in mjlab's g1.xml, and as Isaac Lab lists the links of BeyondMimic's URDF.
MJLAB = ["pelvis", *(name.replace("_joint", "_link").replace("waist_pitch", "torso") for name in G1_JOINTS)]
ISAAC_LAB = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28]


def export(trace, out, *flags):
    return main(["export", str(trace), "--to", "motion", "--out", str(out), *flags])


@pytest.mark.parametrize(
    "arguments",
    ["a.csv", "a.csv --quat-order xyzw", "a.npz", "a.npz --order beyondmimic", "a.pkl", "a.pkl --track reference"],
)
def test_an_export_reads_back_as_it_was(dance, tmp_path, arguments):
    name, *flags = arguments.split()
    assert export(dance, tmp_path / name, *flags) == 0
    episode, wanted = load(tmp_path / name), Trace(dance).reference() if "reference" in flags else Trace(dance).arrays()
    columns = [episode.joint_names.index(joint) for joint in G1_JOINTS]
    assert_allclose(
        np.c_[episode.root_pose, episode.joint_pos[:, columns]], np.c_[wanted.root_pose, wanted.joint_pos], atol=1e-6
    )
    assert episode.time[50] == 1


@pytest.mark.parametrize("order", ["mjlab", "beyondmimic"])
def test_an_npz_has_its_consumers_order_and_velocities_that_fit_its_places(dance, g1, tmp_path, order):
    export(dance, tmp_path / "a.npz", "--order", order, "--track", "reference")
    joints = ISAAC_LAB if order == "beyondmimic" else range(29)
    with np.load(tmp_path / "a.npz") as file:
        arrays = dict(file)
    assert arrays.pop("joint_names").tolist() == [G1_JOINTS[joint] for joint in joints]
    links = arrays.pop("body_names").tolist()
    assert links == ["pelvis", *(MJLAB[1 + joint] for joint in joints)]
    assert arrays["body_ang_vel_w"].shape == (400, 30, 3)
    places = arrays["body_pos_w"]
    if order == "beyondmimic":  # Isaac Lab's velocities are those of the centres of mass.
        places = places + rotate(arrays["body_quat_w"], [g1.model.body(name).ipos for name in links])
    assert np.abs(np.gradient(places, 0.02, axis=0) - arrays["body_lin_vel_w"]).mean() < 0.004
    export(dance, tmp_path / "bare.csv")  # Its JSON file is not about the npz.
    np.savez(tmp_path / "bare.npz", **arrays)  # Without names, its links must show the same order.
    assert load(tmp_path / "bare.npz").joint_names == tuple(G1_JOINTS[joint] for joint in joints)


def test_a_pickle_has_gmrs_keys_and_xyzw(dance, tmp_path):
    export(dance, tmp_path / "a.pkl")
    content = pickle.loads((tmp_path / "a.pkl").read_bytes())
    assert_allclose(content["root_rot"][:, [3, 0, 1, 2]], Trace(dance).arrays().root_pose[:, 3:])
    assert_allclose(content["local_body_pos"][7, 1], (0, 0.0645, -0.1027), atol=1e-4)


def test_a_pickle_has_the_links_that_twist2s_trainer_looks_up(tmp_path):
    # Standing straight but for the waist, which is turned by 90°. The offsets are those in TWIST2's motions.
    rows = np.tile(np.r_[1, 2, 0.793, 1, np.zeros(3 + 12), np.pi / 2, np.zeros(16)], (5, 1))
    source = write_csv(tmp_path / "a.csv", rows)
    [trace] = replay(source, quat_order="wxyz", joint_layout="g1", controller="kinematic", out=tmp_path / "run")
    assert export(trace, tmp_path / "a.pkl", "--episode", "0") == 0
    content = pickle.loads((tmp_path / "a.pkl").read_bytes())
    head = ["head_link", "head_mocap", "imu_in_torso"]
    legs = [*MJLAB[:7], "left_toe_link", "pelvis_contour_link", *MJLAB[7:13], "right_toe_link"]
    arms = [*MJLAB[16:23], "left_rubber_hand", *MJLAB[23:], "right_rubber_hand"]
    assert content["link_body_list"] == [*legs, *MJLAB[13:16], *head, *arms]
    at = dict(zip(content["link_body_list"], content["local_body_pos"][0], strict=True))
    assert_allclose(at["head_mocap"], (0, -0.004, 0.444), atol=1e-4)
    assert_allclose(at["left_rubber_hand"] - at["left_wrist_yaw_link"], (-0.003, 0.0415, 0), atol=1e-4)
    assert_allclose(at["right_toe_link"] - at["right_ankle_roll_link"], (0.1, 0, -0.02), atol=1e-4)


def test_twist2s_own_motion_is_exported_with_the_link_positions_that_it_came_with(samples, tmp_path):
    source = samples / "tracking_suite/twist2_walk_001.pkl"
    theirs = pickle.loads(source.read_bytes())
    [trace] = replay(source, source_fps=50, controller="kinematic", duration=2, out=tmp_path / "run")
    assert export(trace, tmp_path / "a.pkl", "--episode", "0", "--track", "reference") == 0
    ours = pickle.loads((tmp_path / "a.pkl").read_bytes())
    assert ours["link_body_list"] == theirs["link_body_list"]
    assert_allclose(ours["local_body_pos"], theirs["local_body_pos"][:100], atol=1e-4)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`bow` and `wave` are faithful, and `jump` moves its elbows by 1 rad in one frame. Each rests for 1 s first."""
    folder, time = tmp_path_factory.mktemp("named"), np.arange(125) / 50
    (folder / "motions").mkdir()
    share = np.clip(time - 1, 0, 1)
    for name, angle in {"bow": 0.3 * share, "jump": 1.0 * (share > 0.5), "wave": 0.4 * share}.items():
        rows = np.c_[time, angle, angle]
        write_csv(folder / f"motions/{name}.csv", rows, ("time", "left_elbow_joint", "right_elbow_joint"))
    replay(folder / "motions", controller="kinematic", episode="all", out=folder / "run")
    return folder / "run"


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_folder_has_the_faithful_motions_under_their_sources_names_and_a_manifest(run, tmp_path, capsys):
    out = tmp_path / "out"
    assert export(run, out, "--successes") == 0
    assert names_in(out) == ["bow.npz", "manifest.json", "wave.npz"]
    manifest = json.loads((out / "manifest.json").read_text())
    listed = [(each["file"], each["source"], each["verdict"], each["findings"]) for each in manifest["episodes"]]
    assert listed == [(f"{n}.npz", str(run.parent / f"motions/{n}.csv"), "faithful", []) for n in ("bow", "wave")]
    [jump] = manifest["left_out"]
    assert (jump["episode"], f"--accept {jump['accept']}" in capsys.readouterr().err) == (1, True)
    assert export(run, tmp_path / "all", "--accept", jump["accept"], "--file-type", "pkl") == 0
    assert names_in(tmp_path / "all") == ["bow.pkl", "jump.pkl", "manifest.json", "wave.pkl"]
    assert len(open_dataset(out)) == 2


def test_files_beside_others_have_their_sources_names_added_and_overwrite_none(run, tmp_path, capsys):
    (tmp_path / "a_wave.npz").write_text("mine")
    (tmp_path / "b_wave.meta.json").write_text("mine")
    assert_refused(export(run, tmp_path / "a.npz"), capsys.readouterr().err, "a_wave.npz exists")
    assert_refused(export(run, tmp_path / "b.csv"), capsys.readouterr().err, "b_wave.meta.json exists")
    assert_refused(export(run, tmp_path / "a.txt"), capsys.readouterr().err, ".csv, .npz, .pkl")
    assert export(run, tmp_path / "c.npz") == 0
    assert names_in(tmp_path) == ["a_wave.npz", "b_wave.meta.json", "c.npz.manifest.json", "c_bow.npz", "c_wave.npz"]


def test_sources_of_one_name_get_a_file_each(tmp_path):
    for folder in ("one", "two"):
        write_motions(tmp_path / "motions" / folder, 1, 10)
    write_motions(tmp_path / "flat", 1, 10)
    shutil.copy(tmp_path / "flat/0000.csv", tmp_path / "flat/0000.tsv")
    for dataset, names in (("motions", ["one_0000.npz", "two_0000.npz"]), ("flat", ["0000.npz", "0000_1.npz"])):
        replay(tmp_path / dataset, controller="kinematic", episode="all", out=tmp_path / f"{dataset}_run")
        assert export(tmp_path / f"{dataset}_run", tmp_path / f"{dataset}_out") == 0
        assert names_in(tmp_path / f"{dataset}_out") == sorted([*names, "manifest.json"])


def test_idle_time_is_cut_from_a_motion_and_the_manifest_says_what_is_left(run, tmp_path):
    assert export(run, tmp_path / "a.npz", "--episode", "2", "--trim-idle") == 0
    episode = load(tmp_path / "a.npz")
    assert_allclose(
        episode.joint_pos[:, episode.joint_names.index("left_elbow_joint")], np.linspace(0, 0.4, 51), atol=1e-6
    )
    [listed] = json.loads((tmp_path / "a.npz.manifest.json").read_text())["episodes"]
    assert (listed["source_start"], listed["source_end"], listed["frames"]) == (1, 2, 51)


def test_a_flag_of_another_format_is_refused_by_its_name(run, tmp_path, capsys):
    assert_refused(export(run, tmp_path / "a", "--keep-source"), capsys.readouterr().err, "--keep-source is for")
