import os
import signal
import time

import psutil
import pytest

from reenact import Trace, verify
from support.bags import decode_all, video_frames
from support.commands import report_of, succeed, wait_until
from support.graph import freezing

LONG = ("dataset:=sample:dance", "controller:=tracker", "camera:=follow", "size:=160x90")


def assert_whole(episode):
    states = verify(episode)
    assert len(decode_all(episode / "trace")["/sim/state"]) == states == report_of(episode)["frames"]
    assert not report_of(episode)["complete"]
    assert not list(episode.parent.rglob(".partial*"))
    return states


@pytest.mark.parametrize(("rate", "most_lost"), [pytest.param(0, 250, marks=pytest.mark.slow), (1, 50)])
def test_a_killed_recorder_loses_only_the_last_ticks(graphs, tmp_path, rate, most_lost):
    graph = graphs(*LONG, f"rate:={rate}", "render:=none")
    ticks = graph.peer("last_tick.py")
    # Past the 250 ticks that physics may be ahead, so that something has been written.
    seen = next(tick for tick in map(int, ticks.stdout) if tick >= 280)
    os.kill(graph.pids["recorder"], signal.SIGKILL)
    graph.finish(status=1)
    ticks.kill()
    # When paced, physics goes on for the moment that the launcher takes to stop it.
    simulated = seen if rate else max([seen, *map(int, ticks.stdout)])
    assert "the recorder node died (killed by SIGKILL)" in graph.output
    assert simulated + 1 - assert_whole(graph.episode) <= most_lost
    succeed("render", graph.episode, "--camera", "follow", "--size", "160x90", "--fps", 1, "--out", tmp_path / "video")
    assert video_frames(tmp_path / "video/episode_0/follow.mp4")


def test_a_stopped_recorder_loses_nothing(graphs, tmp_path):
    graph = graphs(*LONG, "duration:=30", "render:=none", env=freezing("recorder", "call decode_ticks"))
    with graph.frozen("recorder"):
        time.sleep(3)
    assert verify(graph.finish().episode) == 1500


@pytest.mark.parametrize(
    "node",
    [
        "controller",
        "physics",
        *(pytest.param(node, marks=pytest.mark.slow) for node in ("player", "retargeter", "renderer")),
    ],
)
def test_a_killed_node_stops_the_graph_and_is_named(graphs, node):
    graph = graphs(*LONG, "render:=live").wait_for_ticks(1)
    os.kill(graph.pids[node], signal.SIGKILL)
    graph.finish(status=1, seconds=30)
    assert f"the {node} node died" in graph.output
    assert assert_whole(graph.episode) >= 1


@pytest.mark.parametrize(
    "send",
    [
        pytest.param(os.killpg, id="from the terminal"),
        pytest.param(os.kill, id="to the launcher alone", marks=pytest.mark.slow),
    ],
)
def test_ctrl_c_leaves_a_whole_trace_and_no_process(graphs, send):
    graph = graphs(*LONG, "rate:=1").wait_for_ticks(1)
    send(graph.process.pid, signal.SIGINT)
    graph.finish(status=130, seconds=30)
    assert_whole(graph.episode)
    assert "interrupted" in report_of(graph.episode)["failure"]
    assert "Traceback" not in graph.output


@pytest.mark.parametrize("nodes_started", [0, 1, 5])
def test_ctrl_c_during_start_up_gives_no_traceback(graphs, nodes_started):
    graph = graphs(*LONG, "rate:=1")
    launcher = psutil.Process(graph.process.pid)
    wait_until(lambda: "reenact.ros.command" in launcher.cmdline() and len(graph.pids) >= nodes_started)
    os.killpg(graph.process.pid, signal.SIGINT)
    assert graph.finish(status=None, seconds=30).process.returncode in (130, -signal.SIGINT), graph.output
    assert "Traceback" not in graph.output


@pytest.mark.parametrize("number", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
def test_nodes_end_with_their_launcher(graphs, number):
    graph = graphs(*LONG, "rate:=1").wait_for_ticks(1)
    os.kill(graph.process.pid, number)
    wait_until(lambda: not graph.survivors(), 30, graph.survivors)
    assert graph.finish(status=None).process.returncode != 0
    assert assert_whole(graph.episode) == Trace(graph.episode).contents.outcome.ticks
