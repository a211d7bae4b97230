"""A simulated export in the terms of the real robot's datasets, and cameras that match real ones."""

import json
import shutil

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact.config import built_in
from support.arms import CAMERA, MOTORS, arm_urdf, filmed, number_in, saved, swings, write_dataset
from support.bags import video_frames
from support.commands import succeed
from support.upstream import run_lerobot

SPANS = np.array([2560, 2333, 2205, 2287, 4095, 1500])
NAMES = [f"{motor}.pos" for motor in MOTORS]
KEYS = ("observation.state", "action")


def info_of(dataset):
    return json.loads((dataset / "meta/info.json").read_text())


def column(dataset, key):
    return np.array(pq.read_table(dataset / "data")[key].to_pylist())


@pytest.fixture(scope="module")
def real(tmp_path_factory, menagerie):
    """An SO-101 in -100 to 100 over each motor's range, with a wrist video in AV1; and its replay."""
    folder = tmp_path_factory.mktemp("real")
    values = np.round((swings(45, 6) * 30 + (0, -20, 0, 0, 0, 40)) * SPANS / 200) * 200 / SPANS
    dataset = {"names": NAMES, "robot_type": "so101_follower", "codec": "libsvtav1"}
    write_dataset(folder / "dataset", dict.fromkeys(KEYS, values), **dataset)
    info = info_of(folder / "dataset")
    info["features"][CAMERA]["info"] = {"video.codec": "av1", "video.pix_fmt": "yuv420p"}
    saved(folder / "dataset/meta/info.json", json.dumps(info))
    reenact.replay(folder / "dataset", source="action", controller="pd", out=folder / "run")
    return folder / "dataset"


def test_it_has_the_real_datasets_type_rate_features_and_units(real, tmp_path):
    out = reenact.export(real.parent / "run", to="lerobot", out=tmp_path / "out")
    ours, theirs = info_of(out), info_of(real)
    assert (ours["robot_type"], ours["fps"]) == ("so101_follower", 30)
    assert {key: ours["features"][key] for key in theirs["features"]} == theirs["features"]
    for key in KEYS:
        assert np.abs(column(out, key) - column(real, key)[:44]).max() < 1
    ticks = (column(out, KEYS[0]) * SPANS / 200)[:, :5]
    assert np.allclose(ticks, np.round(ticks), atol=0.01)
    with av.open(str(next(out.glob(f"videos/{CAMERA}/*/*.mp4")))) as video:
        assert video.streams.video[0].codec_context.codec.canonical_name == "av1"
        assert [frame.to_ndarray(format="rgb24").shape for frame in video.decode()] == [(96, 128, 3)] * 44


def test_without_its_dataset_an_so101_has_lerobots_degrees(real, tmp_path, capsys):
    copy = shutil.copytree(real, tmp_path / "dataset")
    reenact.replay(copy, out=tmp_path / "run")
    moved, flags = shutil.move(copy, tmp_path / "moved"), {"to": "lerobot", "camera": "none"}
    out = reenact.export(tmp_path / "run", out=tmp_path / "own", **flags)
    assert "--source-dataset" in capsys.readouterr().err
    assert info_of(out)["features"]["action"]["names"] == NAMES
    degrees = column(real, KEYS[0])[0] * np.r_[SPANS[:5] / 200 * 360 / 4095, 1]
    assert np.allclose(column(out, KEYS[0])[0], degrees, atol=0.05)
    out = reenact.export(tmp_path / "run", out=tmp_path / "found", source_dataset=moved, **flags)
    assert np.allclose(column(out, KEYS[0])[0], column(real, KEYS[0])[0], atol=1e-3)


def test_an_action_of_other_joints_gets_a_warning_that_offers_no_column_map(tmp_path, capsys):
    episode = {"observation.state": swings(), "action": swings(columns=3)}
    dataset = write_dataset(tmp_path / "data", episode, names=["shoulder", "elbow"])
    info = json.loads((dataset / "meta/info.json").read_text())
    info["features"]["action"]["names"] = ["pan", "lift", "flex"]
    (dataset / "meta/info.json").write_text(json.dumps(info))
    reenact.replay(dataset, robot=saved(tmp_path / "arm.urdf", arm_urdf()), out=tmp_path / "run")
    reenact.export(tmp_path / "run", to="lerobot", size="32x24", out=tmp_path / "out")
    said = capsys.readouterr().err
    assert "action does not name the joints of arm" in said and "--columns" not in said


