"""One way in which a run was not faithful to its demonstration."""

from dataclasses import dataclass
from enum import StrEnum

_SHOWN_RANGES = 6


class FindingKind(StrEnum):
    """docs/verdict.md gives the rule of each."""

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
    """What a finding is a fault of."""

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
    kind: str
    """A `FindingKind`. It is stored as text, so that a trace with a newer kind still opens."""
    subject: str
    """The one joint, body, tool or pair that it is about."""
    value: float | None
    """The subject's own, at `worst_time`. None where nothing is measured."""
    unit: str
    worst_time: float
    """Seconds."""
    ranges: tuple[tuple[float, float], ...]
    """The first and last second of each stretch in which the subject is past the limit."""
    limit: float | None = None
    text: str
    """The subject and the value in words."""
    where: str = ""
    """A `Where`. If it is left out, it follows from the kind."""
    minor: bool = False
    """Whether it is listed without making the run need review."""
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
    def details(self) -> str:
        """With the times."""
        if self.is_failure:  # Its text has the time.
            return self.text
        shown = ", ".join(f"{start:.2f}-{end:.2f} s" for start, end in self.ranges[:_SHOWN_RANGES])
        more = f" and {len(self.ranges) - _SHOWN_RANGES} more" if len(self.ranges) > _SHOWN_RANGES else ""
        related = f", with {len(self.related)} related" if self.related else ""
        return f"{self.text} at {shown}{more}{related}"
