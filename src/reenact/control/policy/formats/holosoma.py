"""A policy exported by Holosoma, from the JSON in its ONNX file's metadata."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from reenact.control.policy.formats.values import check_rate, gains, history_length, per_joint, unique
from reenact.control.policy.spec import Block, JointSpec, PolicySpec, TermSpec
from reenact.data import Actuation
from reenact.data.onnx_metadata import HolosomaMetadata
from reenact.robots import Robot

# The terms and scales of Holosoma's usual policies, for older files, which carry only joint names and gains.
_COMMON = {"actions": 1.0, "base_ang_vel": 1.0, "dof_pos": 1.0, "dof_vel": 1.0}
_TRACKING = _COMMON | {"motion_command": 1.0, "motion_ref_ori_b": 1.0}
_WALKING = _COMMON | dict.fromkeys(("command_ang_vel", "command_lin_vel", "cos_phase", "sin_phase"), 1.0)
_WALKING |= {"projected_gravity": 1.0, "base_ang_vel": 0.25, "dof_vel": 0.05}


class _Term(msgspec.Struct):
    scale: float | tuple[float, ...] = 1.0
    clip: tuple[float, float] | None = None


def read_holosoma(path: Path, metadata: Mapping[str, str], inputs: object, robot: Robot) -> PolicySpec:
    """`inputs` is the size of the network's input, which tells an older tracker from an older walking policy."""
    file = HolosomaMetadata(path, metadata)
    names = unique(path, file.joint_names)
    robot.index(names, str(path))
    usual = _TRACKING if inputs == 5 * len(names) + 9 else _WALKING
    terms = file.trained_with("observation.groups.actor_obs.terms", dict[str, _Term])
    terms = terms or {name: _Term(scale) for name, scale in usual.items()}
    length = history_length(
        path, "actor_obs", file.trained_with("observation.groups.actor_obs.history_length", int) or 1
    )
    if file.rate is not None:
        check_rate(path, file.rate)
    return PolicySpec(
        network=path,
        source=str(path),
        joints=_joints(path, file, names, robot, tracks="motion_command" in terms),
        # Holosoma concatenates in alphabetical order, not in the order of its configuration.
        observation=tuple(
            Block.history(TermSpec(name, term.scale, term.clip, clip_after_scale=True), length=length)
            for name, term in sorted(terms.items())
        ),
        history_start="zeros",
        arms_rest_at="targets",
        anchor=file.anchor,
        gait_period=file.trained_with("command.setup_terms.locomotion_gait.params.gait_period", float) or 1.0,
    )


def _joints(path: Path, file: HolosomaMetadata, names: tuple[str, ...], robot: Robot, *, tracks: bool) -> JointSpec:
    def by_name(key: str) -> dict[str, float]:
        values = file.trained_with(f"robot.{key}", list[float])
        return dict(zip(names, per_joint(path, key, values, len(names)).tolist(), strict=True)) if values else {}

    kp, kd = (gains(path, key, file.get(key, object), len(names)) for key in ("kp", "kd"))
    home = dict(zip(robot.joint_names, robot.home, strict=True))
    home |= file.trained_with("robot.init_state.default_joint_angles", dict[str, float]) or {}
    actuation = Actuation(effort_limit=by_name("dof_effort_limit_list"), armature=by_name("dof_armature_list"))
    if (stated := file.get("action_scale", object)) is not None:
        scale = per_joint(path, "action_scale", stated, len(names))
    elif tracks and not file.trained_with("robot", object):
        scale = np.ones(len(names))  # The scale that Holosoma's runner used for older trackers.
    else:
        scale = np.full(len(names), file.trained_with("robot.control.action_scale", float) or 0.25)
        by_effort = file.trained_with("robot.control.action_scales_by_effort_limit_over_p_gain", bool)
        if tracks if by_effort is None else by_effort:
            scale *= [actuation.effort_limit.get(name) or robot.effort_limit(name) for name in names] / kp
    default = np.array([home[name] for name in names])
    return JointSpec(names=names, default=default, kp=kp, kd=kd, action_scale=scale, actuation=actuation)
