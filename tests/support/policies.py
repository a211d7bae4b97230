"""Small policies, written as other labs' exporters write theirs. They balance nothing."""

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper, numpy_helper

# For each place in Isaac Lab's order of the G1's joints, the joint's place in MuJoCo's and in Unitree's SDK.
ISAAC = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28]
WITH_STATE_ESTIMATION = (
    "command,motion_anchor_pos_b,motion_anchor_ori_b,base_lin_vel,base_ang_vel,joint_pos,joint_vel,actions"
)


def matrix(inputs, outputs=29):
    return np.random.default_rng(inputs).normal(0, 0.01, (inputs, outputs)).astype(np.float32)


def write_network(path, inputs, outputs=29, metadata=None, more_inputs=(), external=False):
    """actions = obs @ matrix(inputs, outputs)."""

    def row(name, size):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])

    graph = helper.make_graph(
        [helper.make_node("MatMul", ["obs", "weights"], ["actions"])],
        "policy",
        [row("obs", inputs), *(row(name, 1) for name in more_inputs)],
        [row("actions", outputs)],
        [numpy_helper.from_array(matrix(inputs, outputs), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, save_as_external_data=external, location=f"{path.name}.data")
    return path


def write_recurrent(path, inputs, states=(("h_in", "h_out"), ("c_in", "c_out"))):
    """The nth state, of two layers, becomes state / (n + 2) + obs @ matrix(inputs). The action is the sum of all."""

    def value(name, *shape):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    nodes, constants = [helper.make_node("MatMul", ["obs", "weights"], ["news"])], {"weights": matrix(inputs)}
    for number, (given, result) in enumerate(states):
        constants[f"decay{number}"] = np.float32(1 / (number + 2))
        nodes.append(helper.make_node("Mul", [given, f"decay{number}"], [f"kept{number}"]))
        nodes.append(helper.make_node("Add", [f"kept{number}", "news"], [result]))
    nodes.append(helper.make_node("Sum", [result for _, result in states], ["layers"]))
    nodes.append(helper.make_node("ReduceMean", ["layers"], ["actions"], axes=[0], keepdims=0))
    graph = helper.make_graph(
        nodes,
        "policy",
        [value("obs", 1, inputs), *(value(given, 2, 1, 29) for given, _ in states)],
        [value("actions", 1, 29), *(value(result, 2, 1, 29) for _, result in reversed(states))],
        [numpy_helper.from_array(np.asarray(each), name) for name, each in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def write_wbc(folder, robot, history=1, action_mode="reference_residual", **changes):
    """As wbc-mjlab exports a tracker, with the joints in Isaac Lab's order so that a mix-up shows."""
    sizes = {"ref_base_height": 1, "ref_base_lin_vel_b": 3, "ref_base_ang_vel_b": 3, "ref_gravity_b": 3}
    sizes |= {"ref_joint_pos": 29, "base_ang_vel": 3, "projected_gravity": 3, "joint_pos": 29, "joint_vel": 29}
    sizes |= {"actions": 29}
    content = {
        "schema_version": "wbc_tracking_params_v1",
        "policy_step_dt": 0.02,
        "joint_names": [robot.joint_names[joint] for joint in ISAAC],
        "default_joint_pos": robot.home[ISAAC].tolist(),
        "stiffness": list(range(50, 79)),
        "damping": [2.0] * 29,
        "action": {"action_mode": action_mode, "scale": [0.5] * 29, "command_name": "motion"},
        "actor_observations": {name: {"dim": n, "scale": [1.0] * n, "params": {}} for name, n in sizes.items()},
        "tracking": {
            "anchor_body_name": "torso_link",
            "actor_observation_names": list(sizes),
            "actor_history_length": history,
        },
    } | changes
    write_network(folder / "params/policy.onnx", 132 * history, metadata={"wbc_command_dim": "39"})
    (folder / "params/config.yaml").write_text(yaml.safe_dump(content, sort_keys=True))
    return folder


def write_export(path, robot, order=range(29), inputs=154, **changes):
    """As BeyondMimic and mjlab export a tracker. Each joint's gains tell its place in the policy."""

    def listed(values):
        return ",".join(f"{value:.3f}" for value in values)

    metadata = {
        "joint_names": ",".join(robot.joint_names[joint] for joint in order),
        "joint_stiffness": listed(50 + np.arange(29)),
        "joint_damping": listed(1 + np.arange(29) / 10),
        "default_joint_pos": listed(robot.home[list(order)]),
        "command_names": "motion",
        "observation_names": "command,motion_anchor_ori_b,base_ang_vel,joint_pos,joint_vel,actions",
        "action_scale": listed(0.25 + np.arange(29) / 100),
        "anchor_body_name": "torso_link",
    } | changes
    metadata = {key: value for key, value in metadata.items() if value is not None}
    return write_network(path, inputs, metadata=metadata, more_inputs=["time_step"])


def term(scale=None, history_length=1, clip=None, **params):
    return {"params": params, "clip": clip, "scale": scale, "history_length": history_length}


def write_deploy(folder, observations, inputs, motors=ISAAC, external=False, action=None, **changes):
    """As unitree_rl_lab exports a policy. The stiffness of the SDK's motor n is 100 + n."""
    count, action = len(motors), action or {}
    default = (np.arange(count) / 100).tolist()
    actions = len(action.get("joint_ids") or motors)
    content = {
        "joint_ids_map": list(motors),
        "step_dt": 0.02,
        "stiffness": [100.0 + motor for motor in sorted(motors)],
        "damping": [2.0] * count,
        "default_joint_pos": default,
        "commands": {},
        "actions": {
            "JointPositionAction": {"clip": None, "scale": [0.25] * actions, "offset": default[:actions]} | action
        },
        "observations": observations,
    } | changes
    (folder / "params").mkdir(parents=True)
    (folder / "params/deploy.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    write_network(folder / "exported/policy.onnx", inputs, actions, external=external)
    return folder
