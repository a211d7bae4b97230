import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reenact import Trace, replay
from reenact.cli.main import main
from reenact.geometry.rotations import rotate
from support.commands import assert_refused
from support.datasets import G1_JOINTS, load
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
    assert content["link_body_list"] == MJLAB
    assert_allclose(content["local_body_pos"][7, 1], (0, 0.0645, -0.1027), atol=1e-4)


def test_a_run_gives_a_file_for_each_episode_and_overwrites_none(tmp_path, capsys):
    write_motions(tmp_path / "motions", 2, 10)
    replay(tmp_path / "motions", controller="kinematic", episode="all", out=tmp_path / "run")
    (out := tmp_path / "out").mkdir()
    (out / "a_1.npz").write_text("mine")
    capsys.readouterr()
    assert_refused(export(tmp_path / "run", out / "a.npz"), capsys.readouterr().err, "a_1.npz exists")
    assert_refused(export(tmp_path / "run", out / "a.txt"), capsys.readouterr().err, ".csv, .npz, .pkl")
    assert export(tmp_path / "run", out / "b.npz") == 0
    assert sorted(path.name for path in out.iterdir()) == ["a_1.npz", "b_0.npz", "b_1.npz"]
