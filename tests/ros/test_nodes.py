"""Our nodes as ordinary ROS executables: run by hand, and launched from a user's own file."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
import yaml

from reenact import verify
from reenact.errors import INTERRUPTED
from reenact.paths import share_dir
from reenact.ros.executables import EXECUTABLES
from support.commands import REENACT, assert_refused, reenact, report_of, succeed, wait_until
from support.graph import PEERS, own_domain, peer_environment
from support.handumi import reaching, write_recording

USERS = PEERS / "users.launch.py"
SIX = {"player", "retargeter", "controller", "physics", "recorder", "renderer"}


@pytest.fixture
def run_node(tmp_path):
    """Starts `ros2 run reenact NAME`, all in one domain of their own."""
    environment, started = os.environ | own_domain(tmp_path), []

    def start(name, *arguments):
        command = [*REENACT, "ros2", "run", "reenact", name, "--ros-args", *map(str, arguments)]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(command, env=environment, start_new_session=True, **output))
        return started[-1]

    start.environment = environment
    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_ros2_finds_the_executables_that_colcon_would_install():
    listed = {line.split()[1] for line in succeed("ros2", "pkg", "executables", "reenact").stdout.splitlines()}
    assert listed == set(EXECUTABLES) == {path.name for path in (share_dir() / "nodes").iterdir()} > SIX


@pytest.mark.parametrize("kind", ["publishers", "subscriptions"])
def test_a_node_that_is_stopped_while_it_joins_a_topic_leaves_quietly(kind, tmp_path):
    command = [sys.executable, PEERS / "interrupted_node.py", kind, "retargeter"]
    environment = peer_environment(own_domain(tmp_path))
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == INTERRUPTED and not result.stderr, result.stderr


@pytest.mark.slow
def test_nodes_run_by_hand_from_one_parameter_file_record_the_same_states(run_node, dance, tmp_path):
    given = {"dataset": "sample:dance", "controller": "tracker", "duration": 8, "episode": [0], "render": "none"}
    file = tmp_path / "params.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": given | {"out": str(tmp_path / "out"), "rat": 1}}}))
    arguments = ("--params-file", file, "-r", "sim/command:=orders")
    nodes = {name: run_node(name, *arguments) for name in sorted(SIX - {"renderer"})}
    printed = nodes["recorder"].communicate(timeout=120)[0]
    assert nodes["recorder"].returncode == 0 and "has no parameter 'rat'" in printed, printed
    assert report_of(tmp_path / "out/episode_0")["trace_digest"] == report_of(dance)["trace_digest"]
    topics = succeed("ros2", "topic", "list", "--no-daemon", "--spin-time", 3, env=run_node.environment).stdout.split()
    assert "/orders" in topics and "/sim/command" not in topics


def test_a_node_run_by_hand_takes_its_namespace_parameter(run_node):
    run_node("retargeter", "-p", "namespace:=lab")
    listing = ("ros2", "node", "list", "--no-daemon", "--spin-time", 2)
    wait_until(lambda: succeed(*listing, env=run_node.environment).stdout.split() == ["/lab/retargeter"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-p", "rate:=fast"), "rate must be a number"),
        (("--params-file", "nosuch.yaml"), "nosuch.yaml"),
        (("-p", "network:=nosuch0"), "network interface 'nosuch0'"),
    ],
)
def test_a_bad_parameter_ends_a_node_with_status_2(run_node, arguments, words):
    printed = (node := run_node("player", *arguments)).communicate(timeout=60)[0]
    assert node.returncode == 2 and words in printed and "Traceback" not in printed, printed


def test_a_users_launch_file_includes_ours_remaps_a_topic_and_outlives_the_run(graphs):
    graph = graphs("dataset:=sample:dance", "duration:=0.5", "rate:=0.1", file=USERS)
    heard = graph.peer("listen.py", "/sim_joint_states=sensor_msgs/msg/JointState").stdout.read()
    assert "left_knee_joint" in json.loads(heard)["/sim_joint_states"]["name"]
    wait_until(lambda: graph.survivors() == ["hold_still"], explain=lambda: graph.output)
    assert verify(graph.episode) == 25 and report_of(graph.episode)["complete"]
    assert graph.process.poll() is None and psutil.pid_exists(graph.pids["hold_still"])
    assert graph.ros2("node", "list", "--no-daemon", "--spin-time", "2").split() == ["/lab/hold_still"]
    os.kill(graph.process.pid, signal.SIGINT)
    graph.finish(status=0)


@pytest.mark.parametrize(("dataset", "status"), [("sample:dance", 0), ("nosuch.csv", 2)])
def test_a_users_launch_can_end_with_the_run_and_has_its_status(graphs, dataset, status):
    graph = graphs(f"dataset:={dataset}", "duration:=0.2", "shutdown_when_done:=true", file=USERS).finish(status)
    # The user's own node may still be importing when the launch interrupts it.
    assert not [line for line in graph.output.splitlines() if "Traceback" in line and "hold_still" not in line]


def test_a_misspelt_launch_argument_is_refused_with_the_nearest():
    result = reenact("ros2", "launch", "reenact", "replay.launch.py", "datset:=a.csv")
    assert_refused(result.returncode, result.stderr, "'dataset'")


def test_ones_own_rclpy_script_runs_in_the_runtime():
    assert succeed("ros2", "python", "-c", "import rclpy, launch_ros; print(rclpy.ok())").stdout.strip() == "False"


@pytest.mark.slow
def test_strict_ik_ends_the_graph_as_it_ends_one_process(graphs, tmp_path):
    recording = write_recording(tmp_path / "in", reaching(), reaching())
    given = {"robot": "piper", "episode": "all", "max_ik_position_error_m": 1e-9}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    alone = reenact("replay", recording, *flags, "--strict-ik", "--out", tmp_path / "alone")
    arguments = [f"{name}:={value}" for name, value in given.items()]
    graph = graphs(f"dataset:={recording}", *arguments, "strict_ik:=true", "render:=none").finish(status=1)
    assert (
        alone.returncode == 1 and "--strict-ik: episode 0" in alone.stderr and "--strict-ik: episode 0" in graph.output
    )
    for name in ("episode_0", "episode_1"):
        assert report_of(graph.out / name)["trace_digest"] == report_of(tmp_path / "alone" / name)["trace_digest"]


@pytest.mark.slow
def test_a_users_own_launch_arguments_and_ours_keep_apart(graphs, tmp_path):
    (file := tmp_path / "mine.launch.xml").write_text(f"""
<launch>
  <arg name="port" default="/dev/ttyUSB0"/>
  <group forwarding="false" scoped="true">
    <include file="$(find-pkg-share reenact)/launch/replay.launch.py">
      <arg name="duration" value="0.1"/><arg name="render" value="none"/><arg name="robto" value="t1"/>
      <arg name="out" value="{tmp_path}/run"/>
    </include>
  </group>
</launch>""")
    assert "write 'robot'" in graphs(file=file).finish().output and verify(tmp_path / "run/episode_0") == 5
    file.write_text("""
<launch>
  <include file="$(find-pkg-share reenact)/launch/robot.launch.py"/>
  <arg name="rig" default="mine"/><log message="rig is $(var rig)"/>
</launch>""")
    assert "rig is mine" in graphs(file=file).finish(status=2).output


def test_a_node_lists_its_parameters_for_help(run_node):
    assert "source_fps" in succeed("ros2", "run", "reenact", "player", "--help", env=run_node.environment).stdout
