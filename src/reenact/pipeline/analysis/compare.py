"""Two traces of one episode, joint by joint: above all a real run against its rehearsal."""

from pathlib import Path

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.files import check_new
from reenact.pipeline.joint_plot import plot_joints
from reenact.trace import Trace


def compare(first: Path, second: Path, out: Path) -> str:
    """Writes a plot, and gives the differences as a table."""
    check_new(out)
    if out.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{out} must end in .png, .pdf or .svg.")
    traces = Trace(first), Trace(second)
    (time, ours), (their_time, theirs) = map(_joints, traces)
    names = [name for name in ours if name in theirs]
    shared = (time >= max(0, their_time[0])) & (time <= their_time[-1])
    if not names or not shared.any():
        raise InputError(f"{first} and {second} have no joint or no moment in common. Give two runs of one episode.")
    differences = {name: np.abs(ours[name] - np.interp(time, their_time, theirs[name]))[shared] for name in names}

    labels = [f"{path} ({trace.header.source})" for path, trace in zip((first, second), traces, strict=True)]
    means = {name: float(each.mean()) for name, each in differences.items()}
    plot_joints(out, means, labels, (time, ours), (their_time, theirs))

    width = max(map(len, names))
    table = [f"{name:{width}}  {each.mean():8.4f}  {each.max():8.4f}" for name, each in differences.items()]
    overall = np.array(list(differences.values()))
    total = f"{'all':{width}}  {overall.mean():8.4f}  {overall.max():8.4f}"
    return "\n".join([f"{'joint':{width}}      mean       max", *table, total, str(out)])


def _joints(trace: Trace) -> tuple[Array, dict[str, Array]]:
    """On the episode's clock: a real run's approach comes before 0, and its slowing down is undone."""
    arrays, settings = trace.arrays(), trace.header.settings if trace.header.source == "hardware" else {}
    if not len(arrays.time):
        raise InputError(f"{trace.file} holds no state.")
    time = (arrays.time - settings.get("approach_seconds", 0)) / settings.get("slowdown", 1)
    return time, dict(zip(arrays.joint_names, arrays.joint_pos.T, strict=True))
