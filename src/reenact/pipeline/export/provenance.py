"""What every export says of an episode: its verdict, its findings and its source."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from reenact.data import Origin
from reenact.pipeline.export.selection import Candidate
from reenact.trace import Trace
from reenact.wire.header import dataset_files
from reenact.wire.text import to_plain

MANIFEST = "manifest.json"
# A file with one of these generic names is named after its folder.
_UNTELLING_NAMES = ("motion", "joint_pos", "metadata")


def provenance(candidate: Candidate, span: tuple[float, float]) -> dict[str, Any]:
    """Return an episode's provenance record. `span` is the first and last exported time of the run, in seconds."""
    trace, outcome = candidate.trace, candidate.outcome
    origin = candidate.reference.origin if candidate.reference else Origin()
    record = {
        "verdict": outcome.verdict,
        "success": outcome.success,
        "findings": outcome.findings,
        "source": _source_of(trace, origin),
        "source_episode": candidate.number,
        "source_start": round(origin.start + float(span[0]), 6),
        "source_end": round(origin.start + float(span[1]), 6),
        "trace_digest": trace.contents.digest,
    }
    return dict(to_plain(record))


def as_columns(record: dict[str, Any]) -> dict[str, Any]:
    """Return `record` with its findings as JSON text, for formats that hold only numbers and text."""
    return record | {"findings": json.dumps(record["findings"], ensure_ascii=False)}


def source_name(trace: Trace) -> str:
    """Return a file stem: that of the episode's own file, or else the dataset's with the episode's number."""
    if file := trace.header.own_file:
        path = PurePosixPath(file)
        parts = path.parent.parts if path.stem in _UNTELLING_NAMES and path.parent.parts else path.with_suffix("").parts
        name = "_".join(parts)
    else:
        files = dataset_files(trace.header.inputs)
        name = PurePosixPath(str(trace.header.settings.get("dataset") if files else "episode")).stem
        name += f"_{trace.header.episode}" if not files or "meta/info.json" in files else ""
    return re.sub(r"[/\\:\0]", "_", name.removeprefix("sample:")).lstrip(".") or "motion"


def _source_of(trace: Trace, origin: Origin) -> str:
    """Return the dataset, with the episode's file for a folder of motions. A drive or an import is its own source."""
    if not dataset_files(trace.header.inputs) and not origin.dataset:
        return str(trace.file.absolute()) if trace.header.source != "imported" else ", ".join(trace.header.inputs)
    dataset = origin.dataset or str(trace.header.settings.get("dataset"))
    file = trace.header.own_file
    return f"{dataset.rstrip('/')}/{file}" if file and PurePosixPath(dataset).name != file else dataset
