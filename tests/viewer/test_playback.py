import dataclasses
import shutil
import socket

import numpy as np
import psutil
import pytest

from reenact import replay
from reenact.data import Finding
from reenact.errors import InputError
from reenact.settings.view import ViewSettings
from reenact.trace import Trace
from reenact.viewer.episodes import open_episodes, own_traces
from reenact.viewer.playback import Playback
from reenact.viewer.snapshot import quantity
from support.commands import assert_refused, reenact, report_of, wait_until
from support.motions import write_motions
from support.viewer import viewing


def opened(path, scratch, beside=None, **settings):
    libraries = [open_episodes(str(each), ViewSettings.of(**settings), scratch) for each in (path, beside) if each]
    playback = Playback(*libraries)
    wait_until(lambda: playback.advance(0).plots)
    return playback


def test_seeking_stepping_and_speed_give_the_recorded_states(dance, tmp_path):
    playback, states = opened(dance, tmp_path), list(Trace(dance).states())
    playback.seek(2)
    playback.speed = 4
    assert np.array_equal(playback.advance(0.1).qpos, states[120].qpos)
    playback.step(-1)
    snapshot = playback.advance(0.2)
    assert np.array_equal(snapshot.qpos, states[119].qpos)
    assert np.array_equal(snapshot.ghost[7:], Trace(dance).reference().joint_pos[119])


def test_a_fault_of_the_reference_after_the_runs_end_is_marked_in_the_references_pose(tmp_path):
    [episode] = replay("sample:dance", controller="tracker", duration=4, perturb="push=9", out=tmp_path / "run")
    trace = Trace(episode)
    assert trace.contents.seconds < 3.8
    when = {"worst_time": 3.9, "ranges": ((3.9, 3.9),)}
    late = Finding(kind="foot_slide", subject="left_ankle_roll_link", value=1, unit="m", text="slides", **when)
    trace.store_judgement(dataclasses.replace(trace.outcome, findings=(late,)), {})
    (playback := opened(episode, tmp_path)).mark(0)
    assert np.array_equal(playback.advance(0).marked_reference[7:], trace.reference().joint_pos[195])


def test_the_error_plot_agrees_with_the_report_and_holds_the_overlaid_trace(dance, tmp_path):
    [plot] = opened(dance, tmp_path, beside=dance).advance(0).plots
    assert list(plot.series) == ["this", "beside"]
    mean = np.mean([error for _, error in plot.series["this"]])
    assert mean == pytest.approx(report_of(dance)["tracking"]["joint_error_mean_rad"], abs=1e-4)


def test_a_datasets_episodes_are_played_when_they_are_picked(samples, tmp_path):
    playback = opened(samples / "lerobot_g1_inspire", tmp_path, duration=1)
    assert len(playback.episodes) == 100
    playback.pick(42)
    wait_until(lambda: playback.advance(0).right["episode"] == "42")
    assert sorted(path.name for path in tmp_path.glob("episode_*")) == ["episode_0", "episode_42"]


def test_runs_with_no_page_open_but_a_dataset_that_holds_a_run_stays_a_dataset(dance, tmp_path):
    for robot in ("a", "b"):
        shutil.copytree(dance, tmp_path / robot / "episode_0")
    assert len(own_traces(tmp_path)) == 2
    (tmp_path / "walk.csv").touch()
    assert own_traces(tmp_path) == []


def test_an_evaluation_that_was_cut_short_opens_and_so_does_one_of_its_policies(dance, tmp_path):
    for run in ("a/none/seed_0", "a/push/seed_0", "b/none/seed_0"):
        shutil.copytree(dance, tmp_path / run / "episode_0")
    assert [len(own_traces(folder)) for folder in (tmp_path, tmp_path / "a")] == [3, 2]
    (tmp_path / "walk.csv").touch()
    assert own_traces(tmp_path) == []


def test_an_audit_with_no_run_is_refused(tmp_path):
    for name in ("audit.html", "audit.csv"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="has no run to show"):
        own_traces(tmp_path)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.19511, "m", "195 mm"),
        (4.786, "m", "4.79 m"),
        (1e-12, "m", "0 mm"),
        (1950.4, "s", "1950 s"),
        (100, "deg", "100°"),
    ],
)
def test_a_quantity_has_no_exponent(value, unit, text):
    assert quantity(value, unit) == text


def test_it_listens_on_loopback_alone(dance):
    with viewing(dance) as viewer:
        sockets = psutil.Process(viewer.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_taken_port_is_refused(dance):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = reenact("view", dance, "--port", port)
    assert_refused(result.returncode, result.stderr, port, "taken", "--port")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["./nowhere.csv"], "nowhere.csv"), (["--drive", "--command", "1,2"], "three numbers")],
)
def test_bad_input_is_one_message(arguments, words):
    result = reenact("view", *arguments, "--port", "0")
    assert_refused(result.returncode, result.stderr, words)


def test_a_folder_opens_at_its_first_good_file_and_names_the_bad_one(tmp_path):
    write_motions(tmp_path / "motions", 1)
    (tmp_path / "motions/0.bvh").write_text("HIERARCHY")
    playback = opened(tmp_path / "motions", tmp_path / "scratch", episode="all")
    assert "0.bvh is not a whole BVH file" in playback.advance(0).alert
