"""The Python API. Keywords are `config` and the command line's flags, with `_` for `-`. See docs/guides/python.md."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from reenact.control import Controller
from reenact.control.protocol import check_controller
from reenact.data import Episode, Finding, IkResult, Reference, State
from reenact.data.command import Actuation, Command, ControllerInfo, GiveUp, Teleport
from reenact.data.parts import HandMotion, SceneChoice, Tokens, ToolPaths
from reenact.data.skeleton import Skeleton
from reenact.datasets.sequence import Episodes, InMemory
from reenact.errors import InputError, ReenactError
from reenact.pipeline import fit as fitting
from reenact.pipeline.analysis import audit as auditing
from reenact.pipeline.analysis import evaluation as evaluating
from reenact.pipeline.analysis.audit import Audit
from reenact.pipeline.analysis.evaluation import Evaluation
from reenact.pipeline.analysis.verify import verify
from reenact.pipeline.batch import render as rendering
from reenact.pipeline.batch import replay as replaying
from reenact.pipeline.fit import Fit
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.plan import plan_run
from reenact.pipeline.replay.retargeting import make_reference
from reenact.pipeline.run_file import with_run_file
from reenact.progress import Notes
from reenact.robots import HandedRobot, Robot, load_robot
from reenact.settings import ControlSettings, Options, ReplaySettings, StageSettings
from reenact.settings.batch import (
    AuditSettings,
    EvaluateSettings,
    ExportJobSettings,
    FitSettings,
    GenerateSettings,
    RenderManySettings,
    ReplayJobSettings,
)
from reenact.settings.dataset import WholeDatasetSettings
from reenact.settings.option import is_given
from reenact.settings.scope import Scope
from reenact.trace import Trace, TraceArrays

__all__ = [
    "Actuation",
    "Audit",
    "Command",
    "Controller",
    "ControllerInfo",
    "Episode",
    "Evaluation",
    "Finding",
    "Fit",
    "GiveUp",
    "HandMotion",
    "IkResult",
    "InputError",
    "ReenactError",
    "Reference",
    "Robot",
    "SceneChoice",
    "Skeleton",
    "State",
    "Teleport",
    "Tokens",
    "ToolPaths",
    "Trace",
    "TraceArrays",
    "audit",
    "evaluate",
    "export",
    "fit",
    "generate",
    "load_robot",
    "open_dataset",
    "render_trace",
    "replay",
    "retarget_episode",
    "verify",
]

type PathLike = str | os.PathLike[str]
type Selection = int | str | Iterable[int]
"""One episode's number, several, or text such as `0,3,7-9` or `all`."""


def open_dataset(path: PathLike, **settings: Any) -> Sequence[Episode]:
    """Open a file, a folder, a Hugging Face dataset id or a sample, and return its episodes.

    Each episode is read and checked when it is accessed. `settings` are the flags for reading a dataset, such as
    `source_fps`. With `angle_unit="deg"`, every column is treated as a hinge until the episode is retargeted.
    """
    return Episodes(_checked(WholeDatasetSettings, dataset=path, **settings))


def retarget_episode(episode: Episode, robot: Robot | PathLike, **settings: Any) -> Reference:
    """Retarget an episode to a robot, and return the reference at 50 Hz. Its `notes` list the choices made."""
    if not isinstance(episode, Episode):
        raise InputError("retarget_episode takes one Episode, such as open_dataset(path)[0].")
    options = _checked(StageSettings, episode=episode.index, **_robot_flags(robot) | settings)
    episode = plan_run(ReplaySettings.of(**options.values()), InMemory(episode)).load(episode.index)
    is_ready = not episode.hand and "hands" not in settings
    model = robot if isinstance(robot, Robot) and is_ready else ModelCache(options).robot(episode)
    reference = make_reference(episode, model, options)
    if options.retarget.strict_ik and reference.ik and reference.ik.unreachable.any():
        raise ReenactError("strict_ik: a target is out of reach. Without the flag, `reference.ik` says where.")
    return reference


