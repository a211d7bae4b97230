"""What an earlier run left: closing what was cut off, and resuming it only with the same inputs and settings."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reenact.errors import InputError
from reenact.files import remove_stale_drafts
from reenact.progress import say
from reenact.settings import CheckSettings, ReplayJobSettings, ReplaySettings
from reenact.trace import DATA_FILE, REPORT, TRACE, inputs_of, is_being_written, read_report
from reenact.trace.recovery import close_cut_off
from reenact.wire.header import Header


def check_same_settings(run: Path, settings: ReplaySettings, *, judges_again: bool = False) -> None:
    """Unless the job judges finished episodes again, the limits of the checks must be the same too."""
    if report := next(run.glob(f"episode_*/{REPORT}"), None):
        now = settings.result_affecting() | ({} if judges_again else settings.checks.values())
        if not settings.model.robot:  # The dataset chooses it, and each episode's check compares that.
            del now["robot"]
        _refuse_other_settings(report.parent, now)


def earlier_tracker(settings: ReplaySettings) -> str | None:
    """What `auto` took for want of a better one, if it did. A resumed run keeps to it."""
    if not (isinstance(settings, ReplayJobSettings) and settings.resume and settings.out):
        return None
    if path := next(Path(settings.out).expanduser().glob(f"episode_*/{REPORT}"), None):
        report = read_report(path.parent)
        if report["stand_in_for"] or report["controller"] == "twist2":
            return str(report["controller"])
    return None


def clear_unless_finished(folder: Path, header: Header) -> bool:
    """True if the episode is finished. If not, what an earlier try left of it is deleted."""
    if not folder.exists():
        return False
    if is_being_written(folder / TRACE / DATA_FILE):
        raise InputError(f"Another process is writing {folder}. Wait for it, or give another output folder.")
    remove_stale_drafts(folder)
    if (folder / REPORT).exists() and (report := read_report(folder))["complete"]:
        limits = CheckSettings.options()
        _refuse_other_settings(folder, {name: value for name, value in header.settings.items() if name not in limits})
        then, now = report["inputs"], inputs_of(header)
        _refuse_changes(folder, [name for name in then.keys() | now.keys() if then.get(name) != now.get(name)])
        return True
    shutil.rmtree(folder / TRACE, ignore_errors=True)
    (folder / REPORT).unlink(missing_ok=True)
    return False


def _refuse_other_settings(folder: Path, now: Mapping[str, Any]) -> None:
    """A file may have moved, as its hash is compared. A setting newer than the run has nothing to differ from."""
    then, options = read_report(folder)["settings"], ReplaySettings.options()
    changed = [name for name, value in now.items() if then.get(name, value) != value]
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
            except OSError as error:
                say(f"Could not close {folder}: {error.strerror}. reenact still reads it.")
