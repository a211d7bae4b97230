"""Facts of the Unitree G1, above all its 29 joints, which files, messages and policies list without names."""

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

SIMPLES_MODEL = "release"
"""The SONIC model whose tokens SIMPLE records and replays (its scripts/run_replay_wbc.sh)."""

_SIDED = ("hip_roll", "knee", "ankle_roll", "shoulder_roll", "elbow", "wrist_yaw")
TRACKED_LINKS = ("pelvis", "torso_link", *(f"{side}_{part}_link" for side in ("left", "right") for part in _SIDED))
"""The fourteen over which MPJPE is measured."""
