import hashlib
import json
import shutil
import struct
import tracemalloc
import xml.etree.ElementTree as ET
from pathlib import Path
from urllib.parse import unquote, urlparse

import mujoco
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import RigidTransform, Rotation

from reenact import InputError, Trace, verify
from reenact.assets import resolve
from reenact.pipeline.analysis.verify import MismatchError
from reenact.trace.recovery import close_cut_off
from support.bags import decode_all, rewrite, segments
from support.commands import reenact, report_of


@pytest.fixture(scope="module")
def messages(dance):
    return decode_all(dance / "trace")


@pytest.fixture
def copy(dance, tmp_path):
    return shutil.copytree(dance, tmp_path / "episode_0")


def test_rosbags_decodes_every_message(messages):
    counts = {topic: len(each) for topic, each in messages.items() if "chunk" not in topic}
    once = dict.fromkeys(
        ["/sim/scene", "/sim/result", "/robot_description", "/reference/header", "/reference/paths"], 1
    )
    assert counts == once | {"/sim/state": 400, "/sim/command": 399, "/tf": 200, "/joint_states": 200}


def test_each_command_names_the_physics_step_at_which_it_took_effect(messages):
    assert [segments(command)["step"][0] for command in messages["/sim/command"]] == list(range(0, 399 * 4, 4))


def test_the_digest_is_sha256_of_the_states(dance, messages):
    states = b"".join(s["qpos"].tobytes() + s["qvel"].tobytes() for s in map(segments, messages["/sim/state"]))
    assert report_of(dance)["trace_digest"] == hashlib.sha256(states).hexdigest()


def test_the_header_names_the_format_engine_and_weights(messages):
    header = json.loads(messages["/sim/scene"][0].data)
    assert (header["format"], header["source"], header["versions"]["mujoco"]) == (2, "sim", mujoco.__version__)
    policy = resolve("asset:holosoma-policies/wbt/ppo_g1_29dof_dancing.onnx")
    assert header["controller"]["weights"] == {policy.name: hashlib.sha256(policy.read_bytes()).hexdigest()}


