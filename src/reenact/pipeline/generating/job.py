"""Generating a run of episodes, each as a repeatable task for any process."""

import dataclasses
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from reenact.errors import InputError
from reenact.pipeline.batch.workers import raise_if_shared, raise_together, run_tasks
from reenact.pipeline.generating.attempts import Generator
from reenact.pipeline.generating.summary import write_summary
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.replay.plan import plan_run
from reenact.pipeline.replay.resume import check_same_settings, check_same_sources, whole_episodes
from reenact.progress import Notes, say
from reenact.settings.batch import GenerateSettings
from reenact.trace.folders import episode_folder, episode_number

_local = threading.local()


@dataclasses.dataclass(frozen=True)
class _Job:
    settings: GenerateSettings
    identity: object
    sources: tuple[int, ...] = ()

    def __call__(self, number: int) -> Path:
        return self.generator().episode(number, self.sources[number % len(self.sources)])

    def generator(self) -> Generator:
        if getattr(_local, "identity", None) != self.identity:
            _local.generator = Generator(plan_run(self.settings.updated(out=None)), self.settings)
            _local.identity = self.identity
        generator: Generator = _local.generator
        return generator


def generate(settings: GenerateSettings) -> Iterator[Path]:
    """Yield each new episode's folder as it finishes, and then the run's summary file."""
    if settings.control.controller not in ("auto", "pd"):
        raise InputError(f"Episodes are generated under pd, not {settings.control.controller}. Leave out --controller.")
    if settings.resume and not settings.out:
        raise InputError("--resume continues an earlier run. Name its folder with --out.")
    check_same_settings(settings)
    plan, run = plan_run(settings.updated(out=None)), output_folder(settings.out)
    check_free(run, () if settings.resume else (episode_folder(run, number) for number in range(settings.count)))
    if settings.workers.scheduler:  # A cluster's workers have working folders of their own.
        settings, run = settings.with_absolute_paths(), run.absolute()
    job = _Job(dataclasses.replace(settings, out=str(run)), uuid.uuid4())
    job = dataclasses.replace(job, sources=_usable(job.generator(), plan.episodes))
    done = set()
    for folder, report in whole_episodes(settings):
        source = job.sources[episode_number(folder) % len(job.sources)]
        check_same_sources(folder, report, source, job.generator().source(source)[0].episode.inputs)
        done.add(episode_number(folder))
    count = max(settings.count, max(done, default=-1) + 1)  # The summary covers every episode in the folder.
    numbers, errors = [number for number in range(count) if number not in done], dict[int, Exception]()
    for number, result in run_tasks(job, numbers, settings.workers, "generate"):
        if isinstance(result, Exception):
            raise_if_shared(result, errors.values())
            errors[number] = result
        else:
            yield result
    raise_together(errors, count)
    yield write_summary(run, count)


def _usable(generator: Generator, episodes: list[int]) -> tuple[int, ...]:
    """Return the demonstrations that succeed with their objects unmoved."""
    usable, refusals, notes = [], [], Notes()
    for index in episodes:
        try:
            notes.say(generator.source(index)[0].notes)
            usable.append(index)
        except InputError as error:
            refusals.append(error)
    if not usable:
        raise refusals[0]
    for refusal in refusals:
        say(f"Left out: {refusal}")
    return tuple(usable)
