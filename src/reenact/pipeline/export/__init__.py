"""Traces in other tools' formats."""

from pathlib import Path

from reenact.errors import InputError, UnknownNameError
from reenact.files import check_new, remove_stale_drafts, staged_new
from reenact.pipeline.export.selection import Candidate, Selection
from reenact.pipeline.importing import TraceSet, one_trace
from reenact.plugins import load_plugin
from reenact.progress import say
from reenact.settings import NO_EFFECT, ExportSettings, ImportSettings, Options

EXPORTERS = {
    "npz": "reenact.pipeline.export.npz:export_npz",
    "usd": "reenact.pipeline.export.usd:export_usd",
    "lerobot": "reenact.pipeline.export.lerobot:export_lerobot",
    "motion": "reenact.pipeline.export.motion:export_motion",
}
_FOR_TRAINING = ("lerobot", "motion")


def export(path: Path, to: str, out: Path, episode: str | None, settings: ExportSettings) -> Path:
    """Export the traces at `path`, and return the file written, or the folder if there are several."""
    if to not in EXPORTERS:
        raise UnknownNameError("export format", to, EXPORTERS)
    exporter = load_plugin("export format", to, EXPORTERS)
    _check_flags(settings.selection, to, _FOR_TRAINING)
    _check_flags(settings.lerobot, to, ("lerobot",))
    _check_flags(settings.motion, to, ("motion",))
    check_new(out := out.expanduser())
    remove_stale_drafts(out.parent, below=False)
    if to not in _FOR_TRAINING:
        with one_trace(path, episode, settings.importer, dresses=to == "usd") as trace, staged_new(out) as draft:
            exporter(candidate := Candidate(trace), draft)
            if candidate.outcome.verdict in ("review", "failed"):
                candidate.warn()
        return out
    episodes = _run_episodes(path, to, episode, settings.importer)
    are_named = (episode or "all").strip().lower() != "all"
    selection = Selection([episodes.traces[n] for n in episodes.numbers], settings.selection, are_named=are_named)
    written: Path = exporter(selection, out, settings.lerobot if to == "lerobot" else settings.motion)
    selection.report()
    return written


def _check_flags(group: Options, to: str, formats: tuple[str, ...]) -> None:
    if to not in formats and (flags := [each.flag for each in group.changed()]):
        raise InputError(f"{flags[0]} is for --to {' or '.join(formats)}. Leave it out for {to}.")


def _run_episodes(path: Path, to: str, episode: str | None, settings: ImportSettings) -> TraceSet:
    if to == "lerobot":
        for each in (each for each in settings.changed() if each.name != "scene"):
            say(f"{each.flag} {NO_EFFECT}: it is for other people's recordings.")
        settings = ImportSettings(scene=settings.scene)
    episodes = TraceSet(path, episode, settings, dresses=to == "lerobot")
    if episodes.foreign and to == "lerobot":
        raise InputError(f"{path} has no actions, so it gives no training data. Export a run of `reenact replay`.")
    if episodes.foreign:
        raise InputError(f"{path} is not a trace. Play it with `reenact replay`, and export that run.")
    return episodes
