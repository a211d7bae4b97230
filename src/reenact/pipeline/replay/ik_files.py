"""What is written and checked once an episode that IK solved has been recorded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import IkResult, Reference
from reenact.errors import ReenactError
from reenact.files import staged, write_text
from reenact.progress import mention
from reenact.trace import Trace

ARRAYS, PLOT = "ik.npz", "ik_error.png"


def write_ik_files(folder: Path, reference: Reference, dataset: str) -> None:
    if not (ik := reference.ik):
        return
    approach = np.empty((0, len(reference.joint_names))) if reference.approach is None else reference.approach
    arrays: dict[str, Any] = ik.arrays | {"joint_names": np.array(reference.joint_names), "approach_qpos": approach}
    arrays["tools"] = np.array(ik.tools)
    with staged(folder / ARRAYS) as draft:
        np.savez(draft, **arrays)
    with staged(folder / PLOT) as draft:
        _plot_errors(ik, draft)
    mention(f"saved: {folder / ARRAYS} and {PLOT}")
    if ik.placement:
        from reenact.retarget.tools.fit import FITTED_FILE
        from reenact.retarget.tools.table import calibration_text

        write_text(folder / FITTED_FILE, calibration_text(ik.placement, dataset))
        mention(f"saved: {folder / FITTED_FILE}, for --deployment-calibration")


def require_reachable(folders: Iterable[Path]) -> None:
    """Enforce `--strict-ik`. This runs after all episodes are recorded and rendered, so that none is lost."""
    lines = []
    for folder in folders:
        reference = Trace(folder).reference()
        if reference and (ik := reference.ik) and ik.unreachable.any():
            lines.append(
                f"episode {reference.episode} is up to {100 * ik.position_error_m.max():.2f} cm and "
                f"{ik.rotation_error_deg.max():.1f}° off; {100 * ik.position_threshold_m:g} cm and "
                f"{ik.rotation_threshold_deg:g}° are allowed. See {folder / PLOT}"
                + (", and try --placement auto." if ik.table_profile and not ik.placement else ".")
            )
    if lines:
        raise ReenactError("--strict-ik: " + "\n  ".join(lines))


def _plot_errors(ik: IkResult, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((12, 6.4), layout="constrained")
    panels = {
        "position error, cm": (100 * ik.position_error_m, 100 * ik.position_threshold_m),
        "rotation error, degrees": (ik.rotation_error_deg, ik.rotation_threshold_deg),
    }
    for axes, (label, (errors, threshold)) in zip(figure.subplots(2, sharex=True), panels.items(), strict=True):
        axes.plot(ik.time, errors, label=list(ik.tools))
        axes.axhline(threshold, color="tab:red", linewidth=1, label="threshold")
        axes.set(ylabel=label, ylim=(0, None), xmargin=0)
    axes.set_xlabel("time, s")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    figure.savefig(path, dpi=100)
