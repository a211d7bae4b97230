"""`reenact fit` on real recordings, and its optimiser against `mujoco.sysid`'s. It needs REENACT_SAMPLES."""

import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import run, show
from threadpoolctl import threadpool_limits

from reenact.pipeline.fit.arm_model import ArmModel
from reenact.pipeline.fit.episodes import split_episodes
from reenact.pipeline.fit.estimate import Problem, estimate
from reenact.settings.batch import FitSettings

SAMPLES = Path(os.environ["REENACT_SAMPLES"])
# The greatest mean gap in rad, and the most seconds.
TARGETS = {
    "arms/so101_normalised": (0.009, 15),
    "arms/so101_bimanual_degrees": (0.012, None),
    "lerobot_g1_inspire": (None, None),
}


def whole_command(name: str, out: Path) -> None:
    began, (most_gap, most_seconds) = time.perf_counter(), TARGETS[name]
    run("fit", SAMPLES / name, "--out", out)
    seconds = time.perf_counter() - began
    before, after = (line.split()[2:4] for line in out.read_text().splitlines()[2:4])
    gaps = f"{', '.join(before)} to {', '.join(after)} rad"
    show(f"{name}, mean and 99%", gaps, str(most_gap or ""), float(after[0]) <= (most_gap or 0))
    show(
        "  the whole command",
        f"{seconds:.1f} s",
        f"{most_seconds} s" * bool(most_seconds),
        seconds <= (most_seconds or 0),
    )


def against_sysid(name: str) -> None:
    """Both get the same model, residuals, bounds and first guess. The gap is that model's, which has no contacts."""
    from mujoco import sysid

    split = split_episodes(FitSettings.of(dataset=SAMPLES / name))
    arm = ArmModel(split.robot, split.joints)
    fitted, held_out = ([arm.recording(each) for each in part] for part in (split.fitted, split.held_out))
    problem, unknowns = Problem(split.robot, arm, fitted), sysid.ParameterDict()
    unknowns.add(sysid.Parameter("all", np.zeros(len(problem.kinds)), *problem.bounds))

    def residuals(x: np.ndarray, _: object) -> tuple[list[np.ndarray], None, None]:
        columns = np.column_stack([problem.residuals(each).ravel() for each in x.reshape(len(x), -1).T])
        return [columns if x.ndim > 1 else columns[:, 0]], None, None

    def theirs(optimiser: str) -> dict[str, np.ndarray]:
        found, _ = sysid.optimize(unknowns, residuals, optimiser, verbose=False, max_iters=25)
        return problem.values(found.as_vector())

    ways = {"reenact": lambda: estimate(split.robot, arm, fitted).values}
    ways |= {f"mujoco.sysid, {each}": lambda each=each: theirs(each) for each in ("mujoco", "scipy")}
    for label, way in ways.items():
        began, values = time.process_time(), way()
        seconds, gap = time.process_time() - began, np.abs(arm.errors(values, held_out)).mean()
        show(f"  {label}", f"{seconds:.1f} CPU s, {gap:.4f} rad")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate(TARGETS):
            whole_command(name, Path(scratch, f"{number}.yaml"))
    if find_spec("plotly"):
        with threadpool_limits(1):
            against_sysid("arms/so101_normalised")
    else:
        print("Install mujoco[sysid] to compare with it.")
