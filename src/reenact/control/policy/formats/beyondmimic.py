"""A policy exported by BeyondMimic or mjlab, from the comma-separated lists in its ONNX file's metadata."""

import math
from collections.abc import Mapping
from pathlib import Path

from reenact.control.policy.formats.values import MJLAB_STANDS_BELOW, OWN_SPEC, gains, history_length, per_joint, unique
from reenact.control.policy.spec import Block, JointSpec, PolicySpec, TermSpec
from reenact.data.onnx_metadata import BeyondMimicMetadata
from reenact.errors import UnknownNameError
from reenact.robots import Robot

# Their name of a term, and ours. `command` and `base_lin_vel` depend on the rest of the file.
_TERMS = {
    "motion_anchor_pos_b": "motion_ref_pos_b",
    "motion_anchor_ori_b": "motion_ref_ori_b",
    "motion_ref_pos_b": "motion_ref_pos_b",
    "motion_ref_ori_b": "motion_ref_ori_b",
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "velocity_commands": "command_velocity",
    "joint_pos": "dof_pos",
    "joint_vel": "dof_vel",
    "actions": "actions",
    "phase": "gait_phase",
}
# In seconds, as in unitree_rl_mjlab, which defines the term `phase`. The metadata does not state it.
_GAIT_PERIOD = 0.6


def read_beyondmimic(path: Path, metadata: Mapping[str, str], robot: Robot) -> PolicySpec:
    file = BeyondMimicMetadata(path, metadata)
    names = unique(path, file.words("joint_names"))
    places = robot.index(names, str(path)).tolist()
    # mjlab lists the joints limb by limb, as the model does. Isaac Lab lists them by depth.
    is_mjlab = places == sorted(places)
    tracks = "anchor_body_name" in metadata or "motion" in metadata.get("command_names", "").split(",")
    known = _TERMS | {
        "command": "motion_command" if tracks else "command_velocity",
        "base_lin_vel": "imu_lin_vel" if is_mjlab else "base_com_lin_vel",
    }
    blocks = []
    for name, scale, clip, (length, *_) in zip(
        file.words("observation_names"),
        file.per_term((1.0,), "observation_terms_scale"),
        file.per_term((-math.inf, math.inf), "observation_terms_clip"),
        file.per_term((1,), "observation_history_lengths", "observation_terms_history_length"),
        strict=True,
    ):
        if name not in known:
            raise UnknownNameError("observation term", name, known, where=str(path), remedy=OWN_SPEC)
        bounds = (min(clip), max(clip)) if any(map(math.isfinite, clip)) else None
        term = TermSpec(known[name], scale if len(scale) > 1 else scale[0], bounds)
        blocks.append(Block.history(term, length=history_length(path, name, length)))
    joints = JointSpec(
        names=names,
        default=per_joint(path, "default_joint_pos", file.numbers("default_joint_pos"), len(names)),
        kp=gains(path, "joint_stiffness", file.numbers("joint_stiffness"), len(names)),
        kd=gains(path, "joint_damping", file.numbers("joint_damping"), len(names)),
        action_scale=per_joint(path, "action_scale", file.numbers("action_scale"), len(names)),
    )
    notes = [f"Policy: {path.name}, an export of {'mjlab' if is_mjlab else 'BeyondMimic'}, on the model's motors."]
    if "phase" in file.words("observation_names"):
        notes.append(
            f"It states no gait period; taken as {_GAIT_PERIOD} s, as is usual (a spec YAML can give another)."
        )
    return PolicySpec(
        network=path,
        source=str(path),
        joints=joints,
        observation=tuple(blocks),
        anchor=metadata.get("anchor_body_name") or metadata.get("reference_body") or "torso_link",
        gait_period=_GAIT_PERIOD,
        stand_below=MJLAB_STANDS_BELOW,
        notes=tuple(notes),
    )
