"""The Unitree G1's 29 joints, which files, messages and policies list without their names."""

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")


def _limbs(parts: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [tuple(f"{side}_{part}_joint" for part in parts) for side in ("left", "right")]


LEGS, ARMS = _limbs(_LEG), _limbs(_ARM)
WAIST = ("waist_yaw_joint", "waist_roll_joint", "waist_pitch_joint")
# Limb after limb, as in Unitree's SDK and in MuJoCo.
MUJOCO_ORDER = (*LEGS[0], *LEGS[1], *WAIST, *ARMS[0], *ARMS[1])
