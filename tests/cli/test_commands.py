import json
import shutil
import signal
import subprocess

import numpy as np

from reenact import Trace, verify
from reenact.errors import InputError
from reenact.paths import cache_dir
from support.bags import decode_all, segments, video_frames
from support.commands import REENACT, assert_refused, reenact, report_of, succeed, wait_until

SMALL = ("--camera", "follow", "--size", "160x90")


def test_a_second_run_writes_the_same_states_into_a_new_dated_folder(dance, tmp_path):
    result = succeed("replay", "sample:dance", "--controller", "tracker", "--duration", 8, cwd=tmp_path)
    [folder] = tmp_path.glob("bags/20*/episode_0")
    assert report_of(folder)["trace_digest"] == report_of(dance)["trace_digest"]
    assert str(folder.relative_to(tmp_path) / "trace") in result.stdout
    assert not list(folder.glob("*.mp4"))


def test_live_rendering_changes_no_state(dance, tmp_path):
    arguments = ("--controller", "tracker", "--duration", 8, "--render", "live", "--fps", 5, *SMALL, "--out", tmp_path)
    succeed("replay", "sample:dance", *arguments)
    assert report_of(tmp_path / "episode_0")["trace_digest"] == report_of(dance)["trace_digest"]
    assert len(video_frames(tmp_path / "episode_0/follow.mp4")) == 40


def test_a_fall_is_a_result_with_a_reason_and_a_failed_video(tmp_path):
    succeed("replay", "sample:box_lift", "--controller", "tracker", "--render", "offline", *SMALL, "--out", tmp_path)
    report = report_of(tmp_path / "episode_0")
    assert report["success"] is False and report["inconclusive"] is False
    assert report["failure"].startswith(f"fell at {(report['frames'] - 1) / 50:.2f} s")
    assert [path.name for path in tmp_path.glob("episode_0/*.mp4")] == ["follow_failed.mp4"]


def test_info_counts_episodes_and_frames(dance):
    for path, kind, frames in (
        (dance, "trace", 400),
        (dance / "trace", "trace", 400),
        ("sample:dance", "dataset", 6574),
    ):
        facts = json.loads(succeed("info", path, "--json").stdout)
        assert (facts["kind"], facts["episodes"], facts["frames"]) == (kind, 1, frames)
    assert "controller: tracker" in succeed("info", dance.parent).stdout


def test_an_npz_export_holds_the_recorded_states_and_is_never_overwritten(dance, tmp_path):
    succeed("export", dance, "--to", "npz", "--out", tmp_path / "states.npz")
    exported = np.load(tmp_path / "states.npz")
    states = [segments(message) for message in decode_all(dance / "trace")["/sim/state"]]
    assert np.array_equal(exported["qpos"], [state["qpos"] for state in states])
    assert np.array_equal(exported["qvel"], [state["qvel"] for state in states])
    assert np.allclose(exported["time"], np.arange(400) / 50, rtol=0, atol=1e-12)
    again = reenact("export", dance, "--to", "npz", "--out", tmp_path / "states.npz")
    assert_refused(again.returncode, again.stderr, "states.npz", "exists")


def test_a_copied_run_renders_with_an_empty_cache_and_no_controller(dance, tmp_path):
    copy = shutil.copytree(dance.parent, tmp_path / "données de l'essai")
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('not installed')")
    elsewhere = {"REENACT_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path), "PIP_NO_INDEX": "1"}
    (tmp_path / "cache").mkdir()
    for tool in cache_dir().glob("opengl*"):
        (tmp_path / "cache" / tool.name).symlink_to(tool)
    succeed("render", copy, *SMALL, "--fps", 1, "--out", tmp_path / "videos", env=elsewhere)
    assert len(video_frames(tmp_path / "videos/episode_0/follow.mp4")) == 8
    assert not (tmp_path / "cache/assets").exists()
    assert "400 states" in succeed("verify", copy, env=elsewhere).stdout


def test_ctrl_c_closes_the_trace(tmp_path):
    def recorded():
        try:
            return Trace(tmp_path / "episode_0").contents.states
        except InputError:
            return 0

    with subprocess.Popen([*REENACT, "replay", "sample:dance", "--rate", "1", "--out", tmp_path]) as process:
        try:
            wait_until(recorded)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    report = report_of(tmp_path / "episode_0")
    assert report["failure"].startswith("interrupted") and verify(tmp_path / "episode_0") == report["frames"]


def test_doctor_reports_each_component_and_how_to_mend_it(tmp_path):
    healthy = succeed("doctor").stdout
    assert all(f"ok       {name}" in healthy for name in ("Python", "MuJoCo", "ROS 2", "OpenGL", "Assets"))
    bare = reenact("doctor", env={"REENACT_CACHE": str(tmp_path), "ROS_DISTRO": ""})
    assert bare.returncode == 1 and "PROBLEM  ROS 2" in bare.stdout and "reenact doctor --fix" in bare.stdout


def test_launch_arguments_have_the_names_of_the_flags():
    shown = succeed("ros2", "launch", "reenact", "replay.launch.py", "--show-args").stdout
    flags = [word for word in succeed("replay", "--help-all").stdout.split() if word[:2] == "--" and "help" not in word]
    assert len(flags) > 10
    names = {flag[2:].rstrip(",.;)").replace("-", "_") for flag in flags}
    assert {name for name in names if f"{name}:=" not in shown} == {"jobs", "scheduler", "resume"}
