"""The verdict that decides whether an episode is exported. Runs of earlier releases get the current checks first."""

from dataclasses import replace
from functools import lru_cache

from reenact.config import built_in
from reenact.data import Episode, Outcome, Reference
from reenact.datasets import Dataset, load_episode, open_reader
from reenact.errors import DamageError, InputError, ReenactError
from reenact.pipeline.replay.data_checks import DataChecks
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.verdict import check_trace, has_todays_checks
from reenact.progress import Notes
from reenact.settings import DatasetSettings, ReplaySettings
from reenact.trace import Trace

_notes = Notes()


def judged(trace: Trace) -> Outcome:
    stored = trace.outcome or trace.stored_outcome
    if has_todays_checks(stored) or trace.header.source != "sim" or (reference := trace.reference()) is None:
        return stored
    settings, episode = ReplaySettings.picked_from(trace.header.settings), _checked_source(trace, reference)
    of_data = (episode and episode.data_findings) or ()
    if episode:
        findings = (*(reference.data_findings or ()), *of_data)
        reference = replace(reference, data_findings=findings, data_checks=episode.data_checks, origin=episode.origin)
    # A trace may come from anyone, and a robot's own file may lead to a xacro file, which is a program.
    robot, hands = settings.model.robot_for(reference.origin.robot), settings.model.hands or reference.hands
    if robot in built_in("robot") and hands in (None, "none", *built_in("hand")):
        try:
            return check_trace(trace, _models(settings).robot(reference), settings.checks, reference)
        except DamageError:
            raise
        except ReenactError as error:
            _notes.say([f"The motion of an earlier release's run cannot be checked again. {error}"])
    checks = stored.checks and (*stored.checks, *reference.data_checks)
    return replace(stored, findings=(*stored.findings, *of_data), checks=checks)


def source_settings(trace: Trace, dataset: str | None) -> DatasetSettings:
    """Return the settings with which the run read its dataset, which is now at `dataset`."""
    stored = trace.header.settings
    # A trace may come from anyone, and must not choose code to import.
    format = None if ":" in str(stored.get("format")) else stored.get("format")
    return DatasetSettings.picked_from(stored, dataset=dataset or stored.get("dataset"), format=format)


def changed_files(episode: Episode, reference: Reference) -> list[str]:
    """Return the files of a re-read episode that differ from those that the run read."""
    return [name for name, digest in episode.inputs.items() if reference.inputs.get(name, digest) != digest]


def _checked_source(trace: Trace, reference: Reference) -> Episode | None:
    """Return the source episode with its data findings, or None if it has no actions, is missing or has changed."""
    if not any(name.endswith(("meta/info.json", ".hdf5", ".h5")) for name in reference.inputs):
        return None
    settings = source_settings(trace, reference.origin.dataset)
    try:
        dataset, checks = _opened(settings)
        episode = load_episode(dataset, reference.episode, settings)
        if changed_files(episode, reference):
            raise InputError(f"{settings.dataset} has changed since the run.")
        return checks.checked(episode)
    except ReenactError as error:
        _notes.say([f"Warning: the actions of an earlier release's run were never checked, and cannot be now. {error}"])
        return None


@lru_cache(maxsize=1)
def _opened(settings: DatasetSettings) -> tuple[Dataset, DataChecks]:
    dataset = open_reader(settings)
    return dataset, DataChecks(dataset, ())


@lru_cache(maxsize=1)
def _models(settings: ReplaySettings) -> ModelCache:
    return ModelCache(settings)
