"""One demonstration, as its dataset has it."""

from dataclasses import dataclass, field, replace

import numpy as np

from reenact.data.column_unit import RAD_PER_DEG, ColumnUnit
from reenact.data.finding import Finding
from reenact.data.parts import Demonstration, HandMotion, Placement, ToolPaths
from reenact.data.skeleton import Skeleton
from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Episode(Demonstration):
    """One demonstration of T frames, in reenact's units but at the dataset's rate and with its J joint names.

    The optional parts select the retargeter: `hand` first, then `tool_paths`, then `skeleton`. An episode with none
    of them is retargeted by joint name.
    """

    index: int = 0
    """The episode's number in its dataset."""
    source: str = "the episode"
    """The name of the dataset, for messages."""
    time: Array
    """(T,) seconds from 0, strictly increasing."""
    joint_names: tuple[str, ...]
    """The dataset's name for each column of `joint_pos`."""
    joint_pos: Array
    """(T, J) joint positions in radians, or metres for a slide, unless `units` lists the column. J may be 0."""
    units: dict[str, ColumnUnit] = field(default_factory=dict)
    """The unit of each column that the reader did not convert. It also applies to `joint_vel` and `measured`."""
    joint_vel: Array | None = None
    """(T, J) joint velocities, if the dataset stores them."""
    root_pose: Array | None = None
    """(T, 7) world pose of the base, or of `root_body`. None if the dataset has only joints."""
    root_body: str | None = None
    """The link that `root_pose` describes; None for the robot's base."""
    tool_paths: ToolPaths | None = None
    """The gripper poses of a gripper recording."""
    hand: HandMotion | None = None
    """The hands of a hand clip."""
    skeleton: Skeleton | None = None
    """The body of a human motion."""
    placement: Placement | None = None
    unplayed_bodies: dict[str, Array] = field(default_factory=dict)
    """(T, 7) world poses of the dataset's bodies that are neither the robot's links nor among `objects`."""
    data_findings: tuple[Finding, ...] | None = None
    """The faults in the dataset's actions and videos."""
    data_checks: tuple[str, ...] = ()
    """The kinds of fault that were checked for."""
    duration: float | None = None
    """If set, only the frames before this time in seconds are played."""

    @property
    def frames(self) -> int:
        """The number of frames, T."""
        return len(self.time)

    def in_our_units(self) -> "Episode":
        """Convert the columns without a robot, treating those in degrees as hinges. Retargeting is unaffected."""
        if not self.units:
            return self
        units = [self.units.get(name, ColumnUnit()) for name in self.joint_names]
        factors = [RAD_PER_DEG if unit.kind == "deg" else 1.0 for unit in units]
        rules = dict(zip(self.joint_names, zip(units, factors, strict=True), strict=True))

        def converted(name: str, column: Array) -> Array:
            return rules[name][0].of(column) * rules[name][1]

        speeds = np.array([unit.scale * factor for unit, factor in rules.values()])
        return replace(
            self,
            joint_pos=np.column_stack([*map(converted, self.joint_names, self.joint_pos.T)]),
            joint_vel=None if self.joint_vel is None else self.joint_vel * speeds,
            measured={name: converted(name, column) for name, column in self.measured.items() if name in rules},
            units={name: replace(unit, scale=1 / factor, offset=0.0) for name, (unit, factor) in rules.items()},
        )

    @property
    def is_hand_clip(self) -> bool:
        return self.hand is not None

    @property
    def hand_sides(self) -> tuple[str, ...]:
        return tuple(self.hand.by_side) if self.hand else ("right",)
