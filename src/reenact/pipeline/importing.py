"""Importing recordings from other tools as traces."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reenact.errors import DamageError, InputError
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.run_file import write_run_file
from reenact.progress import Notes
from reenact.scenes import Scene
from reenact.scenes.dressing import dressed
from reenact.settings import ImportSettings, select_episodes
from reenact.settings.jobs import ImportJobSettings
from reenact.trace import REPORT, Trace, episode_folder, episode_number, find_traces
from reenact.trace.foreign import open_foreign, record


class TraceSet:
    """The chosen episodes of a run folder, of one trace, or of a foreign recording.

    With `dresses`, the scene that the settings name is the look in which they are rendered.
    """

    def __init__(self, path: Path, chosen: str | None, settings: ImportSettings, *, dresses: bool = False) -> None:
        self.path, self._settings, self._notes = path.expanduser(), settings, Notes()
        self._look = settings.scene if dresses else None
        self.foreign = open_foreign(self.path, settings)
        paths = [] if self.foreign else find_traces(self.path) or [self.path]
        if paths == [self.path]:
            known = {Trace(self.path).header.episode: self.path}
        else:
            known = {episode_number(each): each for each in paths}
        if not self.foreign and (given := [each for each in settings.changed() if each.name != "scene" or not dresses]):
            raise InputError(f"{self.path} is a trace, which holds its own scene and times. Leave out {given[0].flag}.")
        available = list(self.foreign.episodes if self.foreign else known)
        self.numbers: Sequence[int] = select_episodes(chosen or "all", available, str(path))
        self.traces = {number: self._checked(known[number], number) for number in self.numbers if number in known}

    def _dressed(self, trace: Trace) -> Trace:
        if self._look and (first := next(trace.states(), None)):
            trace.drawn_scene, notes = dressed(trace.header.scene, trace.asset_folders, first.qpos, self._look)
            self._notes.say(notes)
        return trace

    def _checked(self, path: Path, number: int) -> Trace:
        if (trace := Trace(path)).header.episode != number:
            remedy = "Restore its original name, or pass that folder alone."
            raise DamageError(f"{path} holds episode {trace.header.episode}, so it was swapped or renamed", remedy)
        self._notes.say([f"Warning: {path}: {trace.doubt}."] if trace.doubt else [])
        return self._dressed(trace)

    def trace(self, episode: int, run: Callable[[], Path], check: Callable[[Scene], None] | None = None) -> Trace:
        """Return an episode's trace.

        A foreign episode is first imported into the folder `run()`, unless it is there.
        """
        if not self.foreign:
            return self.traces[episode]
        recording = self.foreign.read(episode)
        self._notes.say(recording.notes)
        if check:
            check(recording.scene)
        folder = episode_folder(run(), episode)
        if not (folder / REPORT).exists():
            return self._dressed(Trace(record(recording, run(), self._settings)))
        header = (trace := Trace(folder)).header
        if (header.inputs, header.settings) != (recording.inputs, self._settings.values()):
            raise InputError(f"{folder} was imported from other files or with other settings. Give another --out.")
        return self._dressed(trace)


def import_recording(settings: ImportJobSettings) -> Iterator[Path]:
    episodes = TraceSet(Path(settings.recording), settings.episode, settings.importer)
    if not episodes.foreign:
        raise InputError(f"{episodes.path} is a trace already. Use it as it is.")
    run = output_folder(settings.out)
    check_free(run, (episode_folder(run, episode) for episode in episodes.numbers))
    for episode in episodes.numbers:
        episodes.trace(episode, lambda: run)
        write_run_file(run, "import", settings)
        yield episode_folder(run, episode)


@contextmanager
def one_trace(path: Path, episode: str | None, settings: ImportSettings, *, dresses: bool = False) -> Iterator[Trace]:
    """Provide the trace of a single episode. A foreign recording's trace is deleted when the block ends."""
    episodes = TraceSet(path, episode, settings, dresses=dresses)
    if len(episodes.numbers) != 1:
        first, last = episodes.numbers[0], episodes.numbers[-1]
        raise InputError(f"{path} holds the episodes {first} to {last}. Choose one with --episode.")
    with tempfile.TemporaryDirectory(prefix="reenact-") as scratch:
        yield episodes.trace(episodes.numbers[0], lambda: Path(scratch))
