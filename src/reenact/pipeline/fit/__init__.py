"""`reenact fit`: a robot's file whose servos follow a recording's commands as the real ones did."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from reenact.config import built_in
from reenact.control import Controllers
from reenact.data import CONTROL_HZ, Array
from reenact.errors import InputError
from reenact.files import check_new, remove_stale_drafts, staged_new_files
from reenact.pipeline.fit.arm_model import OF_EACH_JOINT, SHARED, ArmModel, Values
from reenact.pipeline.fit.base_height import needed_height
from reenact.pipeline.fit.episodes import Split, split_episodes
from reenact.pipeline.fit.result import Fit, Gap
from reenact.pipeline.joint_plot import plot_joints
from reenact.pipeline.replay.stepping import lock_step, start_simulation
from reenact.progress import Notes
from reenact.robots import HandedRobot, Robot, load_robot
from reenact.robots.config import ServosConfig
from reenact.robots.loading import is_robot_file
from reenact.settings.batch import FitSettings


def fit(settings: FitSettings) -> Fit:
    from reenact.pipeline.fit.estimate import estimate  # It imports SciPy's optimisers.

    out = Path(settings.out).expanduser()
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out {out}: a robot's file must end in .yaml, as in --out my_arm.yaml.")
    check_new(out)
    check_new(plot := out.with_suffix(".png"))
    remove_stale_drafts(out.parent, below=False)
    split = split_episodes(settings)
    Notes().say(split.fitted[0].notes)
    robot, arm = split.robot, ArmModel(split.robot, split.joints)
    with threadpool_limits(1):  # The rollouts have the cores.
        found = estimate(robot, arm, [arm.recording(each) for each in split.fitted])
    changes: dict[str, Any] = {"servos": _as_config(split.joints, found.values)}
    if raised := needed_height(robot, split.fitted):
        changes["base_height"] = round(robot.config.base_height + raised, 4)

    before, after = (_played(each, split) for each in (robot, _changed(robot, changes)))
    real = [np.column_stack([each.measured[name] for name in split.joints]) for each in split.held_out]
    gaps = _gap(before, real, split), _gap(after, real, split)
    result = Fit(out, plot, split.fitted_on, split.measured_on, *gaps, raised, found.undetermined, found.at_bounds)
    with staged_new_files(out.parent, first=out.name) as draft:
        keys = {"extends": _name_from(out.parent, robot), **msgspec.to_builtins(changes)}
        text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, width=160, allow_unicode=True)
        (draft / out.name).write_text("".join(f"# {line}\n" for line in result.summary) + text, "utf-8")
        _plot(draft / plot.name, split, before[0], after[0], real[0])
    return result


def _as_config(joints: list[str], values: Values) -> ServosConfig:
    def rounded(kinds: tuple[str, ...], joint: int) -> dict[str, float]:
        return {kind: round(float(f"{values[kind][joint]:.4g}"), 6) for kind in kinds}

    of_joints = {name: rounded(OF_EACH_JOINT, joint) for joint, name in enumerate(joints)}
    return msgspec.convert({"joints": of_joints, **rounded(SHARED, 0)}, ServosConfig)


def _changed(robot: Robot, keys: dict[str, Any]) -> Robot:
    bare = load_robot(robot.source)
    fitted = Robot(bare.path, msgspec.structs.replace(bare.config, **keys), bare.source)
    return HandedRobot(fitted, str(robot.hands_path)) if isinstance(robot, HandedRobot) else fitted


def _played(robot: Robot, split: Split) -> list[Array]:
    """Replay each held-out episode in full simulation, and return the positions (T, J) of the fitted joints."""
    control = replace(split.settings.control, controller="decoupled" if robot.floating else "pd")
    controllers, runs = Controllers(robot, control), []
    for reference in split.held_out:
        controller, info = controllers.choose(reference)
        simulation = start_simulation(robot, reference, info, split.settings)
        for _ in lock_step(simulation, controller, reference):
            pass
        runs.append(simulation.qpos_by_frame[:, simulation.header.layout.qpos_index[robot.index(split.joints)]])
    return runs


def _gap(simulated: list[Array], real: list[Array], split: Split) -> Gap:
    errors = [(ours - theirs[: len(ours)])[split.first_judged :] for ours, theirs in zip(simulated, real, strict=True)]
    if not sum(map(len, errors)):
        raise InputError(f"The replay ends before {split.measured_on}. `reenact replay --source action` says why.")
    return Gap.of(np.vstack(errors))


def _name_from(folder: Path, robot: Robot) -> str:
    """Return the value of `extends` that names `robot` from a file in `folder`."""
    if not is_robot_file(robot.source):
        return robot.source
    return robot.name if robot.path in built_in("robot").values() else os.path.relpath(robot.path, folder.resolve())


def _plot(file: Path, split: Split, before: Array, after: Array, real: Array) -> None:
    means = dict(zip(split.joints, np.abs(after - real[: len(after)]).mean(axis=0), strict=True))
    runs = [(np.arange(len(run)) / CONTROL_HZ, dict(zip(means, run.T, strict=True))) for run in (before, after, real)]
    plot_joints(file, means, ["before the fit", "after the fit", f"real, episode {split.held_out[0].episode}"], *runs)
