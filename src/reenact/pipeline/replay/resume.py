"""Recovering an interrupted run, and resuming it only with the same inputs and settings."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from reenact.errors import DamageError, InputError
from reenact.files import remove_stale_drafts
from reenact.progress import say
from reenact.render.outputs import damaged_output
from reenact.settings import CheckSettings, ReplayJobSettings, ReplaySettings
from reenact.settings.batch import GenerateSettings
from reenact.trace import DATA_FILE, REPORT, TRACE, Trace, find_traces, inputs_of, is_being_written, read_report
from reenact.trace.folders import SET_ASIDE, episode_number
from reenact.trace.integrity import check_episode
from reenact.trace.recorder import store_assets
from reenact.trace.recovery import close_cut_off, set_aside_to_redo
from reenact.wire.header import Header, dataset_files
from reenact.wire.text import to_plain


def earlier_reports(settings: ReplaySettings) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the folder and the report of each readable episode of the resumed run, if there is one."""
    if isinstance(settings, ReplayJobSettings) and settings.resume and settings.out:
        for folder in find_traces(Path(settings.out).expanduser()):
            with contextlib.suppress(DamageError, FileNotFoundError):
                yield folder, read_report(folder)


def whole_episodes(settings: ReplaySettings) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Return the `earlier_reports` whose episodes are finished and intact."""
    return ((folder, report) for folder, report in earlier_reports(settings) if not _fault(folder))


def check_same_settings(settings: ReplaySettings, *, judges_again: bool = False) -> None:
    """Refuse to resume with other settings. The checks' limits may differ only if the job `judges_again`."""
    for folder, report in itertools.islice(whole_episodes(settings), 1):
        now = settings.result_affecting() | ({} if judges_again else settings.checks.values())
        if not settings.model.robot:  # The dataset chooses it, and the inputs have its hash.
            del now["robot"]
        _refuse_other_settings(folder, report, now)


def check_same_inputs(folder: Path, header: Header) -> None:
    """Refuse to resume unless the finished episode in `folder` has the same inputs and settings as `header`."""
    report, limits = read_report(folder), CheckSettings.options()
    _refuse_other_settings(folder, report, {key: each for key, each in header.settings.items() if key not in limits})
    then, now = report["inputs"], inputs_of(header)
    _refuse_changes(folder, [name for name in then.keys() | now.keys() if then.get(name) != now.get(name)])


def check_same_sources(folder: Path, report: Mapping[str, Any], source: int, inputs: Mapping[str, str]) -> None:
    """Refuse to resume unless the episode in `folder` was generated from this demonstration, with these files."""
    changed = [f"dataset/{name}" for name, each in inputs.items() if report["inputs"].get(f"dataset/{name}") != each]
    _refuse_changes(
        folder, changed if report.get("generate", {}).get("source_episode") == source else ["demonstration"]
    )


def earlier_files(settings: ReplaySettings) -> dict[int, list[str]]:
    """Return the names of the dataset files that each episode of the resumed run read."""
    return {
        episode_number(folder): dataset_files(report["inputs"])
        for folder, report in earlier_reports(settings)
        if report["episode"] == episode_number(folder)
    }


def earlier_tracker(settings: ReplaySettings) -> str | None:
    """Return the fallback tracker that `auto` chose in the resumed run, if any, so that the run keeps it."""
    for _, report in itertools.islice(whole_episodes(settings), 1):
        if report["stand_in_for"] or report["controller"] == "twist2":
            return str(report["controller"])
    return None


def clear_unless_finished(folder: Path, header: Header, *, drawn: bool = False) -> bool:
    """Return True if the episode, and its videos if it is `drawn`, are finished and intact.

    Otherwise, set aside whatever an earlier attempt left in `folder`.
    """
    if not folder.exists():
        return False
    if is_being_written(folder / TRACE / DATA_FILE):
        raise InputError(f"Another process is writing {folder}. Wait for it, or give another output folder.")
    remove_stale_drafts(folder)
    if not (fault := _fault(folder) or (drawn and damaged_output(folder))):
        check_same_inputs(folder, header)
        store_assets(folder.parent, header.scene)
        return True
    if any(folder.iterdir()):
        set_aside_to_redo(folder, fault)
    return False


def _fault(folder: Path) -> str | None:
    """Return why the episode must be repeated, or None if it is intact."""
    if not (folder / REPORT).exists():
        return f"{folder} was not finished"
    try:
        check_episode(trace := Trace(folder))
    except DamageError as error:
        return error.problem
    if trace.header.episode != episode_number(folder):
        return f"{folder} holds episode {trace.header.episode}"
    return f"{folder}: {trace.doubt}" if trace.doubt else None


def _refuse_other_settings(folder: Path, report: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Refuse changed settings, except file paths (hashes are compared instead) and settings that the run lacks."""
    then, options = report["settings"], GenerateSettings.options()
    changed = [name for name, value in to_plain(now).items() if then.get(name, value) != value]
    if "dataset/object" not in report["inputs"]:  # Only a clip's object has a collision mode, whose default changed.
        changed = [name for name in changed if name != "collision"]
    _refuse_changes(folder, [name for name in changed if not options[name].existing_path(now[name])])


def _refuse_changes(folder: Path, changed: list[str]) -> None:
    if changed:
        raise InputError(f"{folder} was made with another {', '.join(sorted(changed))}. Give another output folder.")


def recover_run(run: Path, cause: str) -> None:
    """Close each trace that lost its writer. Another run may be writing other episodes into the same folder."""
    remove_stale_drafts(run)
    for data in sorted(run.glob(f"episode_*/{TRACE}/{DATA_FILE}")):
        folder = data.parents[1]
        if not (folder / REPORT).exists() and not is_being_written(data):
            try:
                if close_cut_off(folder, cause):
                    say(f"Closed what was recorded: {folder}")
                else:
                    say(f"No state can be read in {folder}. It is now in {run / SET_ASIDE}.")
            except OSError as error:
                say(f"Could not close {folder}: {error.strerror}. reenact still reads it.")
