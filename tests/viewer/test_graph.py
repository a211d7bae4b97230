import contextlib
import json
import os
import signal
import socket
import struct
import sys
import xml.etree.ElementTree as ET

import pytest
import yaml
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from websockets.sync.client import connect

from reenact.paths import config_dir
from reenact.trace import Trace
from support.commands import report_of, wait_until
from support.graph import freezing
from support.swing import ARM, write_swing
from support.viewer import figures, page_of, row, url_in

DANCE = ("dataset:=sample:dance", "controller:=tracker", "render:=none")
RVIZ_TYPES = {"RobotModel": "std_msgs/msg/String", "MarkerArray": "visualization_msgs/msg/MarkerArray"}


def rviz_topics():
    displays = yaml.safe_load((config_dir() / "rviz/reenact.rviz").read_text())["Visualization Manager"]["Displays"]
    return {
        "/" + value["Value"]: RVIZ_TYPES[display["Class"].partition("/")[2]]
        for display in displays
        for key, value in display.items()
        if key.endswith("Topic")
    }


def test_a_trace_holds_every_topic_of_the_rviz_config_and_the_foxglove_layout(dance):
    with Trace(dance).file.open("rb") as file:
        summary = make_reader(file).get_summary()
    held = {channel.topic: summary.schemas[channel.schema_id].name for channel in summary.channels.values()}
    assert len(rviz_topics()) == 2
    assert rviz_topics().items() <= held.items()
    for panel in json.loads((config_dir() / "foxglove/reenact.json").read_text())["configById"].values():
        named = {*panel.get("topics", ()), *(path["value"].partition(".")[0] for path in panel.get("paths", ()))}
        assert named
        assert named <= set(held)


def test_foxglove_gets_decodable_messages_and_the_meshes_and_rviz_its_topics(graphs, g1):
    graph = graphs(*DANCE, "rate:=1", "foxglove:=true", "foxglove_port:=0")
    url = wait_until(lambda: url_in(graph.output, "Foxglove:"), explain=lambda: graph.output)
    assert url.startswith("ws://127.0.0.1:")
    graph.wait_for_ticks(1)
    store, channels, heard = get_typestore(Stores.EMPTY), {}, {}
    with connect(url, subprotocols=["foxglove.sdk.v1"], max_size=None, proxy=None) as client:
        while len(heard) < 4:
            message = client.recv(30)
            if isinstance(message, str):
                for channel in json.loads(message).get("channels", ()):
                    channels[number := channel["id"]] = channel
                    store.register(get_types_from_msg(channel["schema"], channel["schemaName"]))
                    client.send(json.dumps({"op": "subscribe", "subscriptions": [{"id": number, "channelId": number}]}))
            elif message[0] == 1:
                channel = channels[struct.unpack_from("<I", message, 1)[0]]
                heard[channel["topic"]] = store.deserialize_cdr(message[13:], channel["schemaName"])
        urdf = ET.fromstring(heard["/robot_description"].data)
        client.send(json.dumps({"op": "fetchAsset", "uri": urdf.find(".//mesh").get("filename"), "requestId": 1}))
        mesh = next(message for message in client if message[0] == 4)[10:]
    assert len(mesh) == 84 + 50 * struct.unpack_from("<I", mesh, 80)[0]
    assert tuple(heard["/joint_states"].name) == g1.joint_names
    frames = {transform.child_frame_id for transform in heard["/tf"].transforms}
    assert frames | {"world"} == {link.get("name") for link in urdf.iter("link")}
    assert heard["/reference/paths"].markers[0].ns == "base"
    listed = graph.ros2("topic", "list", "--no-daemon", "--spin-time", "3", "-t")
    assert all(f"{name} [{kind}]" in listed for name, kind in rviz_topics().items()), listed


def swings(graphs, folder, last_seconds, rate, frozen):
    """A graph with a viewer, of three episodes. The second passes the elbow's limit."""
    (folder / "arm.xml").write_text(ARM)
    (folder / "motions").mkdir()
    for number, (seconds, amplitude) in enumerate(((1, 0.1), (1, 1.2), (last_seconds, 0.1))):
        write_swing(folder / f"motions/{number}.csv", seconds, amplitude)
    given = {"dataset": folder / "motions", "robot": folder / "arm.xml", "episode": "all", "controller": "kinematic"}
    given |= {"render": "none", "view": "true", "port": 0, "rate": rate}
    return graphs(*(f"{name}:={value}" for name, value in given.items()), env=freezing(frozen))


def listed_results(page):
    return [text.split(",")[0] for text in page.locator("#results dd").all_inner_texts()]


