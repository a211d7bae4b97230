import contextlib
import json
import socket
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import reenact
from reenact.ros.isolation import free_domain
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.stream import decode_stream, encode_stream, encode_switches
from reenact.wire.unitree import codec
from support.commands import REENACT, report_of, running, succeed
from support.graph import PEERS
from support.simple import write_simple
from support.sonic import write_sonic
from support.upstream import unpacked


@pytest.fixture
def wire():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return {"external_domain": free_domain(), "external_port": free.getsockname()[1]}


def flags(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def test_stream_messages_are_laid_out_as_upstream_packs_them():
    token = encode_stream("pose", 4, {"token_state": np.float32([1, -2]), "frame_index": np.int64([7])})
    header = (
        b'{"v":4,"endian":"le","count":1,"fields":[{"name":"token_state","dtype":"f32","shape":[2]},'
        b'{"name":"frame_index","dtype":"i64","shape":[1]}]}'
    )
    assert token == b"pose" + header + bytes(1280 - len(header)) + bytes.fromhex("0000803f 000000c0 0700000000000000")
    start = encode_switches(start=True, stop=False, planner=True)
    assert (start[:7], len(start), start[-3:]) == (b"command", 7 + 1280 + 3, b"\1\0\1")
    assert list(decode_stream(start).fields) == ["start", "stop", "planner"]


@given(st.data())
def test_a_mangled_stream_message_decodes_or_is_refused(data):
    message = bytearray(encode_stream("pose", 1, {"joint_pos": np.zeros((2, 29), np.float32)}))
    message[data.draw(st.integers(0, 110))] = data.draw(st.sampled_from(b'0123456789-[]{}",e\0\xff'))
    with contextlib.suppress(MalformedMessageError):
        decoded = decode_stream(bytes(message[: data.draw(st.integers(0, 3000))]))
        assert sum(each.nbytes for each in decoded.fields.values()) <= 2 * 29 * 4


@given(st.integers(12, 990), st.integers(1, 255))
def test_a_damaged_command_fails_its_crc_or_is_unchanged(place, bits):
    motors = np.arange(145.0).reshape(29, 5)
    message = bytearray(codec.encode_low_command(motors))
    message[place] ^= bits
    with contextlib.suppress(MalformedMessageError):
        assert np.array_equal(codec.decode_low_command(bytes(message)), motors)


@pytest.mark.real_time
def test_unitrees_own_types_and_crc_talk_to_the_simulated_robot(wire, tmp_path):
    names = "waist_yaw_joint,right_hand_middle_0_joint,left_hand_index_0_joint\n"
    (tmp_path / "pose.csv").write_text(names + "0.5,0.25,0\n" + "0.5,0.25,-1\n" * 10)
    settings = {"controller": "external", "hands": "dex3", "source_fps": 50, "out": tmp_path} | wire
    with running(sys.executable, PEERS / "unitree_peer.py", unpacked("unitree-sdk2"), wire["external_domain"]) as peer:
        succeed("replay", tmp_path / "pose.csv", *flags(settings))
        heard = json.loads(peer.stdout.readline())
    assert heard["crc_matches"] and heard["pelvis"] == [1, 0, 0, 0]
    assert [heard["q"][3], heard["q"][12], *heard["fingers"]] == pytest.approx([0.669, 0.5, 0, 0, 0, 0, 0, 0.25, 0])
    assert heard["torso"] == pytest.approx(Rotation.from_euler("z", 0.5).as_quat(scalar_first=True), abs=1e-6)
    trace = reenact.Trace(tmp_path / "episode_0")
    command, place = list(trace.commands())[-1].action, trace.header.layout.joint_names.index
    knee = place("left_knee_joint")
    assert (command.torque[knee], command.velocity[knee], command.kp[knee], command.kd[knee]) == (1.5, 0.25, 200, 4)
    assert command.position[place("right_hand_index_0_joint")] == 0.75
    # The peer never commands the left hand, which then follows the reference with a real Dex3's lead.
    finger, pairs = place("left_hand_index_0_joint"), zip(trace.commands(), trace.states(), strict=False)
    leads = [answer.action.position[finger] - state.joint_pos[finger] for answer, state in pairs]
    assert min(leads) == pytest.approx(-0.25)
    assert reenact.verify(tmp_path / "episode_0") == 41


@pytest.mark.real_time
@pytest.mark.parametrize("controller", ["twist2", pytest.param("tracker", marks=pytest.mark.slow)])
def test_our_trackers_dance_over_the_wire_and_the_trace_verifies(wire, tmp_path, controller):
    with running(*REENACT, "serve", "--controller", controller, *flags(wire)) as server:
        succeed("replay", "sample:dance", "--controller", "external", "--duration", 4, "--out", tmp_path, *flags(wire))
        assert server.wait(30) == 0
    report = report_of(tmp_path / "episode_0")
    assert report["success"] and report["wall_clock"] and report["late_ticks"] < report["frames"]
    assert report["seconds"]["simulate"] >= 3.98 and report["tracking"]["joint_error_mean_rad"] < 0.15
    assert reenact.verify(tmp_path / "episode_0") == 797


@pytest.mark.real_time
@pytest.mark.slow
def test_tokens_and_fingers_reach_a_served_sonic(wire, tmp_path):
    dataset, weights = write_simple(tmp_path / "data"), write_sonic(tmp_path / "sonic")
    with running(*REENACT, "serve", "--policy", weights, *flags(wire)):
        succeed("replay", dataset, "--controller", "external", "--out", tmp_path, *flags(wire))
    trace = reenact.Trace(tmp_path / "episode_0")
    positions = np.array([answer.action.position for answer in trace.commands()])
    finger = trace.header.layout.joint_names.index("right_hand_index_0_joint")
    lead = positions[:, finger] - [state.joint_pos[finger] for state in trace.states()][:-1]
    assert positions[-1, finger] > 0.5 and lead.max() < 0.3
    assert len(np.unique(positions[:, 0])) > 10


@pytest.mark.real_time
def test_a_killed_controller_ends_the_episode_as_failed_within_a_second(wire, graphs):
    settings = [f"{name}:={value}" for name, value in wire.items()]
    with running(*REENACT, "serve", "--controller", "tracker", *flags(wire)) as server:
        graph = graphs("dataset:=sample:dance", "controller:=external", "render:=none", *settings).wait_for_ticks(100)
        server.kill()
        trace = reenact.Trace(graph.finish().episode)
    positions = np.array([answer.action.position for answer in trace.commands()])
    assert (positions == positions[-1]).all(axis=1).sum() < 200
    assert not report_of(graph.episode)["success"] and reenact.verify(graph.episode) == len(positions) + 1
    assert any(cause in report_of(graph.episode)["failure"] for cause in ("silent", "fell"))


def test_a_taken_port_is_named(wire, tmp_path):
    with socket.create_server(("127.0.0.1", wire["external_port"])), pytest.raises(reenact.InputError, match="port"):
        reenact.replay("sample:box_lift", controller="external", out=tmp_path, **wire)
