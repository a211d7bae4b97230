"""A long episode is recorded and checked by other processes."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

import reenact
from reenact.errors import ReenactError
from support.commands import REENACT, report_of, wait_until

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is no second core")
DANCE = {"dataset": "sample:dance", "controller": "twist2", "duration": 9}


def children_of(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_the_report_is_that_of_one_core(tmp_path):
    cores = os.sched_getaffinity(0)
    [both] = reenact.replay(**DANCE, out=tmp_path / "both")
    os.sched_setaffinity(0, [min(cores)])
    try:
        [one] = reenact.replay(**DANCE, out=tmp_path / "one")
    finally:
        os.sched_setaffinity(0, cores)
    assert report_of(both) | {"seconds": None} == report_of(one) | {"seconds": None}
    assert report_of(both)["findings"] and reenact.verify(both) == 450


class Breaks:
    def __init__(self, error):
        self.error = error

    def reset(self, reference, state):
        self.helpers = children_of(os.getpid())

    def step(self, state):
        if state.tick == 130:
            self.error(self.helpers)
        return reenact.Teleport(state.qpos, state.qvel)


def test_a_controllers_error_leaves_every_state_before_it_and_no_process(tmp_path):
    before = set(children_of(os.getpid()))
    with pytest.raises(ZeroDivisionError):
        reenact.replay(**DANCE | {"controller": (controller := Breaks(lambda _: 1 / 0))}, out=tmp_path)
    assert len(set(controller.helpers) - before) == 2 and set(children_of(os.getpid())) == before
    assert reenact.verify(tmp_path / "episode_0") == 131 and not report_of(tmp_path / "episode_0")["complete"]


@pytest.mark.parametrize("which", [0, 1])
def test_the_death_of_a_helper_is_one_error_and_what_was_flushed_is_kept(tmp_path, which):
    before = set(children_of(os.getpid()))
    controller = Breaks(lambda helpers: os.kill([each for each in helpers if each not in before][which], 9))
    with pytest.raises(ReenactError, match="was killed"):
        reenact.replay(**DANCE | {"controller": controller}, out=tmp_path, rate=20)
    assert reenact.verify(tmp_path / "episode_0") >= 100


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_the_helpers_too_and_the_trace_verifies(tmp_path, number):
    command = [*REENACT, "replay", "sample:dance", "--controller", "kinematic", "--rate", "2", "--out", tmp_path]
    data = tmp_path / "episode_0/trace/trace_0.mcap"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: data.exists() and len(children_of(process.pid)) == 2)
        size = data.stat().st_size
        wait_until(lambda: data.stat().st_size > size)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output = process.communicate(timeout=30)[1]  # The helpers hold this pipe too.
    assert "Traceback" not in output and reenact.verify(tmp_path / "episode_0") > 10
    assert number == signal.SIGKILL or "interrupted" in report_of(tmp_path / "episode_0")["failure"]
