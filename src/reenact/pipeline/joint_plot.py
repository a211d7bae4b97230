"""Two runs of the same joints, in a panel for each."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from reenact.data import Array
from reenact.files import staged

type Series = tuple[Array, Mapping[str, Array]]
"""Times (T,), and each joint's positions (T,)."""


def plot_joints(
    out: Path,
    differences: Mapping[str, float],
    labels: Sequence[str],
    *runs: Series,
) -> None:
    """Plot the joints in `differences`, which maps each to its mean difference. A third run is the reference."""
    from matplotlib.figure import Figure

    columns = 3 if len(differences) in (5, 6, 9) else 4
    rows = math.ceil(len(differences) / columns)
    figure = Figure((14, 0.8 + max(1.7, 5 / rows) * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False).ravel()
    for axes, (name, difference) in zip(grid, differences.items(), strict=False):
        lines = [
            axes.plot(time, joints[name], style, linewidth=1)[0]
            for (time, joints), style in zip(runs, ("-", "-", "k--"), strict=False)
        ]
        axes.set_title(f"{name}: {difference:.3f}", fontsize=9, parse_math=False)
    for axes in grid[len(differences) :]:
        axes.set_visible(False)
    figure.legend(lines, [label.replace("$", r"\$") for label in labels], loc="outside upper center", ncols=len(runs))
    figure.supxlabel("time of the episode, s. Titles give the mean difference, in rad, or m for a slide")
    with staged(out) as draft:
        figure.savefig(draft, dpi=100)
