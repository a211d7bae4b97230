"""Putting a run folder in order after its processes ended early."""

from pathlib import Path

from reenact.files import remove_stale_drafts
from reenact.progress import say
from reenact.trace.bag import DATA_FILE, is_being_written
from reenact.trace.folders import REPORT, TRACE
from reenact.trace.recovery import close_cut_off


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
