"""Comparing two traces of one episode joint by joint, typically a real run with its rehearsal."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError
from reenact.files import check_new
from reenact.pipeline.joint_plot import Series, plot_joints
from reenact.trace import Trace


def compare(first: Path, second: Path, out: Path) -> str:
    """Write a plot to `out`, and return the differences as a table."""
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
    runs, references = [(time, ours), (their_time, theirs)], [trace.reference() for trace in traces]
    if (reference := references[0] or references[1]) and set(names) <= set(reference.joint_names):
        wanted = (
            np.arange(reference.frames) / CONTROL_HZ,
            dict(zip(reference.joint_names, reference.joint_pos.T, strict=True)),
        )
        labels.append("reference")
        ranking = _ranking(
            (first, second), traces, references, [*runs, wanted], [name for name in names if name in reference.driven]
        )
        runs.append(wanted)
    else:
        ranking = ["Neither run has a reference to compare with."]
    plot_joints(out, means, labels, *runs)

    width = max(map(len, names))
    table = [f"{name:{width}}  {each.mean():8.4f}  {each.max():8.4f}" for name, each in differences.items()]
    overall = np.array(list(differences.values()))
    total = f"{'all':{width}}  {overall.mean():8.4f}  {overall.max():8.4f}"
    heading = [
        "The difference between the two runs, in rad (or m for a slide):",
        f"{'joint':{width}}      mean       max",
    ]
    return "\n".join([*ranking, *heading, *table, total, str(out)])


def _ranking(
    paths: Sequence[Path],
    traces: Sequence[Trace],
    references: Sequence[Reference | None],
    runs: Sequence[Series],
    names: list[str],
) -> list[str]:
    """Describe how far each run is from the reference, the last of `runs`, over their common time."""
    one, other = references
    if one and other and not _is_same_motion(one, other):
        return ["The two runs follow different references, so neither is closer. The plot shows the first one's."]
    time = runs[-1][0][runs[-1][0] <= min(run[0][-1] for run in runs) + 1e-9]
    series = [np.array([np.interp(time, own_time, joints[name]) for name in names]) for own_time, joints in runs]
    measures = {"mean joint error, rad": [float(np.abs(each - series[-1]).mean()) for each in series[:2]]}
    outcomes = [trace.contents.outcome for trace in traces]
    figures: list[dict[str, float]] = [outcome.report.get("tracking", {}) if outcome else {} for outcome in outcomes]
    # A report's errors are over its whole run, and so compare only between runs of one length.
    if np.isclose(runs[0][0][-1], runs[1][0][-1]) and all("mpjpe_global_mm" in each for each in figures):
        measures |= {
            f"{kind} MPJPE, mm": [each[f"mpjpe_{kind}_mm"] for each in figures] for kind in ("local", "global")
        }
    lines = [f"From the reference, {name}: {a:.4g} and {b:.4g}" for name, (a, b) in measures.items()]
    lines += [
        f"{path} failed: {each.failure}." for path, each in zip(paths, outcomes, strict=True) if each and each.failure
    ]
    name, (a, b) = measures.popitem()
    closer = "Both are as close" if np.isclose(a, b) else f"{paths[int(b < a)]} is closer"
    return [*lines, f"{closer} to the reference over the first {time[-1]:.2f} s, by its {name.partition(',')[0]}."]


def _joints(trace: Trace) -> tuple[Array, dict[str, Array]]:
    """Return the times and joint positions on the episode's clock, undoing a real run's approach and slowdown."""
    arrays, settings = trace.arrays(), trace.header.settings if trace.header.source == "hardware" else {}
    if not len(arrays.time):
        raise InputError(f"{trace.file} holds no state.")
    time = (arrays.time - settings.get("approach_seconds", 0)) / settings.get("slowdown", 1)
    return time, dict(zip(arrays.joint_names, arrays.joint_pos.T, strict=True))


def _is_same_motion(one: Reference, other: Reference) -> bool:
    """Return whether two references have the same joint positions and base path in their common frames."""
    frames, shared = min(one.frames, other.frames), [name for name in one.joint_names if name in other.joint_names]
    joints = [each.joint_pos[:frames, [each.joint_names.index(name) for name in shared]] for each in (one, other)]
    bases = [0 if each.root_pose is None else each.root_pose[:frames] for each in (one, other)]
    return np.allclose(joints[0], joints[1]) and np.allclose(bases[0], bases[1], atol=1e-3)
