"""--keep-source. Frame n of the source's video shows the number n, and its column `row` holds n."""

import io
import json

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import reenact
from reenact import InputError
from support.arms import CAMERA, arm_urdf, number_in, saved, swings, write_dataset, write_video
from support.handumi import SMALL_ARMS, reaching, write_recording
from support.upstream import run_lerobot
from support.videos import DEPTH, VIDEO, add_depth, exported_frames, place_videos, set_columns, slow_clock

KEEP = {"to": "lerobot", "keep_source": True}


def numbered(folder, motion=None, count=3, codec="libx264"):
    motion = swings() if motion is None else motion
    rows = np.arange(count * len(motion)).reshape(count, -1, 1)
    episodes = [{"observation.state": motion, "action": motion, "row": np.c_[each, each]} for each in rows]
    dataset = write_dataset(folder / "dataset", *episodes, names=["shoulder", "elbow"], codec=codec)
    info = json.loads((dataset / "meta/info.json").read_text())
    info["features"]["row"]["names"] = ["row_speed", "row_torque"]
    return saved(dataset / "meta/info.json", json.dumps(info)).parents[1]


def replayed(dataset, out="run", **flags):
    robot = saved(dataset.parent / "arm.urdf", arm_urdf())
    return reenact.replay(dataset, robot=robot, episode="all", out=dataset.parent / out, **flags)[0].parent


def rows_of(out, episode=0):
    return [int(row) for row, _ in pq.read_table(out / f"data/chunk-000/file-{episode:03}.parquet")["row"].to_pylist()]


def pictures_of(out, episode=0):
    return [number_in(frame) for frame in exported_frames(out, episode)[0]]


def features_of(dataset):
    return json.loads((dataset / "meta/info.json").read_text())["features"]


@pytest.mark.parametrize("codec", ["libx264", "libsvtav1", "mpeg4", "libvpx-vp9"])
@pytest.mark.parametrize("ratio", [1.08, 0.9])
def test_each_row_has_its_own_picture_when_the_clocks_differ(tmp_path, ratio, codec):
    slow_clock(dataset := numbered(tmp_path, codec=codec), ratio)
    out = reenact.export(replayed(dataset), **KEEP, out=tmp_path / "out")
    for episode in range(3):
        assert pictures_of(out, episode) == (rows := rows_of(out, episode))
        assert (rows[0], len(rows), rows[-1] < 40 * episode + 40) == (40 * episode, int(39 * ratio) + 1, True)


@pytest.mark.parametrize(("suffix", "codec"), [(".mkv", "libx264"), (".avi", "mpeg4"), (".avi", "libx264")])
def test_videos_in_other_containers_give_each_row_its_picture(tmp_path, suffix, codec):
    write_video(((dataset := numbered(tmp_path)) / VIDEO).with_suffix(suffix), 120, codec)
    saved(dataset / "meta/info.json", (dataset / "meta/info.json").read_text().replace(".mp4", suffix))
    out = reenact.export(replayed(dataset), **KEEP, out=tmp_path / "out")
    assert [picture for episode in range(3) for picture in pictures_of(out, episode)] == list(range(120))


@pytest.mark.parametrize("fps", [None, 10])
def test_a_depth_video_keeps_its_entry_and_its_depths(tmp_path, fps):
    add_depth(dataset := numbered(tmp_path))
    out = reenact.export(replayed(dataset), **KEEP, fps=fps, out=tmp_path / "out")
    source = features_of(dataset)
    source[DEPTH]["info"]["video.fps"] = fps or 30
    assert list(features_of(out).items())[: len(source)] == list(source.items())
    for episode in range(3):
        depths = [np.unique(frame).tolist() for frame in exported_frames(out, episode, DEPTH, "gray12le")[0]]
        assert depths == [[500 + row] for row in rows_of(out, episode)]
    statistics = json.loads((out / "meta/stats.json").read_text())[DEPTH]
    assert np.ravel([statistics["min"], statistics["max"]]) == pytest.approx([500, 619])


def test_pictures_within_parquet_are_kept_and_get_statistics(tmp_path):
    dataset, png = numbered(tmp_path, codec=None), io.BytesIO()
    Image.new("RGB", (16, 16), (255, 51, 0)).save(png, "png")
    set_columns(dataset / "data/chunk-000/file-000.parquet", top=[{"bytes": png.getvalue(), "path": None}] * 120)
    info = json.loads((dataset / "meta/info.json").read_text())
    info["features"]["top"] = {"dtype": "image", "shape": [16, 16, 3], "names": None}
    saved(dataset / "meta/info.json", json.dumps(info))
    out = reenact.export(replayed(dataset), **KEEP, out=tmp_path / "out")
    assert pq.read_table(out / "data")["top"][119]["bytes"].as_py() == png.getvalue()
    assert np.ravel(json.loads((out / "meta/stats.json").read_text())["top"]["mean"]) == pytest.approx([1, 0.2, 0])


