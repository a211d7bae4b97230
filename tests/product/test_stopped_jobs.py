"""A search, a fit or a generation that is killed, interrupted or runs out of disk loses nothing."""

import os
import signal
import subprocess
import time

import psutil
import pytest

from reenact import verify
from support.clips import write_clip
from support.commands import REENACT, assert_one_clear_error, report_of, succeed, with_room_for
from support.person import walking, write_bvh
from support.simulated import write_stack

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("menagerie")]
JOBS = {
    "planner": lambda folder, _: ("replay", write_bvh(folder / "walk.bvh", walking(2.0)), "--robot", "t1"),
    "grasp": lambda folder, _: ("replay", write_clip(folder), "--controller", "pd", "--refine", "quick"),
    "generate": lambda folder, _: ("generate", write_stack(folder), "--count", 4, "--jobs", 2),
    "fit": lambda _, request: ("fit", request.getfixturevalue("samples") / "arms/so101_normalised"),
}


class Job:
    def __init__(self, arguments, folder):
        self.arguments, self.is_fit = arguments, arguments[0] == "fit"
        succeed(*self.into(folder / "compiled"))
        start = time.monotonic()
        succeed(*self.into(folder / "whole"))
        self.seconds, self.result = time.monotonic() - start, self.result_in(folder / "whole")

    def into(self, folder):
        return [*map(str, self.arguments), "--out", str(folder / "arm.yaml" if self.is_fit else folder)]

    def result_in(self, folder):
        if self.is_fit:
            return (folder / "arm.yaml").read_text(), (folder / "arm.png").read_bytes()
        episodes = sorted(folder.glob("episode_*"))
        assert episodes and all(verify(each) for each in episodes)
        return [report_of(each)["trace_digest"] for each in episodes]

    def assert_finishes_in(self, folder, was_killed=False):
        if not (was_finished := (folder / "arm.yaml").exists()):
            succeed(*self.into(folder), *["--resume"] * (not self.is_fit))
        assert self.result_in(folder) == self.result
        # A fit that is killed just after it has published its files cannot remove its draft.
        assert (was_killed and was_finished) or not list(folder.rglob(".partial*"))


@pytest.fixture(scope="module", params=JOBS)
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return Job(JOBS[request.param](folder, request), folder)


@pytest.mark.parametrize("share", [0.5, 0.85])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_job_leaves_no_process_and_gives_the_same_result_when_resumed(job, stop, share, tmp_path):
    command = [*REENACT, *job.into(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        time.sleep(share * job.seconds)
        workers = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group, and a kill hits the main process alone.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        errors = process.communicate(timeout=20)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, timeout=5)[1])
    if stop == signal.SIGINT:
        assert process.returncode in (0, 130, -signal.SIGINT)
        assert "Traceback" not in errors and "leaked" not in errors, errors
    job.assert_finishes_in(tmp_path, was_killed=stop == signal.SIGKILL)


def test_a_job_that_fills_the_disk_says_so_and_gives_the_same_result_when_resumed(job, tmp_path):
    assert_one_clear_error(with_room_for(30 << 10, *job.into(tmp_path)), "File too large")
    job.assert_finishes_in(tmp_path)
