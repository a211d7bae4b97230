"""What is written and checked once an episode that IK solved has been recorded."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Reference
from reenact.errors import ReenactError
from reenact.files import staged
from reenact.pipeline.replay.error_plot import plot_errors
from reenact.progress import mention
from reenact.retarget.tools.fit import FITTED_FILE
from reenact.retarget.tools.table import calibration_text
from reenact.settings import ReplaySettings

ARRAYS, PLOT = "ik.npz", "ik_error.png"


def after_recording(folder: Path, reference: Reference, settings: ReplaySettings) -> None:
    if (ik := reference.report.get("ik")) is None:
        return
    arrays: dict[str, Any] = {key[3:]: track for key, track in reference.tracks.items() if key.startswith("ik/")}
    arrays["joint_names"] = np.array(reference.joint_names)
    arrays["approach_qpos"] = np.reshape(reference.meta["approach_qpos"], (-1, len(reference.joint_names)))
    with staged(folder / ARRAYS) as draft:
        np.savez(draft, **arrays)
    panels = {
        "position error, cm": (100 * arrays["position_error_m"], 100 * ik["position_threshold_m"]),
        "rotation error, degrees": (arrays["rotation_error_deg"], ik["rotation_threshold_deg"]),
    }
    with staged(folder / PLOT) as draft:
        plot_errors(arrays["time"], panels).save(draft)
    mention(f"saved: {folder / ARRAYS} and {PLOT}")
    if placement := ik.get("placement"):
        fitted_to = {"dataset": settings.dataset, "episodes": placement["episodes"]}
        with staged(folder / FITTED_FILE) as draft:
            draft.write_text(calibration_text(placement["robot"], placement["robot_from_table"], fitted_to), "utf-8")
        mention(f"saved: {folder / FITTED_FILE}, for --deployment-calibration")
    if settings.strict_ik and ik["unreachable"]:
        raise ReenactError(
            f"--strict-ik: episode {reference.episode} is up to {100 * ik['position_error_max_m']:.2f} cm and "
            f"{ik['rotation_error_max_deg']:.1f}° off; {100 * ik['position_threshold_m']:g} cm and "
            f"{ik['rotation_threshold_deg']:g}° are allowed. See {folder / PLOT}, and try --placement auto."
        )
