"""What a dataset or a trace holds."""

import contextlib
from pathlib import Path
from typing import Any

import yaml

from reenact.datasets import describe_dataset, open_reader
from reenact.errors import InputError
from reenact.settings import DatasetSettings, ImportSettings
from reenact.trace import Trace, find_traces
from reenact.trace.foreign import Importer, open_foreign
from reenact.trace.foreign.npz import Npz


def describe(settings: DatasetSettings) -> dict[str, Any]:
    """Describe a dataset, a trace or a run folder. The result has at least `kind`, `episodes` and `frames`."""
    path = Path(settings.dataset).expanduser()
    # An npz file is treated as a motion to replay.
    try:
        if not Npz.recognises(path) and (source := open_foreign(path, ImportSettings(topic=settings.topic))):
            return _describe_foreign(source)
    except InputError:
        with contextlib.suppress(InputError):  # It cannot be rendered directly, but it may be replayable.
            return describe_dataset(open_reader(settings), settings)
        raise
    paths = find_traces(path)
    if not paths:
        return describe_dataset(open_reader(settings), settings)
    traces = [_describe_trace(Trace(path)) for path in paths]
    summary = {"kind": "trace", "episodes": len(traces), "frames": sum(trace["frames"] for trace in traces)}
    return summary | (traces[0] if len(traces) == 1 else {"traces": traces})


def as_yaml(facts: dict[str, Any]) -> str:
    """Format `facts` as readable YAML, omitting empty values and putting each sentence of a list on its own line."""

    class Dumper(yaml.SafeDumper):
        def represent_list(self, data: Any) -> yaml.SequenceNode:
            has_sentences = any(isinstance(each, str) and " " in each for each in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, False if has_sentences else None)

    Dumper.add_representer(list, Dumper.represent_list)
    given = {key: value for key, value in facts.items() if value not in (None, "", [])}
    return yaml.dump(
        given, None, Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    ).rstrip()


def _describe_foreign(source: Importer) -> dict[str, Any]:
    frames = []
    for recording in map(source.read, source.episodes):
        frames.append(sum(1 for _ in recording.samples))
    facts = {"format": type(source).__name__.lower(), "task": recording.task, "cameras": recording.scene.cameras}
    return {"kind": "recording", "episodes": len(frames), "frames": sum(frames), "episode_frames": frames} | facts


def _describe_trace(trace: Trace) -> dict[str, Any]:
    header, contents, outcome = trace.header, trace.contents, trace.contents.outcome
    findings = outcome.findings if outcome else ()
    return {
        "episode": header.episode,
        "frames": contents.states,
        "seconds": contents.seconds,
        "format": header.format,
        "source": header.source,
        "robot": header.robot,
        "controller": header.controller.name,
        "task": header.task,
        "complete": outcome is not None and outcome.complete,
        "verdict": outcome.verdict if outcome and outcome.checks else None,
        "findings": [f"{each.kind}{' (minor)' * each.minor}: {each.details}" for each in findings],
        "success": outcome is not None and outcome.success,
        "failure": outcome.failure if outcome else "cut off before its end",
        "trace_digest": contents.digest,
        "cameras": list(header.scene.cameras),
        "versions": header.versions,
        "notes": list(header.notes),
    }
