"""Writing drives as traces, in a thread, so that driving never waits."""

import dataclasses
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from reenact.data import Command, Failure, Teleport
from reenact.data.text import printable
from reenact.errors import ReenactError
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.saving import record_commands
from reenact.progress import say
from reenact.trace.folders import episode_folder
from reenact.viewer.snapshot import Rows
from reenact.wire.header import Header


@dataclasses.dataclass(frozen=True, eq=False)
class Recording:
    header: Header
    commands: tuple[Command | Teleport, ...]
    failure: Failure | None
    start: float
    end: float
    """`start` and `end` are in seconds since the robot stood up."""

    def __str__(self) -> str:
        return f"{self.start:.1f} to {self.end:.1f} s" if self.start else f"{self.end:.1f} s"


class DriveSaver:
    """Holds each unsaved drive until the user saves it, or else writes it at exit."""

    def __init__(self, out: str | None) -> None:
        if out:
            check_free(Path(out).expanduser(), ())
        self._run, self._writer = cache(lambda: output_folder(out)), ThreadPoolExecutor(1)
        self._saved: Rows = {}
        self._unsaved: list[Recording] = []
        self._scripted: Recording | None = None
        self.problem = ""

    @property
    def previous(self) -> Recording | None:
        """The last drive that was left unsaved."""
        return self._unsaved[-1] if self._unsaved else None

    @property
    def rows(self) -> Rows:
        if not (previous := self.previous):
            return dict(self._saved)
        earlier = f" (and {len(self._unsaved) - 1} before it)" if len(self._unsaved) > 1 else ""
        return self._saved | {"previous drive": f"{previous}, not saved{earlier}"}

    def save(self, recording: Recording, row: str = "saved") -> None:
        """Save `recording` as the next episode, and show its path in the HUD row `row`."""
        self._saved[row], self.problem = "saving…", ""
        self._writer.submit(self._try_saving, recording, row)

    def save_previous(self) -> None:
        if self._unsaved:
            recording = self._unsaved.pop()
            if recording is self._scripted:
                self._scripted = None
            self.save(recording)

    def hold(self, recording: Recording, *, is_scripted: bool) -> None:
        """Keep an unsaved drive. Only the last scripted (`--command`) one is kept, as those can be repeated."""
        if is_scripted:
            self._drop_scripted()
            self._scripted = recording
        self._unsaved.append(recording)

    def close(self) -> None:
        self._writer.shutdown()
        self._drop_scripted()
        while self._unsaved:
            recording = self._unsaved.pop(0)
            say(f"Saving an unsaved drive of {recording}…")
            try:
                self._write(recording)
            except (ReenactError, OSError) as error:
                say(f"A drive of {recording} was not saved. {error}")

    def _drop_scripted(self) -> None:
        if self._scripted:
            say(f"A drive of {self._scripted} was not saved.")
            self._unsaved.remove(self._scripted)
        self._scripted = None

    def _try_saving(self, recording: Recording, row: str) -> None:
        try:
            self._saved[row] = self._write(recording)
        except Exception as error:  # An exception in this thread would go unseen.
            self._saved[row] = "failed"
            self.problem = f"The drive was not saved. Save previous drive tries again. {error}"
            say(self.problem)
            self._unsaved.append(recording)

    def _write(self, recording: Recording) -> str:
        """Write the trace, and return its location for display."""
        run = self._run()
        episode = next(n for n in itertools.count() if not episode_folder(run, n).exists())
        header = dataclasses.replace(recording.header, episode=episode)
        folder = printable(str(record_commands(run, header, recording.commands, recording.failure)))
        place = f"{folder} ({recording})" if recording.start else folder
        say(f"Saved the drive as {place}")
        return place
