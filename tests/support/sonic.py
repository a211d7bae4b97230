"""Small ONNX models with SONIC's signatures and both of its batch-1 faults. They balance nothing."""

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper, numpy_helper

HISTORY = ["base_angular_velocity", "body_joint_positions", "body_joint_velocities", "last_actions", "gravity_dir"]
INPUTS = {"v1_1": 1751, "release": 1762, "low_latency": 1247}


def observation_config(version):
    ahead = "_10frame_step1" if version == "low_latency" else "_10frame_step5"
    near = "_4frame_step1" if version == "low_latency" else "_10frame_step1"
    anchor = "anchor_orientation_heading" if version == "v1_1" else "anchor_orientation"
    g1 = [f"motion_joint_positions{ahead}", f"motion_joint_velocities{ahead}", f"motion_{anchor}{ahead}"]
    legs = [f"motion_joint_{kind}_lowerbody{ahead}" for kind in ("positions", "velocities")]
    teleop = [f"motion_{anchor}", *legs, "vr_3point_local_target", "vr_3point_local_orn_target"]
    smpl = [f"smpl_joints{near}", f"smpl_{anchor}{near}", f"motion_joint_positions_wrists{near}"]
    unused = [f"motion_root_z_position{ahead}", "motion_root_z_position"] if version == "release" else []
    modes = {"g1": g1, "teleop": teleop, "smpl": smpl}

    def listed(names):
        return [{"name": name, "enabled": True} for name in names]

    return {
        "observations": listed(["token_state", *(f"his_{name}_10frame_step1" for name in HISTORY)]),
        "encoder": {
            "dimension": 64,
            "use_fp16": False,
            "encoder_observations": listed(["encoder_mode_4", *g1, *unused, *teleop, *smpl]),
            "encoder_modes": [
                {"name": name, "mode_id": number, "required_observations": ["encoder_mode_4", *terms]}
                for number, (name, terms) in enumerate(modes.items())
            ],
        },
    }


def _save(path, nodes, constants, width, output, size):
    def row(name, count):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, count])]

    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, path.stem, row("obs_dict", width), row(output, size), initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def write_sonic(folder, version="v1_1", gain=1.0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "observation_config.yaml").write_text(yaml.safe_dump(observation_config(version), sort_keys=False))
    rng, node, width = np.random.default_rng(0), helper.make_node, INPUTS[version]
    encoder = [
        node("MatMul", ["obs_dict", "weights"], ["all"]),
        node("Constant", [], ["by_mode"], value=numpy_helper.from_array(np.array([1, 3, 64]))),
        node("Reshape", ["all", "by_mode"], ["tokens"]),
        node("Gather", ["obs_dict", "first"], ["mode_float"], axis=1),
        node("Cast", ["mode_float"], ["mode"], to=TensorProto.INT64),
        node("Concat", ["row_zero", "mode"], ["pairs"], axis=-1),
        node("ScatterND", ["zeros", "pairs", "one"], ["onehot"]),
        node("Reshape", ["onehot", "as_row"], ["picker"]),
        node("MatMul", ["picker", "tokens"], ["picked"]),
        node("Reshape", ["picked", "flat"], ["raw"]),
        node("Tanh", ["raw"], ["encoded_tokens"]),
    ]
    constants = {
        "weights": rng.normal(0, 0.03, (width, 192)).astype(np.float32),
        "first": [0],
        "row_zero": [[0]],
        "zeros": np.zeros((1, 3), np.float32),
        "one": np.ones(1, np.float32),
        "as_row": [1, 1, 3],
        "flat": [1, -1],
    }
    _save(folder / "model_encoder.onnx", encoder, constants, width, "encoded_tokens", 64)
    decoder = [
        node("Reshape", ["obs_dict", "sequence"], ["rows"]),
        node("MatMul", ["rows", "weights"], ["actions"]),
        node("Reshape", ["actions", "flat"], ["action"]),
    ]
    weights = rng.normal(0, 0.002 * gain, (994, 29)).astype(np.float32)
    _save(
        folder / "model_decoder.onnx",
        decoder,
        {"weights": weights, "sequence": [1, 1, 994], "flat": [1, 29]},
        994,
        "action",
        29,
    )
    return folder
