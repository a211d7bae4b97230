"""Closing a trace whose writer died, so that any reader opens it. Nothing is deleted."""

import itertools
import shutil
from pathlib import Path

from reenact.data import Outcome
from reenact.errors import InputError
from reenact.files import staged
from reenact.progress import say
from reenact.trace.bag import DATA_FILE, METADATA_FILE, BagWriter, is_all_readable, is_closed, read_messages
from reenact.trace.folders import RECORDED, REPORT, SET_ASIDE, TRACE
from reenact.trace.reader import Trace
from reenact.trace.report import write_report
from reenact.wire import topics
from reenact.wire.text import encode_json


def close_cut_off(folder: Path, cause: str) -> bool:
    """Add a footer, metadata and a report to an episode. If it has no state, set it aside and return False."""
    if (folder / REPORT).exists():
        return True
    try:
        trace = Trace(folder)
        contents = trace.contents
    except InputError:
        contents = None
    if contents is None or not contents.states:
        set_aside(folder)
        return False

    outcome = contents.outcome or Outcome.cut_short(trace.header.episode, contents.states, contents.seconds, cause)
    if not (contents.outcome and is_closed(trace.file) and trace.file.with_name(METADATA_FILE).exists()):
        _rewrite(folder, trace, outcome)
    write_report(folder, trace.header, outcome, contents.digest, {})
    return True


def _rewrite(folder: Path, trace: Trace, outcome: Outcome) -> None:
    if not is_all_readable(trace.file):  # Keep the original, as the copy loses whatever follows the damage.
        (kept := _place_aside(folder)).mkdir(parents=True)
        shutil.copyfile(trace.file, kept / DATA_FILE)
    with staged(folder / TRACE / DATA_FILE) as draft:
        bag, now = BagWriter(draft), 0
        for name, now, data in read_messages(trace.file, with_batches=True):
            if name != topics.RESULT.name:
                bag.write(RECORDED[name], now, data)
        bag.write(topics.RESULT, now, encode_json(outcome))
        bag.close()
    bag.write_metadata(folder / TRACE)


def set_aside_to_redo(folder: Path, fault: str) -> None:
    say(f"{fault}. It is done again, and what was there is now in {set_aside(folder)}.")


def set_aside(folder: Path) -> Path:
    """Move an episode's folder into its run's `set_aside` folder, and return the new path."""
    (kept := _place_aside(folder)).parent.mkdir(exist_ok=True)
    return folder.rename(kept)


def _place_aside(folder: Path) -> Path:
    places = (folder.parent / SET_ASIDE / f"{folder.name}_{number}" for number in itertools.count(1))
    return next(place for place in places if not place.exists())
