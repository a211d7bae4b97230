"""How well inverse kinematics followed an episode's tool paths."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data.parts import Placement
from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Contact:
    """Two links that overlap, or one link that is inside the table."""

    links: list[str]
    frames: list[tuple[int, int]]
    """The first and last frame of each interval of contact."""
    depth_max_m: float | None = None
    """None in a trace of 0.1, as is `deepest_frame`."""
    deepest_frame: int | None = None


@dataclass(frozen=True)
class IkResult:
    """The errors of inverse kinematics, for the recording's own F frames and the A arms in `tools`."""

    time: Array
    """(F,) seconds."""
    position_error_m: Array
    """(F, A) distance of each tool from its target."""
    rotation_error_deg: Array
    """(F, A) angle of each tool from its target."""
    position_threshold_m: float
    rotation_threshold_deg: float
    self_collisions: tuple[Contact, ...] = ()
    table_contacts: tuple[Contact, ...] = ()
    bridged_frames: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    tools: tuple[str, ...] = ("left", "right")
    """The names of the arms."""
    orientation: str | None = None
    """The `--absolute-orientation` that placed the targets on a table."""
    placement: Placement | None = None
    robot_from_table: tuple[float, ...] | None = None
    """The pose of the table's frame, where the targets were placed on one. A trace of 0.1 has none."""
    table_profile: str | None = None
    """Where the table's calibration came from: sim, local, explicit or fitted."""
    table_sha256: str | None = None
    series: dict[str, Array] = field(default_factory=dict)
    """More arrays of F rows, for ik.npz."""
    details: dict[str, Any] = field(default_factory=dict)
    """More JSON values, for report.json. Nothing is decided by them."""

    @property
    def unreachable(self) -> NDArray[np.bool_]:
        """(F, A) whether a tool's error exceeds either threshold."""
        too_far = self.position_error_m > self.position_threshold_m
        return too_far | (self.rotation_error_deg > self.rotation_threshold_deg)

    @property
    def arrays(self) -> dict[str, Array]:
        errors = {"position_error_m": self.position_error_m, "rotation_error_deg": self.rotation_error_deg}
        return {"time": self.time, **errors, **self.series}

    @property
    def report(self) -> dict[str, Any]:
        """The `ik` section of report.json. The details name the table's calibration."""
        elsewhere = {*self.arrays, "series", "details", "table_profile", "table_sha256"}
        own = {name: value for name, value in vars(self).items() if name not in elsewhere and value is not None}
        return self.details | own
