"""A policy of unitree_rl_lab or unitree_rl_mjlab, from the deploy.yaml that their robot program reads."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from reenact.config import convert_config, read_yaml
from reenact.control.policy.formats.values import (
    MJLAB_STANDS_BELOW,
    OWN_SPEC,
    check_rate,
    gains,
    history_length,
    per_joint,
)
from reenact.control.policy.spec import Block, JointSpec, PolicySpec, TermSpec
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.robots import Robot
from reenact.robots.g1 import MUJOCO_ORDER, UNITREE_23, WAIST

DEPLOY = "deploy.yaml"
# Their name of a term, and ours.
_TERMS = {
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "joint_pos": "dof_pos_absolute",
    "joint_pos_rel": "dof_pos",
    "joint_vel_rel": "dof_vel",
    "last_action": "actions",
    "velocity_commands": "command_velocity",
    "keyboard_velocity_commands": "command_velocity",
    "gait_phase": "gait_phase",
    "motion_command": "motion_command",
    "motion_joint_pos": "motion_joint_pos",
    "motion_joint_vel": "motion_joint_vel",
    "motion_anchor_pos_b": "motion_ref_pos_b",
    "motion_anchor_ori_b": "motion_ref_ori_b",
    "base_lin_vel": "base_com_lin_vel",
}
_ACTION = "JointPositionAction"
# kp and kd for the waist joints that are fixed on a 23-joint G1. Unitree uses these gains to stand a G1 up.
_LOCKED_WAIST = (200.0, 5.0)

type Range = tuple[float, float]


class _Joints(msgspec.Struct):
    joint_ids: list[int] | None = None


class _Parameters(msgspec.Struct):
    period: Annotated[float, msgspec.Meta(gt=0, le=100)] | None = None
    asset_cfg: _Joints = msgspec.field(default_factory=_Joints)


class _Term(msgspec.Struct):
    params: _Parameters | None = None
    scale: float | tuple[float, ...] | None = None
    clip: Range | None = None
    history_length: int = 1


class _Action(_Joints):
    scale: float | list[float] | None = None
    offset: float | list[float] | None = None
    clip: list[Range] | None = None


class _Ranges(msgspec.Struct):
    lin_vel_x: Range
    lin_vel_y: Range
    ang_vel_z: Range


class _Command(msgspec.Struct):
    ranges: _Ranges | None = None


class _Deploy(msgspec.Struct):
    joint_ids_map: list[int]
    step_dt: Annotated[float, msgspec.Meta(gt=0)]
    stiffness: list[float]
    damping: list[float]
    default_joint_pos: list[float]
    actions: dict[str, _Action]
    observations: Annotated[dict[str, Any], msgspec.Meta(min_length=1)]
    commands: dict[str, _Command] | None = None


def read_deploy(path: Path, robot: Robot, network: Path) -> PolicySpec:
    file = convert_config(read_yaml(path), _Deploy, str(path))
    check_rate(path, 1 / file.step_dt)
    names = _joint_names(path, file.joint_ids_map, robot)
    terms = _observation_group(path, file.observations)
    scale_first, by_frame = (
        convert_config(terms.pop(key, None) or False, bool, f"{path}, {key}")
        for key in ("scale_first", "use_gym_history")
    )
    # mjlab lists the joints limb by limb, as the SDK does. Isaac Lab lists them by depth.
    is_mjlab = file.joint_ids_map == sorted(file.joint_ids_map)
    known = _TERMS | ({"base_lin_vel": "imu_lin_vel"} if is_mjlab else {})

    blocks, period = [], 1.0
    for name, content in terms.items():
        if name not in known:
            raise UnknownNameError("observation term", name, known, where=str(path), remedy=OWN_SPEC)
        term = convert_config(content, _Term, f"{path}, term {name}")
        parameters = term.params or _Parameters()
        if name == "gait_phase":
            if not parameters.period:
                raise InputError(f"{path}: the term gait_phase has no `period` among its `params`. Add it.")
            period = parameters.period
        joints = _chosen(path, names, parameters.asset_cfg.joint_ids)
        spec = TermSpec(known[name], 1.0 if term.scale is None else term.scale, term.clip, scale_first, joints)
        blocks.append(Block.history(spec, length=history_length(path, name, term.history_length)))
    if by_frame and blocks:
        blocks = [Block(tuple(block.terms[0] for block in blocks), blocks[0].ticks_ago)]

    notes = [f"Policy: {network.name}, as {path} describes it, on the model's motors."]
    if len(names) < len(MUJOCO_ORDER):
        notes.append("The policy is for Unitree's 23-joint G1. Servos hold the six other joints on the reference.")
    if (limits := _command_limits(file)) is not None:
        spans = ", ".join(f"{low:g} to {high:g}" for low, high in limits.T)
        notes.append(f"Its forward, left and yaw commands are held to what it was trained on: {spans}.")
    return PolicySpec(
        network=network,
        source=str(path),
        joints=_joints(path, file, names),
        observation=tuple(blocks),
        gait_period=period,
        stand_below=MJLAB_STANDS_BELOW * is_mjlab,
        command_limits=limits,
        digests={path.name: sha256_of(path)},
        notes=tuple(notes),
    )


def _joint_names(path: Path, motors: list[int], robot: Robot) -> tuple[str, ...]:
    """Return the joint names in the policy's order. A 23-joint G1's motor numbers may or may not have gaps."""
    gapped = [MUJOCO_ORDER.index(name) for name in UNITREE_23]
    for order, numbers in ((MUJOCO_ORDER, range(29)), (MUJOCO_ORDER, gapped), (UNITREE_23, range(23))):
        if sorted(motors) == list(numbers) and set(MUJOCO_ORDER) <= set(robot.joint_names):
            return tuple(order[motor] for motor in motors)
    raise InputError(
        f"{path} numbers {len(motors)} motors and names none. reenact knows those numbers for the G1 with 29 or 23 "
        f"joints, which these on {robot.name} are not. Name the joints in a spec YAML (docs/guides/policies.md)."
    )


def _observation_group(path: Path, observations: dict[str, Any]) -> dict[str, Any]:
    """Return the terms, which are directly under `observations` or under the name of the network's input."""
    sections = (each for each in observations.values() if isinstance(each, dict))
    groups = [each for each in sections if any(isinstance(term, dict) and "params" in term for term in each.values())]
    if len(groups) > 1:
        raise InputError(f"{path} has several observation groups. Export the policy with a single observation.")
    return dict(groups[0] if groups else observations)


