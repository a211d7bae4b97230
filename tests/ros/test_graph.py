import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from reenact import Trace, replay, verify
from support.bags import decode_all, video_frames
from support.commands import REENACT, report_of, succeed
from support.person import write_bvh

DANCE = ("dataset:=sample:dance", "controller:=tracker", "duration:=8")
LONG = ("dataset:=sample:dance", "controller:=tracker", "rate:=1.0")
SMALL = ("camera:=follow", "size:=160x90")
NODES = ["player", "retargeter", "controller", "physics", "recorder", "renderer"]


def digest(folder):
    return report_of(folder)["trace_digest"]


def test_six_processes_record_and_draw_what_the_command_line_does(graphs, dance):
    graph = graphs(*DANCE, "size:=160x90", "fps:=5").finish()
    assert list(graph.pids) == NODES and len(set(graph.pids.values())) == 6
    assert digest(graph.episode) == digest(dance)
    assert verify(graph.episode) == 400
    for camera in ("follow", "head_stereo_left", "head_stereo_right"):
        assert len(video_frames(graph.episode / f"{camera}.mp4")) == 40
        assert str(graph.episode / f"{camera}.mp4") in graph.output
    assert all(seconds > 0 for seconds in report_of(graph.episode)["seconds"].values())
    assert "ERROR" not in graph.output and "WARN" not in graph.output


@pytest.mark.real_time
@pytest.mark.slow
def test_live_rendering_on_busy_cores_changes_no_state(graphs, dance):
    burners = [subprocess.Popen([sys.executable, "-c", "for _ in range(10**10): pass"]) for _ in range(2)]
    try:
        graph = graphs(*DANCE, *SMALL, "render:=live", "rate:=0").finish()
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()
    assert digest(graph.episode) == digest(dance)
    assert len(video_frames(graph.episode / "follow.mp4")) == 200


@pytest.mark.parametrize(
    "settings",
    [pytest.param({"refine": "quick", "perturb": "push"}, marks=pytest.mark.slow), {"perturb": "noise,latency"}],
)
def test_a_bvh_file_is_retargeted_refined_and_perturbed_in_the_graph_as_in_one_process(graphs, tmp_path, settings):
    walk = write_bvh(tmp_path / "walk.bvh")
    [alone] = replay(walk, controller="twist2", **settings, out=tmp_path / "alone")
    graph = graphs(f"dataset:={walk}", "controller:=twist2", *SMALL, *map(":=".join, settings.items())).finish()
    assert digest(graph.episode) == digest(alone)