@settings(derandomize=True, deadline=None, max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(first=st.integers(0, 30), count=st.integers(3, 12))
def test_only_the_part_that_was_played_is_written(tmp_path_factory, first, count):
    run = replayed(numbered(folder := tmp_path_factory.mktemp("part")), start=first / 30, duration=count / 30)
    out = reenact.export(run, **KEEP, episode=1, out=folder / "out")
    assert rows_of(out) == pictures_of(out) == list(range(40 + first, min(80, 40 + first + count)))
    [listed] = pq.read_table(out / "meta/episodes").to_pylist()
    assert (listed["source_start"], listed["source"]) == (pytest.approx(first / 30, abs=1e-6), str(folder / "dataset"))


def test_idle_time_is_cut_from_rows_and_videos_alike(tmp_path):
    motion = np.clip(np.arange(60) - 15, 0, 30)[:, None] * [0.01, -0.02]
    out = reenact.export(replayed(numbered(tmp_path, motion)), **KEEP, trim_idle=True, out=tmp_path / "out")
    for episode in range(3):
        assert rows_of(out, episode) == pictures_of(out, episode) == [60 * episode + row for row in range(15, 46)]
        assert exported_frames(out, episode)[1] <= 31 + 2  # A copy may need a frame at each end for decoding.


def test_a_part_of_a_tool_recording_gives_the_joints_of_those_frames(tmp_path):
    flags = {"robot": SMALL_ARMS, "placement": "auto", "start": 0.5, "duration": 0.5}
    [folder] = reenact.replay(write_recording(tmp_path / "data", reaching(61)), **flags, out=tmp_path / "run")
    state = pq.read_table(reenact.export(folder, **KEEP, out=tmp_path / "out") / "data")["observation.state"]
    opening = np.array(state.to_pylist())[:, -1]
    assert opening / opening[0] == pytest.approx(np.arange(15, 30) / 15, rel=1e-4)


def test_a_part_of_an_hdf5_file_is_written_unless_its_action_is_not_finite(tmp_path):
    action = swings(100, phase=0.1)
    action[80] = np.nan
    with h5py.File(tmp_path / "episode_0.hdf5", "w") as file:
        file["observations/qpos"], file["action"] = swings(100), action
    columns = saved(tmp_path / "map.yaml", "joints:\n  shoulder: observations/qpos[0]\n  elbow: observations/qpos[1]")
    flags = {"columns": columns, "source_fps": 50, "start": 0.5}
    out = reenact.export(replayed(tmp_path / "episode_0.hdf5", **flags, duration=0.5), **KEEP, out=tmp_path / "out")
    assert np.allclose(pq.read_table(out / "data")["action"].to_pylist(), action[25:50])
    with pytest.raises(InputError, match="never written"):
        reenact.export(replayed(tmp_path / "episode_0.hdf5", "whole", **flags), **KEEP, out=tmp_path / "whole_out")


def test_an_episode_past_the_end_of_its_video_is_never_written(tmp_path, capsys):
    place_videos(dataset := numbered(tmp_path), from_timestamp=[0, 40 / 30, 104])
    run, cause = replayed(dataset), "from_timestamp is 104 s, and the video is 4 s long"
    out = reenact.export(run, **KEEP, accept="video", out=tmp_path / "out")
    assert pq.read_table(out / "meta/episodes")["source_episode"].to_pylist() == [0, 1]
    assert cause in capsys.readouterr().err.partition("Left out episode 2")[2]
    with pytest.raises(InputError, match=f"Episode 2 cannot be exported.*{cause}"):
        reenact.export(run, **KEEP, episode=[1, 2], out=tmp_path / "named")
    assert not [path for path in tmp_path.iterdir() if path.name.startswith(("named", "."))]


def test_rows_after_an_accepted_short_video_hold_its_last_frame(tmp_path):
    write_video((dataset := numbered(tmp_path)) / VIDEO, 118)
    out = reenact.export(replayed(dataset), **KEEP, accept="video", out=tmp_path / "out")
    assert pictures_of(out, 2) == [*range(80, 118), 117, 117]


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_lerobot_itself_loads_the_depths_of_a_part_and_splits_it(tmp_path):
    add_depth(dataset := numbered(tmp_path))
    out = reenact.export(replayed(dataset, start=0.2), **KEEP, out=tmp_path / "out")
    run_lerobot("lerobot_split.py", out, tmp_path / "split", home=tmp_path)
    run_lerobot("lerobot_peer.py", tmp_path / "split/rest", tmp_path / "rows.npz", home=tmp_path)
    rows = np.load(tmp_path / "rows.npz")
    assert rows[DEPTH].shape == (68, 1, 64, 64)
    assert np.array_equal(rows[DEPTH].mean(axis=(1, 2, 3)), 500 + rows["row"][:, 0])
    assert [number_in(255 * frame.transpose(1, 2, 0)) for frame in rows[CAMERA]] == rows["row"][:, 0].tolist()
