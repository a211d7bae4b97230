import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper

from reenact.assets import resolve
from reenact.datasets.locate import SAMPLES
from reenact.errors import InputError
from support.datasets import G1_JOINTS, load, sway


def test_the_dance_is_the_table_stored_in_the_graph():
    nodes = onnx.load(resolve(SAMPLES["sample:dance"])).graph.node
    constants = {node.output[0]: node.attribute[0].t for node in nodes if node.op_type == "Constant"}
    stored = {n.output[0]: numpy_helper.to_array(constants[n.input[0]]) for n in nodes if n.op_type == "Gather"}
    episode = load("sample:dance")
    assert (episode.frames, episode.root_body, episode.joint_names) == (6574, "torso_link", G1_JOINTS)
    assert_array_equal(episode.joint_pos, stored["joint_pos"])
    assert_array_equal(episode.joint_vel, stored["joint_vel"])
    assert_array_equal(episode.root_pose[:, :3], stored["ref_pos_xyz"])
    assert_allclose(episode.root_pose[:, [4, 5, 6, 3]], stored["ref_quat_xyzw"], atol=1e-6)


def write_beyondmimic(path, qpos):
    links = np.stack([qpos[:, :7], qpos[:, :7] + 1], axis=1)
    tables = {"joint_pos": qpos[:, 7:], "joint_vel": -qpos[:, 7:], "body_pos_w": links[..., :3]}
    tables["body_quat_w"] = links[..., 3:]
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["time_step"], ["step"], to=TensorProto.INT64),
            helper.make_node("Min", ["step", "last"], ["row"]),
            *(helper.make_node("Gather", [f"all_{name}", "row"], [name]) for name in tables),
        ],
        "tracker",
        [helper.make_tensor_value_info("time_step", TensorProto.FLOAT, [1, 1])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in tables],
        [
            numpy_helper.from_array(np.array(len(qpos) - 1), "last"),
            *(numpy_helper.from_array(table.astype(np.float32), f"all_{name}") for name, table in tables.items()),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {"joint_names": ",".join(G1_JOINTS), "body_names": "pelvis,torso_link"})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("frames", [2, 3, 100, 1001])
def test_a_beyondmimic_clip_that_ends_as_it_began_is_read_whole(tmp_path, frames):
    qpos = sway(frames).qpos()
    if frames > 2:
        qpos[: frames // 2] = qpos[-1]
    episode = load(write_beyondmimic(tmp_path / "a.onnx", qpos))
    assert episode.root_body == "pelvis"
    assert_allclose(np.hstack([episode.root_pose, episode.joint_pos]), qpos, atol=1e-6)


def test_a_final_hold_is_part_of_the_clip(tmp_path):
    qpos = sway(100).qpos()
    qpos[60:] = qpos[60]
    assert load(write_beyondmimic(tmp_path / "a.onnx", qpos)).frames == 100


def test_a_policy_without_a_clip_is_refused():
    with pytest.raises(InputError, match="holds no motion"):
        load(resolve("asset:holosoma-policies/loco/g1_29dof/ppo_g1_29dof.onnx"))


def test_a_cut_off_file_is_refused(tmp_path):
    (tmp_path / "a.onnx").write_bytes(resolve(SAMPLES["sample:dance"]).read_bytes()[:100_000])
    with pytest.raises(InputError, match="a.onnx is cut off"):
        load(tmp_path / "a.onnx")
