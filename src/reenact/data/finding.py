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
    UNPLAYED = "unplayed"
    TRACKING_LOSS = "tracking_loss"
    TIMESTAMP_GAPS = "timestamp_gaps"
    FROZEN_FRAMES = "frozen_frames"
    DUPLICATED_FRAMES = "duplicated_frames"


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
        return f"{self.text} at {shown}{more}"
