"""Closing a trace whose writer died, so that any reader opens it."""

import shutil
from pathlib import Path

from reenact.data import Outcome
from reenact.errors import InputError
from reenact.files import staged
from reenact.trace.bag import DATA_FILE, BagWriter, read_messages
from reenact.trace.folders import RECORDED, REPORT, TRACE
from reenact.trace.reader import Trace
from reenact.trace.report import write_report
from reenact.wire import topics
from reenact.wire.text import encode_json


def close_cut_off(folder: Path, cause: str) -> bool:
    """Give the episode in `folder` a footer, metadata and a report. One with no state is removed; then False."""
    if (folder / REPORT).exists():
        return True
    try:
        trace = Trace(folder)
        contents = trace.contents
    except InputError:
        contents = None
    if contents is None or not contents.states:
        shutil.rmtree(folder / TRACE, ignore_errors=True)
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
        return False

    outcome = contents.outcome or Outcome.cut_short(trace.header.episode, contents.states, contents.seconds, cause)
    with staged(folder / TRACE / DATA_FILE) as draft:
        bag, now = BagWriter(draft), 0
        for name, now, data in read_messages(trace.file):
            if name != topics.RESULT.name:
                bag.write(RECORDED[name], now, data)
        bag.write(topics.RESULT, now, encode_json(outcome))
        bag.close()
    bag.write_metadata(folder / TRACE)
    write_report(folder, trace.header, outcome, contents.digest, {})
    return True
