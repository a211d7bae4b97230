"""What one robot should do, frame by frame."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Reference:
    """T frames at the control rate, over all of the robot's joints in the model's order."""

    episode: int
    joint_names: tuple[str, ...]
    joint_pos: Array
    """(T, J). Joints that the episode does not drive hold the home pose."""
    joint_vel: Array
    """(T, J)."""
    driven: tuple[str, ...]
    """The joints that come from the episode."""
    root_pose: Array | None = None
    """(T, 7) world pose of a floating base; None for a robot that is bolted down."""
    root_vel: Array | None = None
    """(T, 6) as MuJoCo has it: linear in the world frame, angular in the base's."""
    whole_body: bool = False
    """Whether the base's motion comes from the episode. If not, it stands at the origin."""
    tracks: dict[str, Array] = field(default_factory=dict)
    """Other series of T rows. `object/NAME` is the (T, 7) world pose of an object."""
    task: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""
    notes: tuple[str, ...] = ()
    """The episode's notes, then the retargeter's."""
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return len(self.joint_pos)

    @property
    def objects(self) -> dict[str, Array]:
        """The (T, 7) pose tracks of objects, by the object's name."""
        return {key.removeprefix("object/"): track for key, track in self.tracks.items() if key.startswith("object/")}
