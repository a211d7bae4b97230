"""The plot of a simulated robot against the real one, after both were given the same commands."""

from pathlib import Path

import numpy as np

from reenact.data import Reference
from reenact.pipeline.joint_plot import plot_joints
from reenact.trace import Trace, read_report

PLOT = "real_gap.png"


def write_gap_plot(folder: Path, reference: Reference) -> None:
    if not reference.measured or not (gap := read_report(folder).get("real_gap")):
        return
    trace = Trace(folder)
    arrays, time = trace.arrays(), np.arange(reference.frames) / trace.header.rates.control_hz
    simulated = arrays.time, dict(zip(arrays.joint_names, arrays.joint_pos.T, strict=True))
    labels = [f"simulated, under {trace.header.controller.name}", "real, as recorded"]
    means = {name: figures["mean"] for name, figures in gap["joints"].items()}
    plot_joints(folder / PLOT, means, labels, simulated, (time, reference.measured))
