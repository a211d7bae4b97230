"""One way in which a run was not faithful to its demonstration."""

from dataclasses import dataclass
from enum import StrEnum

_SHOWN_RANGES = 6


class FindingKind(StrEnum):
    """The kinds of finding. docs/reference/verdict.md gives the rule for each."""

    FALL = "fall"
    FAILURE = "failure"
    DRIFT = "drift"
    POSE = "pose"
    TOOL = "tool"
    OBJECT = "object"
    REACH = "reach"
    COLLISION = "collision"
    FOOT_SLIDE = "foot_slide"
    BELOW_FLOOR = "below_floor"
    AIRBORNE = "airborne"
    TERRAIN = "terrain"
    LIMITS = "limits"
    SPEED = "speed"
    TELEPORT = "teleport"
    UNSUPPORTED = "unsupported"
    STALL = "stall"
    LIMITED = "limited"
    UNPLAYED = "unplayed"
    TRACKING_LOSS = "tracking_loss"
    TIMESTAMP_GAPS = "timestamp_gaps"
    FROZEN_FRAMES = "frozen_frames"
    DUPLICATED_FRAMES = "duplicated_frames"
    NON_FINITE = "non_finite"
    CONSTANT_ACTION = "constant_action"
    NOT_FOLLOWING = "not_following"
    LAG = "lag"
    LENGTH = "length"
    MOTION = "motion"
    UNUSED_GRIPPER = "unused_gripper"
    VIDEO = "video"


class Where(StrEnum):
    """The stage in which a finding's problem is."""

    DATA = "data"
    REFERENCE = "reference"
    PHYSICS = "physics"


_KINDS_BY_PLACE = {
    Where.PHYSICS: "fall failure drift pose tool object stall limited",
    Where.REFERENCE: "reach foot_slide below_floor airborne terrain limits speed teleport unsupported",
}
_PLACE_OF_KIND = {kind: where for where, kinds in _KINDS_BY_PLACE.items() for kind in kinds.split()}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem that the checks found in a run."""

    kind: str
    """The kind of problem, such as `drift`. It is text, so that a trace with a newer kind still opens."""
    subject: str
    """The joint, body, tool or pair of bodies that has the problem."""
    value: float | None
    """The subject's measured value at `worst_time`, or None if nothing is measured."""
    unit: str
    """The unit of `value` and `limit`."""
    worst_time: float
    """The time of the worst value, in seconds."""
    ranges: tuple[tuple[float, float], ...]
    """The start and end of each interval in which the subject exceeds the limit, in seconds."""
    limit: float | None = None
    """The limit that was exceeded."""
    text: str
    """The subject and the value in words."""
    where: str = ""
    """Where the problem is: `data`, `reference` or `physics`. The default depends on the kind."""
    minor: bool = False
    """Whether the finding is listed without making the run need review."""
    related: tuple[str, ...] = ()
    """Other subjects with the same fault from the same cause. They have no finding of their own."""

    def __post_init__(self) -> None:
        if not self.where:
            object.__setattr__(self, "where", self._usual_place().value)

    def _usual_place(self) -> Where:
        if self.kind == FindingKind.COLLISION:  # A stored collision with no `where` names it in its text.
            return Where.REFERENCE if "in the reference" in self.text else Where.PHYSICS
        return _PLACE_OF_KIND.get(self.kind, Where.DATA)

    @property
    def is_failure(self) -> bool:
        return self.kind in (FindingKind.FALL, FindingKind.FAILURE)

    @property
    def has_time(self) -> bool:
        """Whether the finding is about certain moments, and not about the episode as a whole."""
        return self.kind not in (FindingKind.LENGTH, FindingKind.MOTION, FindingKind.UNUSED_GRIPPER)

    @property
    def details(self) -> str:
        """The text, followed by the time intervals."""
        if self.is_failure or not self.has_time:  # A failure's text includes its time.
            return self.text
        shown = ", ".join(f"{start:.2f}-{end:.2f} s" for start, end in self.ranges[:_SHOWN_RANGES])
        more = f" and {len(self.ranges) - _SHOWN_RANGES} more" if len(self.ranges) > _SHOWN_RANGES else ""
        related = f", with {len(self.related)} related" if self.related else ""
        return f"{self.text} at {shown}{more}{related}"
