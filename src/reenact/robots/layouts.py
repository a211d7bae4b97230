"""The orders in which files list the joints of the built-in humanoids."""

from collections.abc import Collection
from typing import NamedTuple

from reenact.robots import g1


class JointLayout(NamedTuple):
    robot: str
    joints: tuple[str, ...]
    meaning: str


def _t1(arm: tuple[str, ...]) -> tuple[str, ...]:
    leg = ("Hip_Pitch", "Hip_Roll", "Hip_Yaw", "Knee_Pitch", "Ankle_Pitch", "Ankle_Roll")
    arms, legs = ([f"{side}_{part}" for side in ("Left", "Right") for part in limb] for limb in (arm, leg))
    return ("AAHead_yaw", "Head_pitch", *arms, "Waist", *legs)


_T1_ARM = ("Shoulder_Pitch", "Shoulder_Roll", "Elbow_Pitch", "Elbow_Yaw", "Wrist_Pitch", "Wrist_Yaw", "Hand_Roll")
_H1_LEG = ("hip_yaw", "hip_roll", "hip_pitch", "knee", "ankle")
_H1_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")
_H1_LEGS, _H1_ARMS = ([f"{side}_{part}" for side in ("left", "right") for part in limb] for limb in (_H1_LEG, _H1_ARM))
_H1 = (*_H1_LEGS, "torso", *_H1_ARMS)
_H1_ISAAC_LAB = g1.breadth_first(_H1_LEGS[:5], _H1_LEGS[5:], ("torso", *_H1_ARMS[:4]), ("torso", *_H1_ARMS[4:]))

LAYOUTS = {
    "g1": JointLayout("g1", g1.MUJOCO_ORDER, "the G1's 29 joints in Unitree's order"),
    "g1-isaac": JointLayout("g1", g1.ISAAC_LAB_ORDER, "the G1's 29 joints in Isaac Lab's order"),
    "gmt": JointLayout("g1", g1.GMT_ORDER, "GMT's 23 joints of the G1 (three in the waist, no wrists)"),
    "unitree-23": JointLayout("g1", g1.UNITREE_23, "Unitree's 23-joint G1 in the SDK's order"),
    "unitree-23-isaac": JointLayout("g1", g1.UNITREE_23_ISAAC_LAB, "Unitree's 23-joint G1 in Isaac Lab's order"),
    "t1": JointLayout("t1", _t1(_T1_ARM), "the T1's 29 joints"),
    "t1-23": JointLayout("t1", _t1(_T1_ARM[:4]), "the T1's 23 joints (no wrists)"),
    "h1": JointLayout("h1", _H1, "the H1's 19 joints"),
    "h1-isaac": JointLayout("h1", _H1_ISAAC_LAB, "the H1's 19 joints in Isaac Lab's order"),
}
"""The layouts by their --joint-layout name. Among those with the same number of joints, the most common is first."""

HUMANOIDS = {name: layout.joints for name, layout in LAYOUTS.items() if name == layout.robot}
"""All joints of each robot."""

_PANDA = {f"panda_joint{number}" for number in range(1, 8)}


def robot_with_joints(names: Collection[str]) -> str | None:
    """Return the only built-in arm with these joint names, or None. Universal Robots' names do not tell the size."""
    return "panda" if set(names) >= _PANDA else None
