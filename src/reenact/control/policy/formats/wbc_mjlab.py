"""A tracker of wbc-mjlab, from the config.yaml that it exports beside the network."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from reenact.config import Config, read_config
from reenact.control.policy.formats.values import OWN_SPEC, check_rate, gains, history_length, per_joint, unique
from reenact.control.policy.spec import Block, JointSpec, PolicySpec, TermSpec
from reenact.errors import UnknownNameError
from reenact.files import sha256_of

WBC_CONFIG, WBC_KEY = "config.yaml", "actor_observations"
# Their name of a term, and ours. What they call the reference's base is its anchor link.
_TERMS = {
    "ref_base_height": "motion_anchor_height",
    "ref_base_lin_vel_b": "motion_anchor_lin_vel",
    "ref_base_ang_vel_b": "motion_anchor_ang_vel",
    "ref_gravity_b": "motion_anchor_gravity",
    "ref_joint_pos": "motion_joint_pos",
    "ref_joint_vel": "motion_joint_vel",
    "motion_anchor_pos_b": "motion_ref_pos_b",
    "motion_anchor_ori_b": "motion_ref_ori_b",
    "base_lin_vel": "imu_lin_vel",
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "joint_pos": "dof_pos",
    "joint_vel": "dof_vel",
    "actions": "actions",
}


class _Term(Config, frozen=True):
    scale: tuple[float, ...]
    dim: int | None = None
    params: dict[str, str] | None = None


class _Action(Config, frozen=True):
    action_mode: Literal["reference_residual", "default_relative"]
    scale: float | list[float]
    command_name: str = "motion"


class _Tracking(msgspec.Struct):
    anchor_body_name: str
    actor_history_length: int = 1
    actor_observation_names: list[str] | None = None


class _File(msgspec.Struct):
    schema_version: Literal["wbc_tracking_params_v1"]
    policy_step_dt: Annotated[float, msgspec.Meta(gt=0)]
    joint_names: Annotated[list[str], msgspec.Meta(min_length=1)]
    default_joint_pos: list[float]
    stiffness: list[float]
    damping: list[float]
    action: _Action
    actor_observations: Annotated[dict[str, _Term], msgspec.Meta(min_length=1)]
    tracking: _Tracking

    def __post_init__(self) -> None:
        if sorted(self.order) != sorted(self.actor_observations):
            raise ValueError("`actor_observation_names` and `actor_observations` must name the same terms")

    @property
    def order(self) -> list[str]:
        """The order of the terms. The explicit list is preferred, as it survives sorting of the file's keys."""
        return self.tracking.actor_observation_names or list(self.actor_observations)


def read_wbc_mjlab(path: Path, network: Path) -> PolicySpec:
    file = read_config(path, _File)
    check_rate(path, 1 / file.policy_step_dt)
    names = unique(path, file.joint_names)
    length, blocks = history_length(path, "each term", file.tracking.actor_history_length), []
    for name in file.order:
        if name not in _TERMS:
            raise UnknownNameError("observation term", name, _TERMS, where=str(path), remedy=OWN_SPEC)
        blocks.append(Block.history(TermSpec(_TERMS[name], file.actor_observations[name].scale), length=length))
    joints = JointSpec(
        names=names,
        default=per_joint(path, "default_joint_pos", file.default_joint_pos, len(names)),
        kp=gains(path, "stiffness", file.stiffness, len(names)),
        kd=gains(path, "damping", file.damping, len(names)),
        action_scale=per_joint(path, "action scale", file.action.scale, len(names)),
        residual=file.action.action_mode == "reference_residual",
    )
    return PolicySpec(
        network=network,
        source=str(path),
        joints=joints,
        observation=tuple(blocks),
        anchor=file.tracking.anchor_body_name,
        digests={path.name: sha256_of(path)},
        notes=(f"Policy: {network.name}, as {path} describes it, on the model's motors.",),
    )
