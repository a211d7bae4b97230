"""A whole-body motion's objects: reading them, keeping them through retargeting and physics, and exporting them."""

import json
import pickle

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.pipeline.analysis.verify import verify
from reenact.robots import load_robot, posed
from reenact.robots.layouts import LAYOUTS
from support.commands import report_of
from support.errands import BOX, JOINTS, lifting, stepping, write
from support.person import smpl_parameters, walking

G1 = list(LAYOUTS["g1"].joints)
TURN = np.array([0.8, 0, 0, 0.6])
POSES = np.c_[np.linspace((1, 0, 0.2), (1, 0.5, 0.2), 20), np.tile(TURN, (20, 1))]
ROOT = np.tile([0, 0, 0.8, 1, 0, 0, 0], (20, 1)).astype(float)
_GMR = {"root_pos": ROOT[:, :3], "root_rot": np.roll(ROOT[:, 3:], -1, axis=1), "dof_pos": np.zeros((20, 29))}


@pytest.mark.parametrize(
    "arrays",
    [
        _GMR | {"object_root_pos": POSES[:, :3], "object_rot": np.roll(POSES[:, 3:], -1, axis=1)},
        _GMR | {"object_pos_w": POSES[:, :3], "object_quat_w": POSES[:, 3:]},
        {"qpos": np.c_[ROOT, np.zeros((20, 29)), POSES]},
        {"qpos": np.c_[np.roll(ROOT, 4, axis=1), np.zeros((20, 29)), np.roll(POSES, 4, axis=1)]},
    ],
)
def test_each_layout_gives_the_same_object(tmp_path, arrays):
    np.savez(tmp_path / "a_crate_01.npz", **arrays, fps=30, joint_names=G1)
    (tmp_path / "shapes").mkdir()
    (tmp_path / "shapes/crate.xml").write_text(BOX)
    episode = reenact.open_dataset(tmp_path / "a_crate_01.npz", object=tmp_path / "shapes", object_mass=3)[0]
    ((name, poses),) = episode.objects.items()
    assert poses == pytest.approx(POSES) and episode.root_pose == pytest.approx(ROOT)
    assert episode.scene.objects[name]["mass"] == 3


def test_positions_in_other_axes_and_units_take_their_object_along(tmp_path):
    joints, box = lifting()
    y_up = Rotation.from_euler("x", -90, degrees=True).as_matrix().T * 100
    file = write(tmp_path, joints @ y_up, box @ y_up)
    episode = reenact.open_dataset(file, object=tmp_path / "crate.xml")[0]
    assert episode.objects["object"][:, :3] == pytest.approx(box)
    assert episode.skeleton.points["left_knee"] == pytest.approx(joints[:, 1])


@pytest.mark.parametrize(
    ("array", "joints", "words"),
    [
        (stepping(0), [], "14 joints, and none are named"),
        (stepping(0), [name.replace("Knee", "Genou") for name in JOINTS], "which joint is the left knee"),
        (stepping(0)[:, :, :2], JOINTS, r"shape \(150, 14, 2\)"),
        (stepping(0) * np.nan, JOINTS, "frame 0: a position is NaN"),
        (np.array([{}]), JOINTS, "npy file of numbers"),
    ],
)
def test_a_bad_array_of_positions_says_why(tmp_path, array, joints, words):
    np.save(tmp_path / "take.npy", array)
    (tmp_path / "joints.yaml").write_text(json.dumps({"joints": joints}))
    with pytest.raises(InputError, match=words):
        reenact.open_dataset(tmp_path / "take.npy", skeleton=tmp_path / "joints.yaml", source_fps=30)[0]


def test_a_motion_cannot_name_a_file_outside_its_folder(tmp_path):
    with pytest.raises(InputError, match="outside its own folder"):
        reenact.open_dataset(write(tmp_path, *lifting(), object_file="../crate.xml"))[0]


def test_an_object_with_no_shape_is_a_finding(tmp_path):
    (folder,) = reenact.replay(write(tmp_path, *lifting()), controller="kinematic", out=tmp_path / "run")
    assert "unplayed" in [each["kind"] for each in report_of(folder)["findings"]]


def test_smplx_fingers_close_the_robots(tmp_path):
    turns, path = smpl_parameters(walking(1), "z", "SMPL-X")
    hands = np.zeros((len(turns), 2, 15, 3))
    hands[:, 1, :12, 2] = np.linspace(0, 1, len(turns))[:, None]
    poses = np.c_[turns, np.zeros((len(turns), 9)), hands.reshape(len(turns), -1)]
    np.savez(tmp_path / "fist.npz", poses=poses, trans=path, mocap_frame_rate=30)
    (folder,) = reenact.replay(tmp_path / "fist.npz", hands="inspire", controller="kinematic", out=tmp_path / "run")
    reference = reenact.Trace(folder).reference()
    joints = dict(zip(reference.joint_names, reference.joint_pos.T, strict=True))
    assert joints["R_index_proximal_joint"][0] < 0.4 < 0.9 < joints["R_index_proximal_joint"][-1]
    assert np.ptp(joints["L_index_proximal_joint"]) < 0.05


