"""The observation terms, by the names in a model's observation_config.yaml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reenact.errors import UnknownNameError

# For each term: the series that it shows, and the size of one frame.
ENCODER_TERMS = {
    "encoder_mode": ("mode", 3),
    "encoder_mode_4": ("mode", 4),
    "motion_joint_positions": ("joint_pos", 29),
    "motion_joint_velocities": ("joint_vel", 29),
    "motion_joint_positions_lowerbody": ("leg_pos", 12),
    "motion_joint_velocities_lowerbody": ("leg_vel", 12),
    "motion_joint_positions_wrists": ("wrist_pos", 6),
    "motion_joint_velocities_wrists": ("wrist_vel", 6),
    "motion_root_z_position": ("height", 1),
    "smpl_root_z": ("height", 1),
    "motion_anchor_orientation": ("anchor_in_base", 6),
    "smpl_anchor_orientation": ("anchor_in_base", 6),
    "motion_anchor_orientation_heading": ("anchor_in_heading", 6),
    "smpl_anchor_orientation_heading": ("anchor_in_heading", 6),
    "vr_3point_local_target": ("point_pos", 9),
    "vr_3point_local_orn_target": ("point_quat", 12),
    "smpl_joints": ("smpl_joint", 72),
    "smpl_pose": ("smpl_pose", 63),
}
DECODER_TERMS = {
    "token_state": ("token", 0),
    "base_angular_velocity": ("gyro", 3),
    "body_joint_positions": ("joint_pos", 29),
    "body_joint_velocities": ("joint_vel", 29),
    "last_actions": ("action", 29),
    "gravity_dir": ("gravity", 3),
}


@dataclass(frozen=True)
class Term:
    """`frames` frames, `step` ticks apart: ahead in the reference for the encoder, the past for the decoder."""

    name: str
    series: str
    width: int
    frames: int
    step: int
    start: int

    @property
    def place(self) -> slice:
        return slice(self.start, self.start + self.frames * self.width)


def lay_out(names: Sequence[str], known: dict[str, tuple[str, int]], token: int, where: str) -> list[Term]:
    terms: list[Term] = []
    for name in names:
        match = re.fullmatch(r"(?:his_)?(\w+?)(?:_([1-9]\d?)frame_step([1-9]\d?))?", name)
        if not match or match[1] not in known:
            remedy = "Each may end in a count and a spacing, as in _10frame_step5."
            raise UnknownNameError("observation term", name, known, where=where, remedy=remedy)
        series, width = known[match[1]]
        start = terms[-1].place.stop if terms else 0
        terms.append(Term(name, series, width or token, int(match[2] or 1), int(match[3] or 1), start))
    return terms
