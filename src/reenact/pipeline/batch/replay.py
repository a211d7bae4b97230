"""Replaying many episodes, each as a repeatable task for any process."""

import dataclasses
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from reenact.control import Controller
from reenact.data import Placement
from reenact.datasets import Dataset
from reenact.errors import InputError
from reenact.pipeline.batch.workers import raise_if_shared, raise_together, run_tasks
from reenact.pipeline.output import output_folder
from reenact.pipeline.replay.ik_files import require_reachable
from reenact.pipeline.replay.plan import Plan, plan_run
from reenact.pipeline.replay.replayer import Replayer
from reenact.pipeline.replay.resume import check_same_settings, earlier_files
from reenact.progress import Notes
from reenact.settings import ReplayJobSettings
from reenact.trace.report import read_report

_local = threading.local()


@dataclasses.dataclass(frozen=True)
class ReplayJob:
    """What a worker needs to play any episode of a run. It keeps its models from one to the next."""

    settings: ReplayJobSettings
    placement: Placement | None
    earlier_files: dict[int, list[str]]
    identity: object
    """Distinguishes this run from another with the same settings, whose files may have changed since."""

    def __call__(self, episode: int) -> Path:
        return self.replayer().play(episode)

    def replayer(self) -> Replayer:
        if getattr(_local, "job", None) != self:
            plan = plan_run(self.settings.updated(out=None, placement="profile"), None, self.earlier_files)
            _local.replayer = Replayer(dataclasses.replace(plan, settings=self.settings, placement=self.placement))
            _local.job = self
        replayer: Replayer = _local.replayer
        return replayer


def replay(
    settings: ReplayJobSettings, dataset: Dataset | None = None, controller: Controller | None = None
) -> Iterator[Path]:
    """Play the chosen episodes, and yield each one's folder as it finishes.

    `dataset` and `controller` are in-memory objects that replace those named in the settings.
    """
    if (settings.workers.changed() or settings.resume) and (dataset or controller is not None):
        raise InputError("jobs, scheduler and resume need files. Leave them out for episodes or controllers in memory.")
    plan, workers, folders = checked_plan(settings, dataset=dataset), settings.workers, []
    errors, notes = dict[int, Exception](), Notes()
    play: Callable[[int], Path]
    if workers.scheduler or (len(plan.episodes) > 1 and workers.jobs > 1):
        play = job_of(plan, settings)
    else:
        play = Replayer(plan, notes if len(plan.episodes) == 1 else None, controller).play
    for episode, result in run_tasks(play, plan.episodes, workers, "replay"):
        if isinstance(result, Exception):
            raise_if_shared(result, errors.values())
            errors[episode] = result
        else:
            notes.say(read_report(result)["notes"])
            folders.append(result)
            yield result
    raise_together(errors, len(plan.episodes))
    require_reachable(folders if settings.retarget.strict_ik else ())


def checked_plan(settings: ReplayJobSettings, *, judges_again: bool = False, dataset: Dataset | None = None) -> Plan:
    if settings.control.controller == "node":
        raise InputError("A ROS node can control only the graph. Use: reenact ros2 launch reenact replay.launch.py")
    if settings.control.controller == "external" and (settings.workers.jobs > 1 or settings.workers.scheduler):
        raise InputError("There is one external controller, so it takes one episode at a time. Leave out --jobs.")
    if not settings.resume:
        return plan_run(settings, dataset)
    if not settings.out:
        raise InputError("--resume continues an earlier run. Name its folder with --out.")
    check_same_settings(settings, judges_again=judges_again)
    plan = plan_run(dataclasses.replace(settings, out=None), dataset, earlier_files(settings))
    Replayer(plan := dataclasses.replace(plan, settings=settings)).check_resumable()
    return plan


def job_of(plan: Plan, settings: ReplayJobSettings) -> ReplayJob:
    run = output_folder(settings.out)
    if settings.workers.scheduler:  # A cluster's workers have working folders of their own.
        settings, run = settings.with_absolute_paths(), run.absolute()
    return ReplayJob(dataclasses.replace(settings, out=str(run)), plan.placement, plan.earlier_files, uuid.uuid4())