def test_a_linked_gripper_is_one_column_that_a_replay_reads_again(tmp_path, menagerie):
    robot = reenact.load_robot("ur5e")
    names, values = (*robot.joint_names[:6], "gripper"), np.c_[np.tile(robot.home[:6], (11, 1)), np.linspace(1, 0, 11)]
    episode = reenact.Episode(time=np.arange(11) / 25, joint_names=names, joint_pos=values)
    [played] = reenact.replay(episode, robot="ur5e", out=tmp_path / "run")
    out = reenact.export(played, to="lerobot", camera="none", out=tmp_path / "out")
    assert (info_of(out)["robot_type"], info_of(out)["features"]["action"]["names"]) == ("ur5e", list(names))
    assert np.allclose(column(out, KEYS[0]), values[:10], atol=1e-6)
    again = reenact.retarget_episode(reenact.open_dataset(out)[0], "ur5e").joint_pos
    assert np.allclose(again, reenact.Trace(played).reference().joint_pos[: len(again)], atol=1e-5)


def test_videos_from_several_cores_are_each_with_their_episode(tmp_path):
    dataset, robot = filmed(tmp_path)
    reenact.replay(dataset, robot=robot, episode="all", duration=0.2, out=tmp_path / "run")
    flags = {"to": "lerobot", "camera": "wrist=front"}
    succeed("export", tmp_path / "run", "--to=lerobot", "--camera=wrist=front", "--out", tmp_path / "all")
    reenact.export(tmp_path / "run", episode=2, out=tmp_path / "last", **flags)
    videos = [*sorted(tmp_path.glob(f"all/videos/{CAMERA}/*/*.mp4")), *tmp_path.glob("last/videos/*/*/*.mp4")]
    frames = [video_frames(video) for video in videos]
    assert [np.array_equal(each, frames[-1]) for each in frames] == [False, False, True, True]


def test_a_calibrated_camera_projects_as_opencv_does_and_is_laid_over_its_recording(tmp_path):
    dataset, robot = filmed(tmp_path)
    eye, ball, turn = np.array([0.1, -0.9, 0.3]), np.array([0.4, 0, 0.45]), Rotation.from_euler("xy", (-1.6, 0.1))
    lens = {"width": 256, "height": 192, "fx": 200, "fy": 230, "cx": 110, "cy": 105}
    camera = {"position": eye.tolist(), "quaternion": turn.as_quat(scalar_first=True).tolist(), "intrinsics": lens}
    objects = {"ball": {"shape": "sphere", "size": [0.03], "position": ball.tolist(), "rgba": [1, 0, 1, 1]}}
    scene = saved(tmp_path / "scene.yaml", json.dumps({"objects": objects, "cameras": {"wrist": camera}}))
    [played] = reenact.replay(dataset, robot=robot, scene=scene, duration=0.2, out=tmp_path / "run")
    files = reenact.render_trace(played, source_video=True, size="256x192", out=tmp_path / "drawn")
    simulated, laid = np.hsplit(video_frames(files[-2])[0].astype(int), 2)

    x, y, z = turn.inv().apply(ball - eye)
    rows, columns = np.nonzero(simulated[..., [0, 2]].min(axis=2) - simulated[..., 1] > 50)
    assert np.allclose((columns.mean(), rows.mean()), (200 * x / z + 110, 230 * y / z + 105), atol=1)
    x, y, z = turn.inv().apply(np.array([0, 0, 0.15]) - eye)  # The middle of the upper arm.
    assert laid[round(230 * y / z + 105), round(200 * x / z + 110)].min() > 40
    assert number_in(laid[:60]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in built_in("robot") if name not in ("g1", "h1", "t1")])
def test_every_built_in_arm_has_a_camera_on_its_wrist(name, menagerie):
    robot = reenact.load_robot(name)
    model = robot.model
    cameras = [each for each in map(model.camera, range(model.ncam)) if "wrist" in each.name]
    assert sorted(model.body_weldid[each.bodyid[0]] for each in cameras) == sorted(
        model.body(arm.link).weldid[0] for arm in robot.arms.values()
    )


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_lerobot_itself_merges_it_with_the_real_dataset(real, tmp_path):
    first = reenact.export(real.parent / "run", to="lerobot", keep_source=True, out=tmp_path / "real")
    second = reenact.export(real.parent / "run", to="lerobot", out=tmp_path / "simulated")
    run_lerobot("lerobot_merge.py", first, second, tmp_path / "merged", tmp_path / "rows.npz", home=tmp_path)
    rows = np.load(tmp_path / "rows.npz")
    assert np.array_equal(rows["action"][2:], np.float32(column(second, "action")[[0, -1]]))
    assert number_in(255 * rows[CAMERA][1].transpose(1, 2, 0)) == len(column(first, "action")) - 1
