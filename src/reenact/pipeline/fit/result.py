"""What a fit found, and the lines that say so."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reenact.data import Array


@dataclass(frozen=True)
class Gap:
    """The distance between the simulated and the recorded joint positions, in rad, or m for a slide."""

    mean: float
    p99: float
    max: float

    @classmethod
    def of(cls, errors: Array) -> "Gap":
        sizes = np.abs(errors)
        return cls(float(sizes.mean()), float(np.quantile(sizes, 0.99)), float(sizes.max()))


@dataclass(frozen=True)
class Fit:
    """The result of `fit`."""

    robot: Path
    """The robot file that was written."""
    plot: Path
    """The plot of the real and the simulated joints."""
    fitted_on: str
    measured_on: str
    before: Gap
    """The gap before the fit, with its `mean`, `p99` and `max`."""
    after: Gap
    """The gap after the fit."""
    raised_m: float
    """By how much the base was raised, so that the recorded poses clear the table."""
    undetermined: dict[str, list[str]]
    """The parameters that the data does not determine, each with its joints. Those of the whole arm list none."""
    at_bounds: dict[str, list[str]]
    """The parameters that are at the end of their range, in the same form."""

    @property
    def summary(self) -> list[str]:
        lines = [f"Fitted on {self.fitted_on}. The gap to the real robot on {self.measured_on}, in rad:"]
        lines.append(f"  {'':8}{'mean':>8}{'99%':>8}{'max':>8}")
        for name, gap in (("before", self.before), ("after", self.after)):
            lines.append(f"  {name:8}{gap.mean:8.4f}{gap.p99:8.4f}{gap.max:8.4f}")
        if self.after.mean >= self.before.mean:
            lines.append("Warning: the fit is no better than the original robot. Fit on more or faster episodes.")
        if self.raised_m:
            lines.append(
                f"The base is raised by {1000 * self.raised_m:.0f} mm, as the recorded poses reach that far down."
            )
        for title, named in (
            ("The data does not determine these, so other values would fit as well:", self.undetermined),
            ("These are at the end of their range, so check the robot and the units:", self.at_bounds),
        ):
            lines += [title] * bool(named)
            lines += [f"  {kind}{' of ' * bool(joints)}{', '.join(joints)}" for kind, joints in named.items()]
        return lines

    def __str__(self) -> str:
        return "\n".join([*self.summary, f"Use it with --robot {self.robot}", f"  {self.plot}"])
