"""ONNX models with SONIC's signatures and both of its batch-1 faults. They balance nothing."""

import re

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper, numpy_helper

HISTORY = ["base_angular_velocity", "body_joint_positions", "body_joint_velocities", "last_actions", "gravity_dir"]
INPUTS = {"v1_1": 1751, "release": 1762, "low_latency": 1247}
# The hidden layers of one encoder and of the decoder, in NVIDIA's training configuration sonic_v1_1.yaml.
V1_1_HIDDEN = (2048, 1024, 512, 512), (4096, 4096, 2048, 2048, 1024, 1024, 512, 512)


# Each encoder's terms and where they start, in the order of NVIDIA's gear_sonic_deploy/policy/release/
# observation_config_{sonic_v1_1,sonic_release,low_latency}.yaml, with the sizes of its observation_config.md.
STARTS = {
    "v1_1": {
        "encoder_mode_4": 0,
        "motion_joint_positions_10frame_step5": 4,
        "motion_joint_velocities_10frame_step5": 294,
        "motion_anchor_orientation_heading_10frame_step5": 584,
        "motion_anchor_orientation_heading": 644,
        "motion_joint_positions_lowerbody_10frame_step5": 650,
        "motion_joint_velocities_lowerbody_10frame_step5": 770,
        "vr_3point_local_target": 890,
        "vr_3point_local_orn_target": 899,
        "smpl_joints_10frame_step1": 911,
        "smpl_anchor_orientation_heading_10frame_step1": 1631,
        "motion_joint_positions_wrists_10frame_step1": 1691,
    },
    "release": {
        "encoder_mode_4": 0,
        "motion_joint_positions_10frame_step5": 4,
        "motion_joint_velocities_10frame_step5": 294,
        "motion_root_z_position_10frame_step5": 584,
        "motion_root_z_position": 594,
        "motion_anchor_orientation": 595,
        "motion_anchor_orientation_10frame_step5": 601,
        "motion_joint_positions_lowerbody_10frame_step5": 661,
        "motion_joint_velocities_lowerbody_10frame_step5": 781,
        "vr_3point_local_target": 901,
        "vr_3point_local_orn_target": 910,
        "smpl_joints_10frame_step1": 922,
        "smpl_anchor_orientation_10frame_step1": 1642,
        "motion_joint_positions_wrists_10frame_step1": 1702,
    },
    "low_latency": {
        "encoder_mode_4": 0,
        "motion_joint_positions_10frame_step1": 4,
        "motion_joint_velocities_10frame_step1": 294,
        "motion_anchor_orientation_10frame_step1": 584,
        "motion_anchor_orientation": 644,
        "motion_joint_positions_lowerbody_10frame_step1": 650,
        "motion_joint_velocities_lowerbody_10frame_step1": 770,
        "vr_3point_local_target": 890,
        "vr_3point_local_orn_target": 899,
        "smpl_joints_4frame_step1": 911,
        "smpl_anchor_orientation_4frame_step1": 1199,
        "motion_joint_positions_wrists_4frame_step1": 1223,
    },
}
# The terms that each mode requires there, beside the mode itself.
_REQUIRED = {
    "g1": r"motion_(joint_(positions|velocities)|anchor_orientation(_heading)?)_10frame.*",
    "teleop": r".*lowerbody.*|vr_.*|motion_anchor_orientation(_heading)?",
    "smpl": r"smpl_.*|.*wrists.*",
}


def observation_config(version):
    def listed(names):
        return [{"name": name, "enabled": True} for name in names]

    terms = list(STARTS[version])
    return {
        "observations": listed(["token_state", *(f"his_{name}_10frame_step1" for name in HISTORY)]),
        "encoder": {
            "dimension": 64,
            "use_fp16": False,
            "encoder_observations": listed(terms),
            "encoder_modes": [
                {
                    "name": name,
                    "mode_id": number,
                    "required_observations": [terms[0], *(term for term in terms if re.fullmatch(pattern, term))],
                }
                for number, (name, pattern) in enumerate(_REQUIRED.items())
            ],
        },
    }


def _save(path, nodes, constants, width, output, size):
    def row(name, count):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, count])]

    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, path.stem, row("obs_dict", width), row(output, size), initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def _hidden(rng, source, width, sizes):
    """Layers with SiLU. Gives their nodes and weights, and the name and width of what comes out."""
    nodes, constants, node = [], {}, helper.make_node
    for k, size in enumerate(sizes):
        constants[f"w{k}"] = rng.standard_normal((width, size), np.float32) * np.float32(1.7 / width**0.5)
        nodes += [
            node("MatMul", [source, f"w{k}"], [f"sum{k}"]),
            node("Sigmoid", [f"sum{k}"], [f"gate{k}"]),
            node("Mul", [f"sum{k}", f"gate{k}"], [f"layer{k}"]),
        ]
        source, width = f"layer{k}", size
    return nodes, constants, source, width


def write_sonic(folder, version="v1_1", gain=1.0, hidden=((), ())):
    """`hidden` has the widths of the encoder's and of the decoder's hidden layers."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "observation_config.yaml").write_text(yaml.safe_dump(observation_config(version), sort_keys=False))
    rng, node, width = np.random.default_rng(0), helper.make_node, INPUTS[version]
    layers, constants, last, size = _hidden(rng, "obs_dict", width, hidden[0])
    encoder = [
        *layers,
        node("MatMul", [last, "weights"], ["all"]),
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
    constants |= {
        "weights": rng.normal(0, 0.03, (size, 192)).astype(np.float32),
        "first": [0],
        "row_zero": [[0]],
        "zeros": np.zeros((1, 3), np.float32),
        "one": np.ones(1, np.float32),
        "as_row": [1, 1, 3],
        "flat": [1, -1],
    }
    _save(folder / "model_encoder.onnx", encoder, constants, width, "encoded_tokens", 64)
    layers, constants, last, size = _hidden(rng, "rows", 994, hidden[1])
    decoder = [
        node("Reshape", ["obs_dict", "sequence"], ["rows"]),
        *layers,
        node("MatMul", [last, "weights"], ["actions"]),
        node("Reshape", ["actions", "flat"], ["action"]),
    ]
    constants["weights"] = rng.normal(0, 0.002 * gain, (size, 29)).astype(np.float32)
    constants |= {"sequence": [1, 1, 994], "flat": [1, 29]}
    _save(folder / "model_decoder.onnx", decoder, constants, 994, "action", 29)
    return folder
