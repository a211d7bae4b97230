import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import reenact
from support.bags import video_frames
from support.commands import succeed
from support.upstream import run_lerobot

CAMERA = "observation.images.follow"
DRAWING = ("--camera", "follow", "--size", "96x64", "--fps", 10)
BOTH = ("--episode", "0,3")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Episode 0 is the dance; episode 3 falls."""
    folder = tmp_path_factory.mktemp("export")
    (folder / "motions").mkdir()
    for number, name in enumerate(["wbt/ppo_g1_29dof_dancing.onnx"] * 3):
        shutil.copy(reenact.assets.resolve(f"asset:holosoma-policies/{name}"), folder / f"motions/{number}.onnx")
    lift = "asset:holosoma/motions/g1_29dof/whole_body_tracking/sub3_largebox_003_mj.npz"
    shutil.copy(reenact.assets.resolve(lift), folder / "motions/3.npz")
    reenact.replay(folder / "motions", episode="0,3", controller="tracker", duration=3, out=folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def exported(run):
    succeed("export", run, "--to", "lerobot", *DRAWING, *BOTH, "--variations", 1, "--out", run.parent / "lerobot")
    return run.parent / "lerobot"


def frames_of(dataset, episode):
    return np.array(video_frames(dataset / f"videos/{CAMERA}/chunk-000/file-{episode:03}.mp4"), float)


def test_a_row_has_a_state_and_the_target_applied_from_it(run, exported):
    trace, table = reenact.Trace(run / "episode_0"), pq.read_table(exported / "data/chunk-000/file-000.parquet")
    states, actions = [s.joint_pos for s in trace.states()], [answer.action.position for answer in trace.commands()]
    assert np.array_equal(table["observation.state"].to_pylist(), np.float32(states[::5]))
    assert np.array_equal(table["action"].to_pylist(), np.float32(actions[::5]))
    assert len(frames_of(exported, 0)) == len(table) == 30
    episodes = pq.read_table(exported / "meta/episodes/chunk-000/file-000.parquet").to_pydict()
    assert (episodes["source_episode"], episodes["success"]) == ([0, 0, 3, 3], [True, True, False, False])
    everything = np.concatenate(pq.read_table(exported / "data")["action"].to_pylist()).reshape(-1, 29)
    assert np.allclose(json.loads((exported / "meta/stats.json").read_text())["action"]["std"], everything.std(axis=0))


def test_a_variation_looks_different_and_is_fixed_by_its_seed(run, exported, tmp_path):
    assert np.abs(frames_of(exported, 0) - frames_of(exported, 1)).mean() > 1
    flags = (*DRAWING, *BOTH, "--variations", 1, "--successes")
    succeed("export", run, "--to", "lerobot", *flags, "--out", tmp_path / "again")
    assert np.array_equal(frames_of(exported, 1), frames_of(tmp_path / "again", 1))
    assert json.loads((tmp_path / "again/meta/info.json").read_text())["total_episodes"] == 2


@pytest.mark.parametrize("fps", [30, 7, 120])
def test_any_rate_gives_the_state_at_each_of_its_times(run, tmp_path, fps):
    succeed("export", run, "--to=lerobot", f"--fps={fps}", "--camera=none", "--episode=0", "--out", tmp_path / "out")
    table, arrays = pq.read_table(tmp_path / "out/data"), reenact.Trace(run / "episode_0").arrays()
    time = np.arange(0, arrays.time[-1], 1 / fps)
    expected = np.column_stack([np.interp(time, arrays.time, joint) for joint in arrays.joint_pos.T])
    assert np.allclose(table["observation.state"].to_pylist(), expected, atol=1e-6)
    assert np.allclose(np.linalg.norm(np.array(table["observation.base_pose"].to_pylist())[:, 3:], axis=1), 1)


def test_each_episode_has_its_own_statistics(exported):
    listed = pq.read_table(exported / "meta/episodes").to_pylist()[2]
    actions = np.array(pq.read_table(exported / "data/chunk-000/file-002.parquet")["action"].to_pylist())
    assert np.allclose(listed["stats/action/mean"], actions.mean(axis=0), atol=1e-6)
    assert listed["stats/action/count"] == [len(actions)]
    assert np.shape(listed[f"stats/{CAMERA}/std"]) == (3, 1, 1)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_lerobot_itself_loads_it_with_frames_and_rows_aligned(run, exported, tmp_path):
    run_lerobot("lerobot_peer.py", exported, tmp_path / "rows.npz", home=tmp_path)
    rows, ours = np.load(tmp_path / "rows.npz"), np.concatenate([frames_of(exported, episode) for episode in range(4)])
    assert np.array_equal(rows["action"], np.float32(pq.read_table(exported / "data")["action"].to_pylist()))
    theirs = 255 * rows[CAMERA].transpose(0, 2, 3, 1)
    assert [np.abs(ours - frame).mean(axis=(1, 2, 3)).argmin() for frame in theirs] == list(range(len(ours)))
    assert rows["task"][0] == (reenact.Trace(run / "episode_0").header.task or "g1 motion")
