"""A long episode is recorded and checked by other processes."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

import reenact
from reenact.trace.bag import read_messages
from support.commands import REENACT, report_of, succeed, wait_until
from support.commands import reenact as run

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is no second core")
DANCE = ("replay", "sample:dance", "--duration", 20)
BREAKS = """
import os, reenact

class Breaks:
    def reset(self, reference, state):
        self.helpers = open(f"/proc/self/task/{{os.getpid()}}/children").read().split()
        assert len(self.helpers) == 2

    def step(self, state):
        if state.tick == 130:
            {}
        return reenact.Teleport(state.qpos, state.qvel)
"""


def children_of(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_beside_another_thread_nothing_is_forked_and_the_report_is_the_same(tmp_path, monkeypatch):
    succeed(*DANCE, "--controller", "twist2", "--out", tmp_path / "forked")
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("It forked while another thread could hold a lock."))
    (other := threading.Timer(60, print)).start()
    try:
        [alone] = reenact.replay("sample:dance", duration=20, controller="twist2", out=tmp_path / "alone")
    finally:
        other.cancel()
    forked = tmp_path / "forked/episode_0"
    assert report_of(forked) | {"seconds": None} == report_of(alone) | {"seconds": None}
    assert report_of(forked)["findings"] and reenact.verify(forked) == 1000


@pytest.mark.parametrize(
    ("fault", "message", "states"),
    [
        ("1 / 0", "division by zero", 131),
        ("os.kill(int(self.helpers[0]), 9)", "was killed", 100),
        ("os.kill(int(self.helpers[1]), 9)", "was killed", 100),
    ],
)
def test_an_error_or_the_death_of_a_helper_keeps_the_states_before_it(tmp_path, fault, message, states):
    (tmp_path / "breaks.py").write_text(BREAKS.format(f"__import__('time').sleep(0.3); {fault}"))
    paths = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    result = run(*DANCE, "--controller", "breaks:Breaks", "--out", tmp_path / "run", env={"PYTHONPATH": paths})
    assert result.returncode == 1 and message in result.stderr
    assert reenact.verify(folder := tmp_path / "run/episode_0") >= states and not report_of(folder)["complete"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_the_helpers_too_and_the_trace_verifies(tmp_path, number):
    command = [*REENACT, "replay", "sample:dance", "--controller", "kinematic", "--rate", "2", "--out", tmp_path]
    data = tmp_path / "episode_0/trace/trace_0.mcap"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: data.exists() and data.stat().st_size > 100 and len(children_of(process.pid)) == 2)
        wait_until(lambda: sum(name == "sim/state" for name, _, _ in read_messages(data)) > 10)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output = process.communicate(timeout=30)[1]  # The helpers hold this pipe too.
    assert "Traceback" not in output and reenact.verify(tmp_path / "episode_0") > 10
    assert number == signal.SIGKILL or "interrupted" in report_of(tmp_path / "episode_0")["failure"]