def gaps(trace, frame):
    """From the box to each hand, and to the nearest link."""
    model = trace.header.physics_model(trace.asset_folders)
    data, box = posed(model, trace.arrays().qpos[frame]), model.geom("object").id
    links = np.flatnonzero((model.body_rootid[model.geom_bodyid] == 1) & (model.geom_contype > 0))
    found = {geom: mujoco.mj_geomDistance(model, data, geom, box, 1, None) for geom in links}
    return [found[model.geom(f"{side}_hand_collision").id] for side in ("left", "right")], min(found.values())


@pytest.mark.parametrize("table", [0, 0.4])
def test_a_smaller_robot_keeps_its_hands_on_a_box_that_keeps_its_size(tmp_path, table):
    flags = {"object": tmp_path / "crate.xml", "controller": "kinematic", "scene": "lab", "out": tmp_path / "run"}
    (folder,) = reenact.replay(write(tmp_path, *lifting(table)), **flags)
    trace, scale = reenact.Trace(folder), report_of(folder)["retargeting"]["scale"]
    assert trace.reference().objects["object"][0, 2] == pytest.approx(0.2 + table * scale, abs=0.02)
    assert ("stand_1" in trace.reference().scene.objects) == bool(table)
    for frame in range(100, 190, 15):
        of_hands, least = gaps(trace, frame)
        assert max(of_hands) < 0.01 and least > -0.003


@pytest.fixture(scope="module")
def lifted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lifted")
    file = write(folder, *lifting(0.4))
    return reenact.replay(file, object=folder / "crate.xml", controller="planner", out=folder / "run")[0]


def test_the_planner_lifts_a_persons_box_by_contact(lifted):
    report = report_of(lifted)
    assert report["success"] and report["tracking"]["objects"]["object"]["position_error_max_m"] < 0.08
    assert verify(lifted)


@pytest.mark.parametrize(
    ("order", "out"), [("holosoma", "a.npz"), ("mjlab", "a.npz"), ("hdmi", "a"), ("mjlab", "a.pkl")]
)
def test_an_export_is_played_again_with_its_object_and_terrain(lifted, tmp_path, order, out):
    reenact.export(lifted, to="motion", order=order, out=tmp_path / out)
    file = tmp_path / ("a/take/motion.npz" if order == "hdmi" else out)
    arrays = pickle.loads(file.read_bytes()) if out.endswith("pkl") else dict(np.load(file))
    assert not arrays["object_contact"][0].any() and arrays["object_contact"][-1].any()
    if order == "holosoma":
        assert arrays["joint_pos"].shape[1] == 36 and arrays["object_lin_vel_w"][:, 2].max() > 0.2
    if order == "hdmi":
        assert json.loads(file.with_name("meta.json").read_text())["body_names"][-2:] == ["object", "terrain"]
    episode, trace = reenact.open_dataset(file)[0], reenact.Trace(lifted)
    ((name, poses),), objects = episode.objects.items(), episode.scene.objects
    assert poses == pytest.approx(trace.arrays().qpos[:, -7:], abs=1e-5)
    assert objects[name]["mass"] == pytest.approx(1) and "mass" not in objects["terrain"]


def test_a_motion_with_an_object_goes_to_another_humanoid(tmp_path):
    (folder,) = reenact.replay("sample:box_lift_object", robot="t1", controller="kinematic", out=tmp_path)
    reference = reenact.Trace(folder).reference()
    assert reference.joint_names == load_robot("t1").joint_names and report_of(folder)["object"]["lift_max_m"] > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("mass", [0.1, 2])
def test_the_samples_box_is_carried_closely(tmp_path, mass):
    (folder,) = reenact.replay("sample:box_lift_object", controller="planner", object_mass=mass, out=tmp_path)
    errors = report_of(folder)["tracking"]["objects"]["box"]
    assert errors["position_error_mean_m"] < 0.03 and errors["position_error_max_m"] < 0.08


@pytest.mark.slow
def test_the_g1_takes_a_box_from_the_floor_to_the_table(tmp_path):
    (folder,) = reenact.replay("sample:carry_box", controller="planner", out=tmp_path)
    assert report_of(folder)["verdict"] == "faithful" and verify(folder)
