"""Constants of the Unitree G1, mainly the orders in which files, messages and policies list its 29 joints."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")


def _limbs(parts: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [tuple(f"{side}_{part}_joint" for part in parts) for side in ("left", "right")]


LEGS, ARMS = _limbs(_LEG), _limbs(_ARM)
WAIST = ("waist_yaw_joint", "waist_roll_joint", "waist_pitch_joint")
# Limb after limb, as in Unitree's SDK and in MuJoCo.
MUJOCO_ORDER = (*LEGS[0], *LEGS[1], *WAIST, *ARMS[0], *ARMS[1])
# Unitree's 23-joint G1 has one waist joint and one in each wrist.
UNITREE_23 = (*LEGS[0], *LEGS[1], WAIST[0], *ARMS[0][:5], *ARMS[1][:5])
GMT_ORDER = tuple(name for name in MUJOCO_ORDER if "wrist" not in name)


def breadth_first(*chains: Sequence[str]) -> tuple[str, ...]:
    """Return the joints of these chains, which all begin at the base, in Isaac Lab's order."""
    depths = {name: depth for chain in chains for depth, name in enumerate(chain)}
    return tuple(sorted(depths, key=depths.__getitem__))


ISAAC_LAB_ORDER = breadth_first(*LEGS, *(WAIST + arm for arm in ARMS))
UNITREE_23_ISAAC_LAB = breadth_first(*LEGS, *(WAIST[:1] + arm[:5] for arm in ARMS))

# The effort limits in N m of hip pitch, hip roll and wrist pitch, by `mode_machine`. From g1_description/README.md of
# unitree_ros. The other variants have 23 joints, a locked waist or no legs.
FULL_VARIANTS = {2: (88, 88, 5), 5: (88, 139, 5), 11: (139, 139, 5), 13: (88, 139, 13.4), 15: (139, 139, 13.4)}
_TELLING_JOINTS = ("left_hip_pitch_joint", "left_hip_roll_joint", "left_wrist_pitch_joint")

# kp and kd in MUJOCO_ORDER, with which Unitree's low-level example brings the robot into a pose.
POSING_GAINS = np.array([(60, 1), (60, 1), (60, 1), (100, 2), (40, 1), (40, 1)] * 2 + [(60, 1)] + [(40, 1)] * 16, float)

# Metres. The right hip mirrors the left.
LEFT_HIP = (0.0, 0.0645, -0.1027)
THIGH, SHIN = 0.337, 0.318

_SIDED = ("hip_roll", "knee", "ankle_roll", "shoulder_roll", "elbow", "wrist_yaw")
TRACKED_LINKS = ("pelvis", "torso_link", *(f"{side}_{part}_link" for side in ("left", "right") for part in _SIDED))
"""The fourteen links over which MPJPE is measured."""


class Marker(NamedTuple):
    """A frame that is fixed to a link."""

    link: str
    offset: tuple[float, float, float]
    """Metres, in the link's frame."""
    listed_after: str


GMR_MARKERS = {
    "left_toe_link": Marker("left_ankle_roll_link", (0.1, 0, -0.02), "left_ankle_roll_link"),
    "pelvis_contour_link": Marker("pelvis", (0, 0, 0), "left_toe_link"),
    "right_toe_link": Marker("right_ankle_roll_link", (0.1, 0, -0.02), "right_ankle_roll_link"),
    "head_link": Marker("torso_link", (0.0039635, 0, -0.044), "torso_link"),
    "head_mocap": Marker("torso_link", (0, 0, 0.4), "head_link"),
    "imu_in_torso": Marker("torso_link", (-0.03959, -0.00224, 0.14792), "head_mocap"),
    "left_rubber_hand": Marker("left_wrist_yaw_link", (0.0415, 0.003, 0), "left_wrist_yaw_link"),
    "right_rubber_hand": Marker("right_wrist_yaw_link", (0.0415, -0.003, 0), "right_wrist_yaw_link"),
}
"""The jointless bodies in the motions that GMR makes for TWIST2, placed as in TWIST2's example motions."""

WRIST = "right_wrist_yaw_link"
WRIST_POINT = np.array([0.18, 0.025, 0.0])
"""The point that SONIC's teleop mode steers and `reenact probe` measures, in the wrist's frame."""

THREE_POINTS = {"left_wrist_yaw_link": WRIST_POINT * (1, -1, 1), WRIST: WRIST_POINT, "torso_link": (0.0, 0.0, 0.35)}
"""The points that SONIC's teleop mode steers: both wrists and the head, each in its link's frame."""

ENVELOPES = {
    # From `reenact probe --controller decoupled`.
    "decoupled": np.array([[0.25, -0.30, -0.05], [0.40, -0.15, 0.25]]),
    # As reported for SONIC v1.1 in Isaac Lab.
    "sonic": np.array([[0.30, -0.28, -0.05], [0.42, -0.12, 0.15]]),
}
"""The lower and upper corner of the box, in the pelvis frame, in which the wrist point is tracked to 4 cm."""


def variants_with(effort_limit: Callable[[str], float]) -> list[int]:
    """Return the `mode_machine` values whose motors match these effort limits."""
    efforts = [effort_limit(name) for name in _TELLING_JOINTS]
    return [machine for machine, own in FULL_VARIANTS.items() if np.allclose(own, efforts, rtol=0.1)]


def is_g1(joint_names: Collection[str]) -> bool:
    """Return whether a robot has all 29 joints, with or without fingers."""
    return set(MUJOCO_ORDER) <= set(joint_names)
