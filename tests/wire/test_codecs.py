import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from reenact.data import Command, Episode, Layout, State, Teleport
from reenact.errors import InputError
from reenact.trace.folders import RECORDED
from reenact.wire import displays
from reenact.wire.bundle import CHUNK_VALUES, BundleHeader, join_bundle, split_bundle
from reenact.wire.displays import definition_of
from reenact.wire.exchange import decode_command, decode_state, encode_command, encode_state
from reenact.wire.poses import encode_clock
from reenact.wire.segments import decode_segments, encode_segments
from reenact.wire.text import decode_json, decode_string, encode_json, encode_string
from support.bags import segments

JAZZY = get_typestore(Stores.ROS2_JAZZY)
ARRAYS = "std_msgs/msg/Float64MultiArray"
LAYOUT = Layout(nq=2, nv=2, joint_names=("a", "b"), joint_qpos=(0, 1), joint_qvel=(0, 1))
STATE = State(3, 7, 28, 0.14, np.array([0.1, -0.0]), np.array([5e-324, 1e300]), LAYOUT)


def through_rosbags(data, kind):
    message = JAZZY.deserialize_cdr(data, kind)
    assert bytes(JAZZY.serialize_cdr(message, kind)) == data
    return message


@pytest.mark.parametrize("kind", sorted({topic.type for topic in RECORDED.values()}))
def test_embedded_definitions_are_jazzys(kind):
    for name, fields in get_types_from_msg(definition_of(kind), kind).items():
        assert fields == JAZZY.fielddefs[name]


@given(st.dictionaries(st.text(max_size=12), st.lists(st.floats(), max_size=5), min_size=1, max_size=5))
def test_segments_keep_every_bit_and_match_an_independent_codec(parts):
    data = encode_segments(parts)
    for decoded in (decode_segments(data), segments(through_rosbags(data, ARRAYS))):
        assert {k: v.tobytes() for k, v in decoded.items()} == {k: np.array(v).tobytes() for k, v in parts.items()}


@given(st.text())
def test_text_matches_an_independent_codec(text):
    data = encode_string(text)
    assert through_rosbags(data, "std_msgs/msg/String").data == decode_string(data) == text


@given(st.data())
def test_mangled_bytes_decode_or_are_refused(data):
    message = bytearray(encode_state(STATE))
    for _ in range(data.draw(st.integers(1, 4))):
        message[data.draw(st.integers(0, len(message) - 1))] = data.draw(st.integers(0, 255))
    try:
        state = decode_state(bytes(message[: data.draw(st.integers(0, 2 * len(message)))]), LAYOUT)
    except InputError as error:
        assert str(error).startswith("The ")
    else:
        assert state.qpos.shape == state.qvel.shape == (2,)


def test_commands_and_teleports_survive_the_wire():
    ones = np.ones(2)
    command = Command(position=ones / 3, kp=2 * ones, kd=3 * ones, torque=4 * ones, signals={"token": np.arange(5.0)})
    answer = decode_command(encode_command(STATE, command))
    assert (answer.episode, answer.tick) == (3, 7)
    np.testing.assert_equal(dataclasses.asdict(answer.action), dataclasses.asdict(command))
    teleport = decode_command(encode_command(STATE, Teleport(STATE.qpos, STATE.qvel))).action
    assert teleport.qpos.tobytes() + teleport.qvel.tobytes() == STATE.qpos.tobytes() + STATE.qvel.tobytes()


def test_a_command_without_gains_is_refused_by_name():
    with pytest.raises(InputError, match="'kp'"):
        decode_command(encode_segments({"episode": [0], "tick": [0], "position": [0.0]}))


def test_an_episode_crosses_in_bounded_chunks():
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    episode = Episode(
        index=4,
        source="é.csv",
        time=np.arange(30_000) / 29.97,
        joint_names=("a", "b", "c"),
        joint_pos=rows,
        objects={"box": rows[:, :2].T},
        meta={"scale": 0.1 + 0.2},
        notes=("one",),
    )
    header, chunks = split_bundle(episode)
    chunks = list(chunks)
    assert len(chunks) == header.chunks == 6 and max(map(len, chunks)) < 8 * CHUNK_VALUES + 200
    joined = join_bundle(Episode, decode_json(encode_json(header), BundleHeader), iter(chunks))
    np.testing.assert_equal(dataclasses.asdict(joined), dataclasses.asdict(episode))


def test_display_messages_match_an_independent_codec():
    rgb = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    image = through_rosbags(displays.encode_image(1.5, "eye", rgb), "sensor_msgs/msg/Image")
    assert (image.header.stamp.nanosec, image.step, image.data.tobytes()) == (500_000_000, 9, rgb.tobytes())
    info = through_rosbags(
        displays.encode_camera_info(0, "eye", 640, 360, np.arange(9.0).reshape(3, 3)), "sensor_msgs/msg/CameraInfo"
    )
    assert (list(info.k), list(info.p)) == (list(range(9)), [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0])
    paths = displays.encode_paths("world", {"a": np.eye(3), "bc": np.ones((2, 3))})
    markers = through_rosbags(paths, "visualization_msgs/msg/MarkerArray").markers
    assert [(m.ns, m.type, len(m.points)) for m in markers] == [("a", 4, 3), ("bc", 4, 2)]
    report = through_rosbags(displays.encode_diagnostics("n", "m", {"k": "v"}), "diagnostic_msgs/msg/DiagnosticArray")
    assert report.status[0].values[0].value == "v"
    assert through_rosbags(encode_clock(2.25), "rosgraph_msgs/msg/Clock").clock.sec == 2


def test_a_chunk_that_comes_twice_does_not_stand_in_for_another():
    joint_pos = np.arange(1.0, 7).reshape(3, 2)
    episode = Episode(index=0, source="", time=np.arange(3.0), joint_names=("a", "b"), joint_pos=joint_pos)
    header, (first, second) = split_bundle(episode)
    joined = join_bundle(Episode, header, iter([first, first, second]))
    assert (joined.time.tolist(), joined.joint_pos.tolist()) == ([0, 1, 2], joint_pos.tolist())
    with pytest.raises(InputError, match="do not fit"):
        join_bundle(Episode, header, iter([first, first]))
