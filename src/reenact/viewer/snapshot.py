"""What a source hands to the display."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reenact.data import Array, Finding, Reference
from reenact.data.text import plain_number, printable
from reenact.scenes import Scene
from reenact.wire.header import Header

type Rows = dict[str, str]
type Velocity = tuple[float, float, float]
"""Forward and left in m/s, and yaw in rad/s, in the robot's frame."""


@dataclass(frozen=True, eq=False)
class ShownScene:
    """The data that stays the same from snapshot to snapshot."""

    scene: Scene
    folders: tuple[Path, ...] = ()
    reference: Reference | None = None
    beside: "ShownScene | None" = None


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    series: dict[str, list[tuple[float, float]]]
    peak: str
    """The highest value, formatted for display."""


@dataclass(frozen=True, eq=False)
class Lane:
    """A finding, as the timeline shows it."""

    kind: str
    label: str
    text: str
    worst_time: float
    ranges: tuple[tuple[float, float], ...]
    is_beside: bool
    is_minor: bool


@dataclass(frozen=True, eq=False)
class Mark:
    """A finding whose subject is to be marked."""

    finding: Finding
    is_beside: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    setup: ShownScene | None = None
    """None while there is nothing to show."""
    qpos: Array | None = None
    qvel: Array | None = None
    time: float = 0.0
    ended: float | None = None
    """The time at which this trace ended, while the one beside it continues."""
    frame: int = 0
    """The frame of the reference."""
    origin: Sequence[float] = (0.0, 0.0, 0.0)
    """The point of the scene from which the HUD measures the position."""
    take: object = None
    """A value that changes at each cut (reset, seek or new episode). Nothing is blended across a cut."""
    before: Sequence[tuple[float, Array]] = ()
    """At a cut, the preceding times and poses, if known."""
    ghost: Array | None = None
    beside: Array | None = None
    left: Rows = field(default_factory=dict)
    right: Rows = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    mark: Mark | None = None
    marked_reference: Array | None = None
    """The reference's pose for the marked finding; None if the finding is not in the reference."""
    results: Rows = field(default_factory=dict)
    """The result of each episode of a graph."""
    runs: tuple[str, ...] = ()
    """The names of this run and of the one beside it, for the legend."""
    alert: str = ""
    is_stale: bool = False
    """Whether the source has gone silent, so that this is only the last state received."""

    @property
    def pose_time(self) -> float:
        return self.time if self.ended is None else self.ended


def numbers(values: Sequence[float] | Array, unit: str = "") -> str:
    return " ".join([*(f"{round(value, 2) + 0.0:+.2f}" for value in values), unit]).strip()


def quantity(value: float, unit: str) -> str:
    """Format a value with its unit, such as 195 mm, 4.79 m, 0.087 rad or 31.2°."""
    if unit == "m" and abs(value) < 1:
        return f"{plain_number(1000 * value, 1)} mm"
    return plain_number(value, 4) + ("°" if unit == "deg" else f" {unit}".rstrip())


def header_rows(header: Header, result: str, run: str = "") -> Rows:
    rows = {"file": file_of(header), "run": run, "task": header.task, "episode": str(header.episode)}
    rows |= {"robot": header.robot, "result": result, "controller": header.controller.name}
    return rows | {"checkpoint": ", ".join(header.controller.weights)}


def file_of(header: Header) -> str:
    """Return the name of the motion's file, or else of its dataset."""
    return printable(header.own_file or Path(header.settings.get("dataset") or "").name)
