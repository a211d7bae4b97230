import contextlib
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import reenact
from support.bags import video_frames
from support.commands import REENACT, assert_refused, report_of, succeed, wait_until
from support.commands import reenact as command
from support.motions import write_motions


def digests(run):
    return {folder.name: report_of(folder)["trace_digest"] for folder in run.glob("episode_*")}


def finished(run):
    return {path: path.stat().st_mtime_ns for path in run.glob("episode_*/report.json")}


@pytest.fixture(scope="module", params=["written", pytest.param("teleoperated", marks=pytest.mark.slow)])
def dataset(request, tmp_path_factory):
    """A dataset, and its digests from one job."""
    folder = tmp_path_factory.mktemp("batch")
    if request.param == "written":
        path = write_motions(folder / "motions", 12, frames=200)
    else:
        path = request.getfixturevalue("samples") / "lerobot_g1_inspire"
    reenact.replay(path, episode="all", controller="decoupled", out=folder / "one")
    assert len(set(digests(folder / "one").values())) == (12 if request.param == "written" else 100)
    return ("replay", path, "--episode", "all", "--controller", "decoupled"), digests(folder / "one")


@contextlib.contextmanager
def started(*arguments):
    with psutil.Popen([*map(str, arguments)], stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def workers_of(process):
    return [child for child in process.children() if "spawn_main" in " ".join(child.cmdline())]


def test_two_jobs_give_the_same_digests_though_one_is_killed(dataset, tmp_path):
    replay, expected = dataset
    with started(*REENACT, *replay, "--jobs", 2, "--out", tmp_path) as run:
        wait_until(lambda: len(finished(tmp_path)) >= 2)
        workers_of(run)[0].kill()
        assert run.wait(300) == 0
    assert digests(tmp_path) == expected


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_digests_though_a_worker_is_killed(dataset, tmp_path):
    (replay, expected), dask, contact = dataset, (sys.executable, "-m", "dask"), tmp_path / "scheduler.json"
    local = ("--host", "127.0.0.1", "--scheduler-file", contact, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = (*dask, "worker", *local, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    with started(*dask, "scheduler", *local, "--port", 0), started(*worker) as first, started(*worker):
        address = json.loads(wait_until(lambda: contact.exists() and contact.read_text()))["address"]
        with started(*REENACT, *replay, "--scheduler", address, "--out", tmp_path / "run") as run:
            wait_until(lambda: len(finished(tmp_path / "run")) >= 4)
            first.kill()
            assert run.wait(300) == 0
    assert digests(tmp_path / "run") == expected


def test_a_killed_run_resumes_with_nothing_redone_or_lost(dataset, tmp_path):
    replay, expected = dataset
    with started(*REENACT, *replay, "--jobs", 2, "--out", tmp_path) as run:
        wait_until(lambda: len(finished(tmp_path)) >= 3)
        workers = workers_of(run)
        run.kill()
        wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in workers))
    before = finished(tmp_path)
    assert len(before) < len(expected)
    succeed(*replay, "--jobs", 2, "--resume", "--out", tmp_path)
    assert digests(tmp_path) == expected and before.items() <= finished(tmp_path).items()


def test_resume_refuses_a_changed_setting_or_input_and_adds_missing_videos(tmp_path):
    replay = ("replay", write_motions(tmp_path / "motions", 2), "--episode", "all", "--out", tmp_path / "run")
    succeed(*replay)
    before = digests(tmp_path / "run")
    result = command(*replay, "--resume", "--controller", "kinematic")
    assert_refused(result.returncode, result.stderr, "another controller")
    succeed(*replay, "--resume", "--render", "offline", "--camera", "follow", "--size", "64x36")
    assert len(video_frames(tmp_path / "run/episode_1/follow.mp4")) == 25
    with (tmp_path / "motions/0001.csv").open("a") as motion:
        motion.write("\n")
    result = command(*replay, "--resume")
    assert result.returncode == 2 and "0001.csv" in result.stderr and digests(tmp_path / "run") == before


def test_a_bad_episode_costs_only_itself(tmp_path):
    (write_motions(tmp_path / "motions", 3) / "0001.csv").write_text("time,left_elbow_joint\n0,0\n0.02,nan\n")
    result = command("replay", tmp_path / "motions", "--episode", "all", "--out", tmp_path / "run")
    assert_refused(result.returncode, result.stderr, "1 of 3 episodes")
    assert "0001.csv" in result.stderr and set(digests(tmp_path / "run")) == {"episode_0", "episode_2"}


def test_a_run_folder_is_drawn_by_two_jobs(tmp_path):
    reenact.replay(write_motions(tmp_path / "motions", 3), episode="all", controller="kinematic", out=tmp_path / "run")
    succeed(
        "render", tmp_path / "run", "--jobs", 2, "--camera", "follow", "--size", "64x36", "--out", tmp_path / "video"
    )
    assert [len(video_frames(path)) for path in tmp_path.glob("video/episode_*/follow.mp4")] == [25] * 3
