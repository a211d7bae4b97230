"""The names in a model's observation_config.yaml, as terms of the registry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reenact.control.policy import Block, TermSpec
from reenact.control.sonic.joints import sonic_joints
from reenact.errors import UnknownNameError
from reenact.robots.g1 import LEGS

# Leg after leg, in MuJoCo's order, unlike every other joint term.
_LEGS = (*LEGS[0], *LEGS[1])
_WRISTS = tuple(name for name in sonic_joints().names if "wrist" in name)

type Names = dict[str, tuple[TermSpec, int]]
"""By SONIC's name: our term, and the size of one frame."""

ENCODER_TERMS: Names = {
    "encoder_mode": (TermSpec("constant"), 3),
    "encoder_mode_4": (TermSpec("constant"), 4),
    "motion_joint_positions": (TermSpec("motion_joint_pos"), 29),
    "motion_joint_velocities": (TermSpec("motion_joint_vel"), 29),
    "motion_joint_positions_lowerbody": (TermSpec("motion_joint_pos", joints=_LEGS), 12),
    "motion_joint_velocities_lowerbody": (TermSpec("motion_joint_vel", joints=_LEGS), 12),
    "motion_joint_positions_wrists": (TermSpec("motion_joint_pos", joints=_WRISTS), 6),
    "motion_joint_velocities_wrists": (TermSpec("motion_joint_vel", joints=_WRISTS), 6),
    "motion_root_z_position": (TermSpec("motion_base_height"), 1),
    "smpl_root_z": (TermSpec("motion_base_height"), 1),
    "motion_anchor_orientation": (TermSpec("motion_base_ori_b"), 6),
    "smpl_anchor_orientation": (TermSpec("motion_base_ori_b"), 6),
    "motion_anchor_orientation_heading": (TermSpec("motion_base_ori_heading"), 6),
    "smpl_anchor_orientation_heading": (TermSpec("motion_base_ori_heading"), 6),
    "vr_3point_local_target": (TermSpec("three_point_pos"), 9),
    "vr_3point_local_orn_target": (TermSpec("three_point_quat"), 12),
    "smpl_joints": (TermSpec("smpl_joints"), 72),
    "smpl_pose": (TermSpec("smpl_pose"), 63),
}


def decoder_terms(token_size: int) -> Names:
    return {
        "token_state": (TermSpec("token", values=(0.0,) * token_size), token_size),
        "base_angular_velocity": (TermSpec("base_ang_vel"), 3),
        "body_joint_positions": (TermSpec("dof_pos"), 29),
        "body_joint_velocities": (TermSpec("dof_vel"), 29),
        "last_actions": (TermSpec("actions"), 29),
        # NVIDIA's program pads its history with a zero quaternion, which turns gravity upwards.
        "gravity_dir": (TermSpec("projected_gravity", values=(0.0, 0.0, 1.0)), 3),
    }


@dataclass(frozen=True)
class InputField:
    """`frames` frames, `step` ticks apart: ahead in the reference for the encoder, the past for the decoder."""

    name: str
    term: TermSpec
    frames: int
    step: int
    place: slice

    @property
    def is_mode(self) -> bool:
        return self.term.name == "constant"

    def for_decoder(self) -> Block:
        return Block.history(self.term, length=self.frames, step=self.step)

    def for_encoder(self, mode_id: int, required: Sequence[str]) -> TermSpec:
        """Return the encoder's term. The mode is its id padded with zeros, and fields that it does not use are zero."""
        if self.name in required and not self.is_mode:
            return replace(self.term, ahead=tuple(range(0, self.frames * self.step, self.step)))
        first = float(mode_id) if self.name in required else 0.0
        return TermSpec("constant", values=(first, *[0.0] * (self.place.stop - self.place.start - 1)))


def lay_out(names: Sequence[str], known: Names, where: str) -> list[InputField]:
    entries: list[InputField] = []
    for name in names:
        match = re.fullmatch(r"(?:his_)?(\w+?)(?:_([1-9]\d?)frame_step([1-9]\d?))?", name)
        if not match or match[1] not in known:
            remedy = "Each may end in a count and a spacing, as in _10frame_step5."
            raise UnknownNameError("observation term", name, known, where=where, remedy=remedy)
        (term, width), frames = known[match[1]], int(match[2] or 1)
        start = entries[-1].place.stop if entries else 0
        entries.append(InputField(name, term, frames, int(match[3] or 1), slice(start, start + frames * width)))
    return entries
