"""The Unitree G1's joints in the orders that files without names use."""

from pathlib import Path

from reenact.data.g1 import ARMS, LEGS, MUJOCO_ORDER, WAIST
from reenact.errors import InputError

GMT_ORDER = tuple(name for name in MUJOCO_ORDER if "wrist" not in name)

# Isaac Lab sorts by distance from the pelvis, and the arms begin where the waist ends.
_DEPTH = {name: depth for chain in (*LEGS, *(WAIST + arm for arm in ARMS)) for depth, name in enumerate(chain)}
ISAAC_LAB_ORDER = tuple(sorted(MUJOCO_ORDER, key=_DEPTH.__getitem__))

# Metres. The right hip mirrors the left.
LEFT_HIP = (0.0, 0.0645, -0.1027)
THIGH, SHIN = 0.337, 0.318

ORDERS = {
    29: (MUJOCO_ORDER, "the G1's 29 joints in Unitree's order"),
    23: (GMT_ORDER, "GMT's 23 joints of the G1 (three in the waist, no wrists; not Unitree's 23-joint model)"),
}


def assume_joints(source: str, count: int, notes: list[str]) -> tuple[str, ...]:
    """Names for so many unnamed joints."""
    if count not in ORDERS:
        raise InputError(
            f"{source} has {count} joints without names, and only the G1's 29 or 23 are known by their number. "
            "Save the joints' names with it."
        )
    names, meaning = ORDERS[count]
    if names == GMT_ORDER and Path(source).expanduser().with_name("deploy.yaml").is_file():
        raise InputError(
            f"{source} has 23 joints without names. Beside a deploy.yaml they are those of Unitree's 23-joint G1, "
            "in the SDK's order or in the policy's. Save the joints' names with it."
        )
    notes.append(f"The file names no joints; taken as {meaning}.")
    return names
