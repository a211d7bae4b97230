"""The keys of a `--columns` file."""

import re
from typing import Literal

import msgspec

from reenact.config import Config

ROTATIONS = {"quat_wxyz": 4, "quat_xyzw": 4, "euler": 3, "rotvec": 3, "rot6d": 6}


class Source(Config, frozen=True):
    """value = sign × scale × column + offset, in `unit`."""

    columns: str = msgspec.field(name="from")
    """`FEATURE`, `FEATURE[2]`, `FEATURE[0:3]` or `FEATURE[NAME]`."""
    scale: float = 1.0
    sign: Literal[1, -1] | tuple[Literal[1, -1], ...] = 1
    offset: float | tuple[float, ...] = 0.0
    unit: Literal["rad", "deg", "m", "cm", "mm", "opening"] | None = None


class ToolColumns(Config, frozen=True):
    position: str | Source
    quat_wxyz: str | Source | None = None
    quat_xyzw: str | Source | None = None
    euler: str | Source | None = None
    euler_axes: str = "xyz"
    """In lower case they are fixed, and in capitals they turn with the body."""
    rotvec: str | Source | None = None
    rot6d: str | Source | None = None
    """The first two columns of the rotation matrix, one after the other; or its rows, with `rot6d_order`."""
    rot6d_order: Literal["columns", "rows"] = "columns"
    width: str | Source | None = None
    opening: str | Source | None = None
    link: str | None = None
    link_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where the pose is not the tool centre point's: the link whose axes it has, and the point in that frame."""

    def __post_init__(self) -> None:
        if sum(getattr(self, key) is not None for key in ROTATIONS) != 1:
            raise ValueError(f"a tool needs one of {', '.join(ROTATIONS)}")
        if not re.fullmatch(r"(?!.*(.)\1)([xyz]{3}|[XYZ]{3})", self.euler_axes):
            raise ValueError("`euler_axes` are three such as xyz (fixed) or ZYX (turning with the body)")
        if any(self.link_offset) and not self.link:
            raise ValueError("`link_offset` needs a `link`")


class ColumnMap(Config, frozen=True):
    joints: dict[str, str | Source] = msgspec.field(default_factory=dict)
    """By a joint's name, or by several with commas between them."""
    tools: dict[str, ToolColumns] = msgspec.field(default_factory=dict)
    frame: Literal["base", "table"] = "base"
    """That of the tools' poses: the robot's own, or one on a table with Z up."""

    def __post_init__(self) -> None:
        if bool(self.joints) == bool(self.tools):
            raise ValueError("give either `joints` or `tools`")