@pytest.mark.slow
def test_fast_dds_gives_the_same_states(graphs, dance):
    graph = graphs(*DANCE, "render:=none", env={"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}).finish()
    assert digest(graph.episode) == digest(dance)


@pytest.mark.slow
def test_the_graph_and_the_command_repeat_each_others_run_files(graphs, dance, tmp_path):
    graph = graphs(f"config:={dance.parent / 'run.yaml'}", "render:=none").finish()
    succeed("replay", "--config", graph.out / "run.yaml", "--out", tmp_path / "again")
    assert digest(graph.episode) == digest(tmp_path / "again/episode_0") == digest(dance)


@pytest.mark.slow
def test_two_graphs_in_one_domain_do_not_hear_each_other(graphs, dance):
    first = graphs(*DANCE, "render:=none", "rate:=1.0").wait_for_ticks(1)
    domain = first.env["ROS_DOMAIN_ID"]
    second = graphs("dataset:=sample:box_lift", "controller:=kinematic", "render:=none", domain=domain).finish()
    assert "/reenact_2" in second.output
    assert digest(first.finish().episode) == digest(dance)
    assert verify(second.episode) == 325


@pytest.mark.slow
def test_two_graphs_with_no_domain_given_take_different_ones(graphs, dance):
    both = [graphs(*DANCE, "render:=none", env={"ROS_DOMAIN_ID": ""}) for _ in range(2)]
    assert [digest(graph.finish().episode) for graph in both] == [digest(dance)] * 2
    assert len({graph.output.split("ROS domain ")[1].split(",")[0] for graph in both} - {"0"}) == 2


@pytest.mark.slow
def test_ros_tools_see_the_running_graph(graphs):
    graph = graphs(*LONG, *SMALL, "render:=live").wait_for_ticks(1)
    assert set(graph.ros2("node", "list", "--no-daemon", "--spin-time", "3").split()) == {f"/{n}" for n in NODES}
    assert "1.0" in graph.ros2("param", "get", "--no-daemon", "--spin-time", "3", "/physics", "rate")
    echoed = graph.ros2("topic", "echo", "--no-daemon", "--once", "/joint_states", "sensor_msgs/msg/JointState")
    assert "left_knee_joint" in echoed
    hz = graph.beside([*REENACT, "ros2", "topic", "hz", "/sim/state"])
    assert any("average rate" in line for line in hz.stdout)


def test_rclpy_decodes_every_display_topic_under_a_namespace_and_prefix(graphs):
    graph = graphs(*LONG, *SMALL, "render:=live", "namespace:=lab", "frame_prefix:=sim/")
    types = {
        "clock": "rosgraph_msgs/msg/Clock",
        "tf": "tf2_msgs/msg/TFMessage",
        "robot_description": "std_msgs/msg/String+latched",
        "diagnostics": "diagnostic_msgs/msg/DiagnosticArray+latched",
        "reference/paths": "visualization_msgs/msg/MarkerArray+latched",
        "camera/follow/image_raw": "sensor_msgs/msg/Image",
        "camera/follow/camera_info": "sensor_msgs/msg/CameraInfo",
    }
    heard = json.loads(graph.peer("listen.py", *(f"/lab/{name}={kind}" for name, kind in types.items())).stdout.read())
    assert set(heard) == {f"/lab/{name}" for name in types}
    assert heard["/lab/tf"]["transforms"][0]["header"]["frame_id"] == "sim/world"
    image = heard["/lab/camera/follow/image_raw"]
    assert (image["width"], image["height"], image["encoding"]) == (160, 90, "rgb8")
    assert np.std(image["data"]) > 5
    assert heard["/lab/camera/follow/camera_info"]["k"][2] == 79.5
    assert len(heard["/lab/reference/paths"]["markers"][0]["points"]) > 1000
    assert "6574 frames" in heard["/lab/diagnostics"]["status"][0]["message"]


def test_nodes_send_only_from_loopback_whatever_the_shell_says(graphs):
    elsewhere = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "CYCLONEDDS_URI": "<NotValid/>"}
    graph = graphs(*LONG, "render:=none", env=elsewhere).wait_for_ticks(1)
    for pid in graph.pids.values():
        addresses = {socket.laddr.ip for socket in psutil.Process(pid).net_connections("udp")}
        assert "127.0.0.1" in addresses and addresses <= {"127.0.0.1", "0.0.0.0"}


@pytest.mark.slow
def test_physics_pauses_steps_and_resets_and_still_ends_in_the_same_states(graphs, dance):
    graph = graphs(*DANCE, *SMALL, "render:=live")
    seen = json.loads(graph.peer("drive.py").stdout.read())
    assert (seen["step_while_running"], seen["stepped"] - seen["paused"], seen["reset"]) == (False, 3, 0)
    assert digest(graph.finish().episode) == digest(dance)
    assert len(video_frames(graph.episode / "follow.mp4")) == 200
    assert verify(graph.out / "episode_0_reset_1") == seen["stepped"] + 1


def test_a_users_own_node_can_be_the_controller(graphs):
    graph = graphs("dataset:=sample:dance", "duration:=0.5", "controller:=node", "render:=none")
    graph.beside([sys.executable, Path(__file__).parents[2] / "docs/examples/hold_still.py"])
    trace = Trace(graph.finish().episode)
    assert "controller" not in graph.pids and trace.header.controller.name == "node"
    assert verify(graph.episode) == 25
    first = next(trace.states()).joint_pos
    assert all(np.array_equal(answer.action.position, first) for answer in trace.commands())


def test_a_range_of_episodes_runs_on_one_set_of_nodes(graphs, samples, tmp_path):
    dataset = samples / "lerobot_g1_inspire"
    graph = graphs(f"dataset:={dataset}", "episode:=2,5-6", "duration:=1", *SMALL).finish()
    succeed("replay", dataset, "--episode", "2,5-6", "--duration", 1, "--out", tmp_path / "alone")
    assert graph.output.count("process started") == 6
    for name in ("episode_2", "episode_5", "episode_6"):
        assert digest(graph.out / name) == digest(tmp_path / "alone" / name)
        assert (graph.out / name / "follow.mp4").exists()
    assert len(decode_all(graph.out / "episode_5" / "trace")["/sim/state"]) == 50


def test_the_render_launch_file_draws_a_trace(graphs, dance):
    graph = graphs(f"trace:={dance}", *SMALL, "fps:=5", file="render.launch.py").finish()
    assert len(video_frames(graph.episode / "follow.mp4")) == 40


def test_the_renderer_draws_a_played_bag_in_another_look(graphs, dance):
    graph = graphs(*SMALL, "scene:=studio", file="render.launch.py")
    succeed("play", dance, "--wait", "--rate", 4, env=graph.env)
    frames = video_frames(graph.finish().episode / "follow.mp4")
    assert len(frames) == 200
    assert np.abs(frames[0].astype(int) - frames[-1]).mean() > 0.5
    assert frames[0][0].min() > 150  # The wall is pale, where the usual sky is dark.


@pytest.mark.slow
def test_the_whole_dance_through_the_graph_tracks_within_a_tenth_of_a_radian(graphs):
    report = report_of(graphs("dataset:=sample:dance", "controller:=tracker", "render:=none").finish().episode)
    assert (report["frames"], report["success"]) == (6574, True)
    assert report["tracking"]["joint_error_mean_rad"] <= 0.11
