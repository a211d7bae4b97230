"""Names for the joints of a file that gives only their number."""

from pathlib import Path

from reenact.errors import InputError
from reenact.robots.g1 import GMT_ORDER, MUJOCO_ORDER

JOINT_ORDERS = {
    29: (MUJOCO_ORDER, "the G1's 29 joints in Unitree's order"),
    23: (GMT_ORDER, "GMT's 23 joints of the G1 (three in the waist, no wrists; not Unitree's 23-joint model)"),
}


def assume_joints(source: str, count: int, notes: list[str]) -> tuple[str, ...]:
    """Names for so many unnamed joints."""
    if count not in JOINT_ORDERS:
        raise InputError(
            f"{source} has {count} joints without names, and only the G1's 29 or 23 are known by their number. "
            "Save the joints' names with it."
        )
    names, meaning = JOINT_ORDERS[count]
    if names == GMT_ORDER and Path(source).expanduser().with_name("deploy.yaml").is_file():
        raise InputError(
            f"{source} has 23 joints without names. Beside a deploy.yaml they are those of Unitree's 23-joint G1, "
            "in the SDK's order or in the policy's. Save the joints' names with it."
        )
    notes.append(f"The file names no joints; taken as {meaning}.")
    return names
