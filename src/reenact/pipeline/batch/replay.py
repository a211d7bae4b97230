"""Replaying many episodes: each is a task that any process can do, and do again."""

import dataclasses
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reenact.errors import InputError
from reenact.pipeline.batch.workers import raise_together, run_tasks
from reenact.pipeline.output import output_folder
from reenact.pipeline.replay.plan import Plan, plan_run
from reenact.pipeline.replay.replayer import Replayer
from reenact.pipeline.replay.resume import check_same_settings
from reenact.progress import Notes
from reenact.settings.batch import ReplayJobSettings
from reenact.trace.report import read_report

_local = threading.local()


@dataclasses.dataclass(frozen=True)
class ReplayJob:
    """What a worker needs to play any episode of a run. It keeps its models from one to the next."""

    settings: ReplayJobSettings
    placement: dict[str, Any] | None
    identity: object
    """Tells this run from another with the same settings, whose files may since have changed."""

    def __call__(self, episode: int) -> Path:
        return self.replayer().play(episode)

    def replayer(self) -> Replayer:
        if getattr(_local, "job", None) != self:
            plan = plan_run(dataclasses.replace(self.settings, out=None, placement="profile"))
            _local.replayer = Replayer(dataclasses.replace(plan, settings=self.settings, placement=self.placement))
            _local.job = self
        replayer: Replayer = _local.replayer
        return replayer


def replay(settings: ReplayJobSettings) -> Iterator[Path]:
    """Play the chosen episodes, giving each one's folder as it is finished."""
    plan = checked_plan(settings)
    if len(plan.episodes) == 1 and not settings.scheduler:
        yield Replayer(plan, Notes()).play(plan.episodes[0])
        return
    errors, notes = dict[int, Exception](), Notes()
    for episode, result in run_tasks(job_of(plan, settings), plan.episodes, settings, "replay"):
        if isinstance(result, Exception):
            if any(str(result) == str(earlier) for earlier in errors.values()) and isinstance(result, InputError):
                raise result  # The same words twice: the fault is the run's, not an episode's.
            errors[episode] = result
        else:
            notes.say(read_report(result)["notes"])
            yield result
    raise_together(errors, len(plan.episodes))


def checked_plan(settings: ReplayJobSettings, *, judges_again: bool = False) -> Plan:
    if settings.controller == "node":
        raise InputError("A ROS node can control only the graph. Use: reenact ros2 launch reenact replay.launch.py")
    if settings.controller == "external" and (settings.jobs > 1 or settings.scheduler):
        raise InputError("There is one external controller, so it takes one episode at a time. Leave out --jobs.")
    if not settings.resume:
        return plan_run(settings)
    if not settings.out:
        raise InputError("--resume goes on in the folder of an earlier run. Name it with --out.")
    check_same_settings(Path(settings.out).expanduser(), settings, judges_again=judges_again)
    return dataclasses.replace(plan_run(dataclasses.replace(settings, out=None)), settings=settings)


def job_of(plan: Plan, settings: ReplayJobSettings) -> ReplayJob:
    values = settings.values() | {"out": str(output_folder(settings.out))}
    for name in _PATHS if settings.scheduler else ():  # A cluster's workers have working folders of their own.
        if values[name] and ((path := Path(str(values[name])).expanduser()).exists() or name == "out"):
            values[name] = str(path.absolute())
    return ReplayJob(ReplayJobSettings.parse(values), plan.placement, uuid.uuid4())


_PATHS = ("out", "dataset", "robot", "scene", "hands", "policy", "rig", "deployment_calibration")