def test_tf_and_joint_states_agree_with_the_kinematics_of_the_original_model(messages):
    spec = mujoco.MjSpec.from_file(str(resolve("asset:holosoma/robots/g1/g1_29dof.xml")))
    spec.worldbody.add_geom(name="floor", size=[1, 0, 0])
    model = spec.compile()
    data = mujoco.MjData(model)
    for tick in (0, 150, 398):
        data.qpos = segments(messages["/sim/state"][tick])["qpos"]
        mujoco.mj_kinematics(model, data)
        world_from = {"world": RigidTransform.identity()}
        for each in messages["/tf"][tick // 2].transforms:
            assert each.header.stamp.sec * 10**9 + each.header.stamp.nanosec == tick * 20_000_000
            t, q = each.transform.translation, each.transform.rotation
            step = RigidTransform.from_components([t.x, t.y, t.z], Rotation.from_quat([q.x, q.y, q.z, q.w]))
            pose = world_from[each.child_frame_id] = world_from[each.header.frame_id] * step
            body = data.body(each.child_frame_id)
            assert np.allclose(pose.translation, body.xpos, atol=1e-6)
            assert np.allclose(pose.rotation.as_matrix().ravel(), body.xmat, atol=2e-6)
        assert len(world_from) == model.nbody
        joints = messages["/joint_states"][tick // 2]
        assert list(joints.position) == [data.joint(name).qpos[0] for name in joints.name]


def test_the_description_has_a_link_for_each_frame_and_its_meshes_lie_in_the_run(dance, messages):
    urdf = ET.fromstring(messages["/robot_description"][0].data)
    frames = {each.child_frame_id for each in messages["/tf"][0].transforms}
    assert {link.get("name") for link in urdf.iter("link")} == frames | {"world"}
    meshes = {Path(unquote(urlparse(mesh.get("filename")).path)) for mesh in urdf.iter("mesh")}
    assert meshes == set((dance.parent / "assets").iterdir()) and len(meshes) > 30
    assert all(hashlib.sha256(mesh.read_bytes()).hexdigest() == mesh.stem for mesh in meshes)


def test_the_reference_reads_back(dance):
    reference = Trace(dance).reference()
    assert reference.joint_pos.shape == (400, 29)
    assert np.array_equal(reference.joint_pos[0], next(Trace(dance).states()).joint_pos)


def last_bit_flipped(data):
    return data[:-8] + struct.pack("<q", struct.unpack("<q", data[-8:])[0] ^ 1)


@pytest.mark.parametrize("tick", [0, 217, 399])
def test_verify_names_the_tick_whose_last_bit_was_altered(copy, tick):
    rewrite(
        copy / "trace", lambda topic, n, data: last_bit_flipped(data) if (topic, n) == ("/sim/state", tick) else data
    )
    result = reenact("verify", copy)
    assert result.returncode == 1 and f"tick {tick}: qvel[34]" in result.stderr


@pytest.mark.parametrize(("topic", "number"), [("/sim/state", 90), ("/sim/command", 90), ("/sim/state", 399)])
def test_verify_notices_a_missing_message(copy, topic, number):
    rewrite(copy / "trace", lambda *message: None if message[:2] == (topic, number) else message[2])
    with pytest.raises(MismatchError) as caught:
        verify(copy)
    assert caught.value.tick == number


def test_a_newer_format_asks_for_an_upgrade(copy):
    rewrite(copy / "trace", lambda _, __, data: data.replace(b'{"format":2,', b'{"format":9,'))
    with pytest.raises(InputError, match="format 9.*Upgrade"):
        Trace(copy)


def test_a_bag_from_elsewhere_is_refused_with_its_topics(samples):
    with pytest.raises(InputError, match="/rosout, /topic"):
        Trace(samples / "rosbag2/talker_mcap")


@given(share=st.floats(0, 1, exclude_max=True))
def test_a_file_cut_anywhere_is_mended_to_a_prefix_or_removed(dance, tmp_path_factory, share):
    whole = (dance / "trace/trace_0.mcap").read_bytes()
    folder = tmp_path_factory.mktemp("cut") / "episode_0"
    (folder / "trace").mkdir(parents=True)
    (folder / "trace/trace_0.mcap").write_bytes(whole[: int(share * len(whole))])
    if not close_cut_off(folder, "cut"):
        assert not folder.exists() and share < 0.5
        return
    states = [segments(message)["qpos"] for message in decode_all(folder / "trace")["/sim/state"]]
    assert len(states) == report_of(folder)["frames"] > 0
    assert all(np.array_equal(ours, state.qpos) for ours, state in zip(states, Trace(dance).states(), strict=False))


@given(share=st.floats(0, 1, exclude_max=True), bits=st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_harmless(dance, tmp_path_factory, share, bits):
    data = bytearray((dance / "trace/trace_0.mcap").read_bytes())
    data[int(share * len(data))] ^= bits
    path = tmp_path_factory.mktemp("damaged") / "trace.mcap"
    path.write_bytes(data)
    try:
        digest = Trace(path).contents.digest
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert digest == report_of(dance)["trace_digest"]


@pytest.mark.parametrize("stated", [1000, 1 << 40])
def test_a_chunk_that_expands_without_bound_is_refused(tmp_path, stated):
    compressor = zstandard.ZstdCompressor().compressobj()
    packed = b"".join(compressor.compress(bytes(1 << 24)) for _ in range(64)) + compressor.flush()
    chunk = struct.pack("<3QII4sQ", 0, 0, stated, 0, 4, b"zstd", len(packed)) + packed
    magic = b"\x89MCAP0\r\n"
    (tmp_path / "trace.mcap").write_bytes(magic + struct.pack("<BQ", 6, len(chunk)) + chunk + magic)
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        Trace(tmp_path / "trace.mcap")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 24