def _chosen(path: Path, names: tuple[str, ...], places: list[int] | None) -> tuple[str, ...]:
    if places and not set(places) <= set(range(len(names))):
        raise InputError(f"{path}: the joint_ids {places} are not all among its {len(names)} joints.")
    return tuple(names[place] for place in places) if places else names


def _joints(path: Path, file: _Deploy, names: tuple[str, ...]) -> JointSpec:
    for name in file.actions.keys() - {_ACTION} or ([] if file.actions else [""]):
        raise UnknownNameError("action term", name, [_ACTION], where=str(path))
    action, locked = file.actions[_ACTION], tuple(name for name in WAIST if name not in names)
    driven = _chosen(path, names, action.joint_ids)
    if action.clip and len(action.clip) != len(driven):
        raise InputError(f"{path}: the action's clip has {len(action.clip)} ranges for {len(driven)} joints.")

    def in_policy_order(key: str, values: list[float], of_locked: float) -> Array:
        """Reorder gains into the policy's order. Unlike the file's other lists, they are in the SDK's order."""
        motors = file.joint_ids_map
        places = np.argsort(np.argsort(motors)) if len(values) == len(motors) else np.array(motors)
        if places.max() >= len(values):
            raise InputError(f"{path}: its {key} has {len(values)} values for {len(motors)} joints.")
        return np.r_[gains(path, key, np.take(values, places), len(names)), [of_locked] * len(locked)]

    return JointSpec(
        names=names + locked,
        default=np.r_[per_joint(path, "default_joint_pos", file.default_joint_pos, len(names)), [0.0] * len(locked)],
        kp=in_policy_order("stiffness", file.stiffness, _LOCKED_WAIST[0]),
        kd=in_policy_order("damping", file.damping, _LOCKED_WAIST[1]),
        action_scale=per_joint(path, "action scale", 1.0 if action.scale is None else action.scale, len(driven)),
        action_offset=per_joint(path, "action offset", action.offset or 0.0, len(driven)),
        action_joints=driven,
        target_limits=np.array(action.clip).T if action.clip else None,
    )


def _command_limits(file: _Deploy) -> Array | None:
    ranges = (file.commands or {}).get("base_velocity", _Command()).ranges
    return None if ranges is None else np.array([ranges.lin_vel_x, ranges.lin_vel_y, ranges.ang_vel_z]).T
