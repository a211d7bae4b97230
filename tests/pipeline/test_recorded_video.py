"""A dataset's own video, wherever it is shown or copied. Frame n of the test's video shows the number n."""

import base64
import io
import json
import random
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import reenact
from reenact import InputError, open_dataset
from reenact.datasets.video import videos_of
from support.arms import CAMERA, FPS, filmed, number_in, saved, write_dataset
from support.bags import video_frames
from support.commands import assert_refused, succeed, wait_until
from support.commands import reenact as command
from support.upstream import run_lerobot
from support.viewer import figures, page_of, row, viewing

KEEP = ("--to", "lerobot", "--keep-source")


@pytest.fixture(scope="module", params=["libx264", "libsvtav1"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    dataset, robot = filmed(folder, request.param)
    reenact.replay(dataset, robot=robot, episode="all", out=folder / "run")
    return folder / "run"


def number_in_jpeg(text):
    return number_in(np.array(Image.open(io.BytesIO(base64.b64decode(text.rpartition(",")[2])))))


def recorded_frames(dataset, episode):
    [video] = videos_of((read := open_dataset(dataset)[episode]).origin)
    return [video.picture(time) for time in read.time]


def test_any_time_in_any_order_gives_the_frame_on_show(run):
    [video] = videos_of(open_dataset(run.parent / "dataset")[1].origin)
    frames = [*range(40), *random.Random(0).choices(range(40), k=30)]
    for late in (0, 0.9):
        assert [number_in(video.picture((frame + late) / FPS)) for frame in frames] == [40 + frame for frame in frames]


def test_it_is_drawn_beside_the_robot_frame_for_frame(run, tmp_path):
    files = reenact.render_trace(run / "episode_2", source_video=True, size="128x96", fps=10, out=tmp_path)
    frames = video_frames(files[-2])
    assert [number_in(frame[:, 128:]) for frame in frames] == list(range(80, 120, 3))
    assert "source_video.mp4" in json.loads(files[-1].read_text())["outputs"]


def test_a_moved_or_damaged_dataset_is_named_before_anything_is_drawn(tmp_path):
    dataset, robot = filmed(tmp_path)
    [folder] = reenact.replay(dataset, robot=robot, out=tmp_path / "run")
    moved, drawing = shutil.move(dataset, tmp_path / "moved"), {"source_video": True, "out": tmp_path / "out"}
    with pytest.raises(InputError, match="--source-dataset"):
        reenact.render_trace(folder, **drawing)
    assert reenact.render_trace(folder, source_dataset=moved, size="64x48", **drawing | {"out": tmp_path / "good"})
    next(moved.glob("videos/**/*.mp4")).write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="is not an MP4"):
        reenact.render_trace(folder, source_dataset=moved, **drawing)
    assert not (tmp_path / "out").exists()


def test_the_audit_shows_it_at_the_worst_moment(run, tmp_path):
    audit = reenact.audit(run.parent / "dataset", robot=run.parent / "arm.urdf", out=tmp_path)
    shown = map(number_in_jpeg, re.findall(r'"(data:[^"]*)" alt="The recorded', audit.page.read_text()))
    assert list(shown) == [40 * each.episode + int(FPS * each.worst_at + 0.03) for each in audit.rows]


def test_the_viewer_shows_it_in_step_with_the_timeline(tmp_path):
    dataset, robot = filmed(tmp_path)
    with viewing(dataset, "--robot", robot, "--episode", 1) as viewer, page_of(viewer.url) as page:
        row(page, "time")
        page.get_by_role("button", name="Pause").click()
        page.get_by_role("button", name="Play").wait_for()
        for key, time, number in (("End", 1.3, 79), ("Home", 0, 40)):
            page.get_by_role("slider").press(key)
            wait_until(lambda time=time: figures(page, "time")[0] == time)
            wait_until(
                lambda number=number: number_in_jpeg(page.locator("#recorded img").get_attribute("src")) == number
            )


def test_the_graph_chooses_the_robot_publishes_it_and_gives_the_same_bits(menagerie, tmp_path, graphs):
    state = np.outer(np.arange(100) / 200, np.ones(2))
    names, kind = ["joint1", "joint2"], {"robot_type": "franka", "codec": "libx264"}
    dataset = write_dataset(tmp_path / "data", {"observation.state": state}, names=names, **kind)
    graph = graphs(f"dataset:={dataset}", "render:=none", "controller:=pd", "rate:=0.5")
    heard = graph.peer("pictures.py", "recorded/wrist/image_raw", 10).communicate(timeout=120)[0]
    stamps, numbers = np.loadtxt(heard.splitlines()).T
    assert (len(numbers), numbers.tolist()) == (10, np.floor(stamps * FPS + 0.03).tolist())
    [alone] = reenact.replay(dataset, controller="pd", out=tmp_path / "alone")
    assert reenact.Trace(graph.finish().episode).contents.digest == reenact.Trace(alone).contents.digest


def test_an_export_keeps_the_sources_values_names_tasks_and_pictures(run, tmp_path):
    succeed("export", run, *KEEP, "--episode", "1-2", "--out", out := tmp_path / "out")
    source, copy = pq.read_table(run.parent / "dataset/data")[40:], pq.read_table(out / "data")
    assert all(copy[key].to_pylist() == source[key].to_pylist() for key in ("observation.state", "action", "timestamp"))
    assert copy["index"].to_pylist() == list(range(80))
    assert [(each.task, each.joint_names[1]) for each in open_dataset(out)] == [
        ("task 1", "elbow"),
        ("task 0", "elbow"),
    ]
    for episode in (0, 1):
        assert np.array_equal(recorded_frames(out, episode), recorded_frames(run.parent / "dataset", episode + 1))


def test_an_export_at_another_rate_takes_the_nearest_rows_and_their_pictures(run, tmp_path):
    succeed("export", run, *KEEP, "--episode", 1, "--fps", 7, "--out", out := tmp_path / "out")
    rows = 40 + np.rint(np.arange(10) * FPS / 7).astype(int)
    assert list(map(number_in, recorded_frames(out, 0))) == rows.tolist()
    source = pq.read_table(run.parent / "dataset/data").take(rows)
    assert pq.read_table(out / "data")["action"].to_pylist() == source["action"].to_pylist()


def test_a_source_that_has_changed_is_not_exported(tmp_path):
    dataset, robot = filmed(tmp_path)
    reenact.replay(dataset, robot=robot, out=tmp_path / "run")
    write_dataset(dataset, {"observation.state": np.zeros((5, 2))})
    result = command("export", tmp_path / "run", *KEEP, "--out", tmp_path / "out")
    assert_refused(result.returncode, result.stderr, "has changed")
    assert not (tmp_path / "out").exists()


UMI = """frame: table
tools:
  arm:
    position: observation.state[0:3]
    rotvec: observation.state[3:6]
    width: observation.state[6]"""


def test_a_real_umi_recording_becomes_a_ur5es_joints_with_its_wrist_video(menagerie, samples, tmp_path):
    source, settings = samples / "arms/umi_cup", {"placement": "auto", "absolute_orientation": "table-absolute"}
    [folder] = reenact.replay(source, robot="ur5e", columns=saved(tmp_path / "umi.yaml", UMI), **settings, out=tmp_path)
    ik = reenact.Trace(folder).reference().ik
    assert (ik.tools, ik.position_error_m.max() < 0.003) == (("arm",), True)
    succeed("export", folder, *KEEP, "--out", out := tmp_path / "out")
    state, widths = (np.array(pq.read_table(each / "data")["observation.state"].to_pylist()) for each in (out, source))
    assert np.allclose(state, np.c_[ik.series["qpos"][:, :6], np.minimum(1, widths[:, 6] / 0.085)], atol=1e-6)
    assert np.array_equal(recorded_frames(out, 0), video_frames(next(source.glob("videos/**/*.mp4"))))
    [again] = reenact.replay(out, out=tmp_path / "again")
    assert np.allclose(*(reenact.Trace(each).arrays().qpos for each in (folder, again)), atol=1e-4)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_lerobot_itself_splits_an_export_and_finds_the_source_unchanged(run, tmp_path):
    succeed("export", run, *KEEP, "--out", tmp_path / "out")
    run_lerobot("lerobot_split.py", tmp_path / "out", tmp_path / "split", home=tmp_path)
    run_lerobot("lerobot_peer.py", tmp_path / "split/rest", tmp_path / "rows.npz", home=tmp_path)
    rows, source = np.load(tmp_path / "rows.npz"), pq.read_table(run.parent / "dataset/data")[40:]
    assert np.array_equal(rows["action"], np.float32(source["action"].to_pylist()))
    theirs = np.rint(255 * rows[CAMERA].transpose(0, 2, 3, 1))
    assert np.array_equal(theirs, [frame for n in (1, 2) for frame in recorded_frames(run.parent / "dataset", n)])
    statistics = json.loads((tmp_path / "split/rest/meta/stats.json").read_text())
    assert statistics["action"]["mean"] == pytest.approx(rows["action"].mean(axis=0), abs=1e-6)
    assert np.shape(statistics[CAMERA]["mean"]) == (3, 1, 1)
