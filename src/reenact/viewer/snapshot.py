"""What a source hands to the display."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reenact.data import Array, Reference
from reenact.scenes import Scene
from reenact.wire.header import Header

type Rows = dict[str, str]
type Velocity = tuple[float, float, float]
"""Forward and left in m/s, and yaw in rad/s, in the robot's frame."""


@dataclass(frozen=True, eq=False)
class ShownScene:
    """What stays the same from moment to moment."""

    scene: Scene
    folders: tuple[Path, ...] = ()
    reference: Reference | None = None
    beside: "ShownScene | None" = None


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    series: dict[str, list[tuple[float, float]]]
    seeks: bool = False
    """Whether x is the time, so that a click goes there."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    setup: ShownScene | None = None
    """None while there is nothing to draw."""
    qpos: Array | None = None
    qvel: Array | None = None
    time: float = 0.0
    take: object = None
    """It changes at a cut: a reset, a jump or another episode. Nothing is blended or trailed across one."""
    before: Sequence[tuple[float, Array]] = ()
    """At a cut, the times and poses that led here, where they are known."""
    ghost: Array | None = None
    beside: Array | None = None
    left: Rows = field(default_factory=dict)
    right: Rows = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    alert: str = ""


def numbers(values: Sequence[float] | Array, unit: str = "") -> str:
    return " ".join([*(f"{round(value, 2) + 0.0:+.2f}" for value in values), unit]).strip()


def header_rows(header: Header, result: str) -> Rows:
    rows = {"task": header.task, "episode": str(header.episode), "robot": header.robot, "result": result}
    return rows | {"controller": header.controller.name, "checkpoint": ", ".join(header.controller.weights)}
