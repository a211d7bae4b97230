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
    """T frames in our units and quaternion order, but at the dataset's rate and under its joint names."""

    index: int = 0
    source: str = "the episode"
    """The dataset as messages should name it."""
    time: Array
    """(T,) seconds from 0, strictly increasing."""
    joint_names: tuple[str, ...]
    joint_pos: Array
    """(T, J) radians, or metres for a slide, but for the columns that have `units`. J may be 0."""
    units: dict[str, ColumnUnit] = field(default_factory=dict)
    """By name, of columns that a reader left as they are stored. It holds for `joint_vel` and `measured` too."""
    joint_vel: Array | None = None
    """(T, J), where the dataset has velocities that a policy was trained on."""
    root_pose: Array | None = None
    """(T, 7) world pose of `root_body`; None if the dataset has joints only."""
    root_body: str | None = None
    """The link that `root_pose` describes; None for the robot's base."""
    tool_paths: ToolPaths | None = None
    hand: HandMotion | None = None
    skeleton: Skeleton | None = None
    placement: Placement | None = None
    unplayed_bodies: dict[str, Array] = field(default_factory=dict)
    """(T, 7) world poses of the dataset's bodies that are neither the robot's links nor among `objects`."""
    data_findings: tuple[Finding, ...] | None = None
    data_checks: tuple[str, ...] = ()
    """The faults of the dataset's actions and videos, and the kinds of them that were looked for."""
    duration: float | None = None
    """Play only the frames before this second."""

    @property
    def frames(self) -> int:
        return len(self.time)

    def in_our_units(self) -> "Episode":
        """For use without a robot: every column in degrees is taken for a hinge's. Retargeting it gives the same."""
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