def replay(
    dataset: PathLike | Episode | Sequence[Episode] | None = None,
    *,
    robot: Robot | PathLike | None = None,
    controller: Controller | str | None = None,
    episode: Selection | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> list[Path]:
    """Run `reenact replay`, and return the folder of each episode.

    `dataset` is a path, an `Episode` or a list of episodes. `controller` is a name or a `Controller` object.
    Episodes in memory are all played by default, and are numbered by their `index`, or by their position if none has
    one. Episodes and controllers in memory cannot be combined with `jobs`, `scheduler` or `resume`.
    """
    held, own = None, None
    if not isinstance(dataset, str | os.PathLike | None):
        held = InMemory(dataset)
        dataset, episode = "the episodes in memory", "all" if episode is None else episode
    if not isinstance(controller, str | None):
        own, controller = controller, f"{type(controller).__module__}:{type(controller).__qualname__}"
        if isinstance(own, type):
            raise InputError(f"{own.__name__} is a class. Give an object of it, as in controller={own.__name__}().")
        check_controller(own, controller)
        Notes().say(ControlSettings.picked_from(settings).unused_notes(list(Scope)))
    flags = _robot_flags(robot) | settings
    options = _checked(
        ReplayJobSettings, "dataset", dataset=dataset, controller=controller, episode=episode, out=out, **flags
    )
    return sorted(replaying.replay(options, held, own), key=lambda folder: int(folder.name.rpartition("_")[2]))


def generate(
    dataset: PathLike | None = None,
    *,
    count: int | None = None,
    robot: Robot | PathLike | None = None,
    episode: Selection | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Path:
    """Run `reenact generate`, and return the run folder."""
    from reenact.pipeline.generating import job

    flags = {"dataset": dataset, "count": count, "episode": episode, "out": out} | _robot_flags(robot) | settings
    *_, summary = job.generate(_checked(GenerateSettings, "dataset", **flags))
    return summary.parent


def render_trace(trace: Trace | PathLike | None = None, *, out: PathLike | None = None, **settings: Any) -> list[Path]:
    """Run `reenact render`, and return the files that were written."""
    return rendering.render(_checked(RenderManySettings, "trace", trace=trace, out=out, **settings))


def export(
    run: Trace | PathLike | None = None,
    *,
    to: str | None = None,
    out: PathLike | None = None,
    episode: Selection | None = None,
    **settings: Any,
) -> Path:
    """Run `reenact export`, and return the path that was written, or the folder of several motion files."""
    from reenact.pipeline import export as exporting

    job = _checked(ExportJobSettings, "trace", "to", "out", trace=run, to=to, out=out, episode=episode, **settings)
    return exporting.export(Path(job.trace), job.to, Path(job.out), job.episode, job)


def audit(
    dataset: PathLike | None = None,
    *,
    robot: Robot | str | Iterable[PathLike] | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Audit:
    """Run `reenact audit`, and return its results."""
    return auditing.audit(
        _checked(AuditSettings, "dataset", dataset=dataset, out=out, **_robot_flags(robot) | settings)
    )


def evaluate(
    motions: PathLike | None = None,
    *,
    policy: PathLike | Iterable[PathLike] | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Run `reenact evaluate`, and return its results."""
    return evaluating.evaluate(
        _checked(EvaluateSettings, "dataset", dataset=motions, policy=policy, out=out, **settings)
    )


def fit(
    dataset: PathLike | None = None,
    *,
    robot: Robot | PathLike | None = None,
    episode: Selection | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Fit:
    """Run `reenact fit`, and return its results."""
    flags = _robot_flags(robot) | settings
    return fitting.fit(_checked(FitSettings, "dataset", "out", dataset=dataset, episode=episode, out=out, **flags))


def _checked[T: Options](kind: type[T], /, *required: str, **given: Any) -> T:
    given = with_run_file(given, kind.options())
    for name in (name for name in required if not is_given(given.get(name))):
        raise InputError(f"`{name}` is required. Give it as an argument, or in the file that `config` names.")
    return kind.of(**given).with_checked_paths()


def _robot_flags(robot: object) -> dict[str, Any]:
    """Return the flags that load this robot. A trace stores them, so that other commands can load it again."""
    if isinstance(robot, Robot):
        return {"robot": robot.source, "hands": robot.hands_path if isinstance(robot, HandedRobot) else "none"}
    return {"robot": robot}