def test_the_page_ends_with_every_verdict_of_a_run_at_full_speed(graphs, tmp_path):
    graph = swings(graphs, tmp_path, 1, rate=0, frozen="player")
    with contextlib.ExitStack() as stack:
        with graph.frozen("player"):
            page = stack.enter_context(page_of(wait_until(lambda: url_in(graph.output)), draws=False))
            page.locator("#alert", has_text="Waiting for a graph").wait_for()
        graph.finish()
        page.get_by_text("the viewer has closed").wait_for()
        assert (row(page, "file"), row(page, "result")) == ("2.csv", "faithful")
        assert listed_results(page) == ["faithful", "review: limits", "faithful"]
    assert "Traceback" not in graph.output


@pytest.mark.slow
def test_a_late_viewer_has_the_earlier_verdicts_and_ends_on_the_interruption(graphs, tmp_path):
    graph = swings(graphs, tmp_path, 300, rate=1, frozen="viewer")
    with graph.frozen("viewer"):
        wait_until((graph.out / "episode_1/report.json").exists, explain=lambda: graph.output)
    with page_of(wait_until(lambda: url_in(graph.output)), draws=False) as page:
        wait_until(lambda: listed_results(page) == ["faithful", "review: limits", "running"])
        os.killpg(graph.process.pid, signal.SIGINT)
        graph.finish(status=130)
        page.get_by_text("the viewer has closed").wait_for()
        assert row(page, "result") == f"interrupted at {row(page, 'time')}" == listed_results(page)[2]
    assert "Traceback" not in graph.output


@pytest.mark.slow
def test_a_run_with_a_viewer_and_foxglove_ends_with_no_traceback(graphs):
    graph = graphs(*DANCE, "duration:=6", "rate:=1", "view:=true", "port:=0", "foxglove:=true", "foxglove_port:=0")
    assert "Traceback" not in graph.finish().output and "process has died" not in graph.output


@pytest.mark.slow
def test_onlookers_that_fail_or_freeze_change_nothing(graphs, dance, tmp_path):
    (tmp_path / "rviz2").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\nexit 1\n')
    (tmp_path / "rviz2").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        visualizers = [
            "view:=true",
            "port:=0",
            "rviz:=true",
            "foxglove:=true",
            f"foxglove_port:={taken.getsockname()[1]}",
        ]
        graph = graphs(
            *DANCE, "duration:=8", "rate:=0.4", *visualizers, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        )
        graph.wait_for_line("Viewer: ").wait_for_line("is taken")
        os.kill(graph.pids["viewer"], signal.SIGSTOP)
        graph.finish()
    assert report_of(graph.episode)["trace_digest"] == report_of(dance)["trace_digest"]
    assert "The rviz has ended" in graph.output
    assert "rviz/reenact.rviz" in (tmp_path / "arguments").read_text()


@pytest.mark.slow
def test_the_viewer_attaches_to_a_running_graph(graphs):
    run = graphs(*DANCE, "rate:=1").wait_for_ticks(1)
    view = graphs("port:=0", file="view.launch.py", domain=run.env["ROS_DOMAIN_ID"]).wait_for_line("Viewer: ")
    with page_of(wait_until(lambda: url_in(view.output))) as page:
        assert row(page, "controller") == "tracker"
        began = figures(page, "time")[0]
        wait_until(
            lambda: figures(page, "time")[0] > began + 1,
            explain=lambda: f"{began}\n{page.inner_text('#hud')}\n{run.output}\n{view.output}",
        )
        assert 0.5 < figures(page, "COM target")[0] < 0.9
        os.killpg(run.process.pid, signal.SIGINT)
        wait_until(lambda: row(page, "result").startswith("interrupted at"))


@pytest.mark.slow
def test_cmd_vel_drives_the_robot_until_its_publisher_is_gone(graphs):
    view = graphs("port:=0", "cmd_vel:=true", file="view.launch.py").wait_for_line("Viewer: ")
    twist = ["/cmd_vel", "geometry_msgs/msg/Twist", "{linear: {x: 0.5, y: 0.1}, angular: {z: -0.05}}"]
    publisher = view.beside([sys.executable, "-m", "reenact.ros.command", "topic", "pub", "-r", "20", *twist])
    with page_of(wait_until(lambda: url_in(view.output))) as page:
        wait_until(lambda: row(page, "command") == "+0.50 +0.10 -0.05 (cmd_vel)")
        wait_until(lambda: figures(page, "position")[0] > 0.5)
        publisher.kill()
        wait_until(lambda: figures(page, "command") == [0, 0, 0])
