"""One demonstration, as its dataset has it."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Episode:
    """T frames in our units and quaternion order, but at the dataset's rate and under its joint names."""

    index: int
    source: str
    """The dataset as messages should name it."""
    time: Array
    """(T,) seconds from 0, strictly increasing."""
    joint_names: tuple[str, ...]
    joint_pos: Array
    """(T, J)."""
    joint_vel: Array | None = None
    """(T, J), where the dataset has velocities that a policy was trained on."""
    root_pose: Array | None = None
    """(T, 7) world pose of `root_body`; None if the dataset has joints only."""
    root_body: str | None = None
    """The link that `root_pose` describes; None for the robot's base."""
    tracks: dict[str, Array] = field(default_factory=dict)
    """Other series of T rows. `object/NAME` is the (T, 7) world pose of an object."""
    task: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    """JSON values that later stages need."""
    notes: tuple[str, ...] = ()
    """Every choice that the reader made for the user. They are printed and saved."""
    inputs: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each file read, by its name within the dataset."""

    @property
    def frames(self) -> int:
        return len(self.time)
