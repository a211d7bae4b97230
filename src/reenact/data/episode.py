"""One demonstration, as its dataset has it."""

from dataclasses import dataclass, field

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
    """(T, J) radians, or metres for a slide. J is 0 in an episode that has no joints."""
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

    @property
    def is_hand_clip(self) -> bool:
        return self.hand is not None
