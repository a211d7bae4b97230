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


@dataclasses.dataclass(frozen=True)
class Recording:
    header: Header
    commands: tuple[Command | Teleport, ...]
    failure: Failure | None
    start: float
    end: float
    """Seconds since the robot stood up."""

    def __str__(self) -> str:
        return f"{self.start:.1f} to {self.end:.1f} s" if self.start else f"{self.end:.1f} s"


class DriveSaver:
    def __init__(self, out: str | None) -> None:
        if out:
            check_free(Path(out).expanduser(), ())
        self._run, self._writer = cache(lambda: output_folder(out)), ThreadPoolExecutor(1)
        self._saved: Rows = {}
        self.previous: Recording | None = None
        """The last drive that was left unsaved."""
        self.problem = ""

    @property
    def rows(self) -> Rows:
        previous = self.previous
        return self._saved | ({"previous drive": f"{previous}, not saved"} if previous else {})

    def save(self, recording: Recording, row: str = "saved") -> None:
        """As the next episode. The HUD's `row` tells where."""
        self._saved[row], self.problem = "saving…", ""
        self._writer.submit(self._write, recording, row)

    def save_previous(self) -> None:
        if previous := self.previous:
            self.previous = None
            self.save(previous)

    def hold(self, recording: Recording | None) -> None:
        """In place of `previous`."""
        if self.previous:
            say(f"A drive of {self.previous} was not saved.")
        self.previous = recording

    def close(self) -> None:
        self._writer.shutdown()
        self.hold(None)

    def _write(self, recording: Recording, row: str) -> None:
        try:
            run = self._run()
            episode = next(n for n in itertools.count() if not episode_folder(run, n).exists())
            header = dataclasses.replace(recording.header, episode=episode)
            folder = printable(str(record_commands(run, header, recording.commands, recording.failure)))
        except (ReenactError, OSError) as error:
            self._saved[row] = "failed"
            self.problem = f"The drive was not saved. Save previous drive tries again. {error}"
            say(self.problem)
            self.hold(recording)
        else:
            place = f"{folder} ({recording})" if recording.start else folder
            self._saved[row] = place
            say(f"Saved the drive as {place}")
