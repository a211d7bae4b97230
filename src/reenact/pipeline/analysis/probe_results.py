"""The bias, spread and usable envelope of a wrist sweep, as a table, a plot and an npz."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reenact.data import Array

GRID = ((0.25, 0.40, 0.55), (-0.30, -0.15, 0.0), (-0.05, 0.10, 0.25))
USABLE_ERROR_M = 0.04


@dataclass(frozen=True)
class Sweep:
    controller: str
    targets: Array
    """(27, 3) commanded positions."""
    reached: Array
    """(27, W, 3) reached positions over the settled window; NaN where the robot fell."""

    @property
    def bias(self) -> Array:
        return self.reached.mean(axis=1) - self.targets

    @property
    def error(self) -> Array:
        return np.linalg.norm(self.bias, axis=1)

    @property
    def spread(self) -> Array:
        return np.linalg.norm(self.reached.std(axis=1), axis=1)

    @property
    def envelope(self) -> Array:
        """(3, 2) bounds of the box with the most grid points that are all usable; NaN if there is none."""
        best, most = np.full((3, 2), np.nan), 0
        for box in itertools.product(*(itertools.combinations_with_replacement(axis, 2) for axis in GRID)):
            low, high = np.transpose(box)
            inside = ((self.targets >= low) & (self.targets <= high)).all(axis=1)
            if inside.sum() > most and (self.error[inside] <= USABLE_ERROR_M).all():
                best, most = np.array(box), inside.sum()
        return best

    def table(self) -> str:
        lines = [
            f"Right wrist under {self.controller}, in the pelvis frame (m)",
            "commanded    median error   median bias",
        ]
        stood = np.isfinite(self.error)
        for axis, values in enumerate(GRID):
            for value in values:
                if (rows := stood & (self.targets[:, axis] == value)).any():
                    error, bias = np.median(self.error[rows]), np.median(self.bias[rows, axis])
                    lines.append(f"{'xyz'[axis]} = {value:+.2f}    {error:12.3f}   {bias:+11.3f}")
        if stood.any():
            lines.append(
                f"Median error {np.median(self.error[stood]):.3f}, spread {np.median(self.spread[stood]):.4f}."
            )
        lines.append(f"The robot stayed up at {stood.sum()} of {len(stood)} points.")
        bounds = ", ".join(
            f"{axis} {low:+.2f} to {high:+.2f}" for axis, (low, high) in zip("xyz", self.envelope, strict=True)
        )
        return "\n".join([*lines, f"Within {USABLE_ERROR_M:g}: {'nowhere' if 'nan' in bounds else bounds}."])

    def save(self, path: Path) -> None:
        names = ("targets", "reached", "bias", "error", "spread", "envelope")
        np.savez(path, controller=self.controller, **{name: getattr(self, name) for name in names})

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure((11, 4), layout="constrained")
        figure.suptitle(f"Right wrist under {self.controller}, from above: commanded (dot) to reached, error in cm")
        for axes, height in zip(figure.subplots(1, 3, sharex=True, sharey=True), GRID[2], strict=True):
            for row in np.flatnonzero(self.targets[:, 2] == height):
                start, error = self.targets[row, :2], self.error[row]
                colour = "tab:green" if error <= USABLE_ERROR_M else "tab:red"
                axes.plot(*np.c_[start, start + self.bias[row, :2]], color=colour, marker="o", markevery=[0])
                label = f"{100 * error:.1f}" if np.isfinite(error) else "fell"
                axes.annotate(label, start, (4, 6), textcoords="offset points")
            axes.set(title=f"z = {height:+.2f} m", xlabel="x, forward (m)", ylabel="y, left (m)", aspect="equal")
            axes.margins(0.15)
            axes.label_outer()
        figure.savefig(path, dpi=110)
