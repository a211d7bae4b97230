"""Manual control and TRAIN LIVE behind one switch, with the checkpoints and figures of a training run."""

import dataclasses
import threading
from pathlib import Path

from reenact.control.policy import Policy
from reenact.control.policy.actors import read_actor
from reenact.errors import InputError
from reenact.progress import say
from reenact.settings import ViewSettings
from reenact.telemetry import FILE_NAME, Progress
from reenact.viewer.checkpoints import CheckpointWatcher, iteration_of, keep_polling
from reenact.viewer.curves import EventLog, loss_plots, training_rows
from reenact.viewer.manual import ManualDrive, Twists
from reenact.viewer.snapshot import Snapshot
from reenact.viewer.train_live import LiveFile, TrainLive


def live_file_of(settings: ViewSettings) -> Path | None:
    """Return the live file given by --live, or else the one in the folder that is viewed or followed."""
    if settings.live:
        path = Path(settings.live).expanduser()
        return path / FILE_NAME if path.is_dir() else path
    for name in filter(None, (settings.path, settings.follow_checkpoints)):
        path = Path(name).expanduser()
        if path.name == FILE_NAME:
            return path
        if (path / FILE_NAME).is_file() or name == settings.follow_checkpoints:
            return path / FILE_NAME
    return None


class TrainingSource:
    """Switches between manual driving and TRAIN LIVE. The drive is paused while TRAIN LIVE is shown."""

    def __init__(self, settings: ViewSettings, twists: Twists | None = None) -> None:
        path = live_file_of(settings)
        if settings.path and (not path or settings.live):
            raise InputError(f"{settings.path} is played back, so it cannot be driven. Leave it out to drive.")
        self.manual, self._is_pinned = ManualDrive(settings, twists), settings.pin_manual_policy
        self._file = LiveFile(path) if path else None
        self._mirror = TrainLive(self._file, settings.model.robot) if self._file else None
        self.is_live = bool(self._mirror) and not settings.drives
        self._checkpoints: CheckpointWatcher[Policy | None] | None = None
        self._newest: Path | None = None
        self._log: EventLog | None = None
        self._stop = threading.Event()
        if settings.follow_checkpoints:
            folder = Path(settings.follow_checkpoints).expanduser()
            self._checkpoints, self._log = CheckpointWatcher(folder, self._load), EventLog(folder)
            keep_polling(self._stop, self._checkpoints.poll, self._log.poll)

    @property
    def can_switch(self) -> bool:
        return self._mirror is not None

    def switch(self) -> None:
        self.is_live = self.can_switch and not self.is_live

    def stand_up(self) -> None:
        """Reset the manual drive, unless TRAIN LIVE is shown."""
        if not self.is_live:
            self.manual.stand_up()

    def advance(self, seconds: float) -> Snapshot:
        if self._file:
            self._file.poll()
        while self._checkpoints and not self._checkpoints.loaded.empty():
            self._newest, walker = self._checkpoints.loaded.get()
            if walker:
                self.manual.drive.adopt(walker)
                say(f"Driving with {self._newest}.")
        snapshot = (self._mirror if self._mirror and self.is_live else self.manual).advance(seconds)
        progress, losses = self._log.figures if self._log else (Progress(), ())
        is_stale = bool(self._log and self._log.is_stale)
        if self._file and (sample := self._file.sample):
            progress, losses, is_stale = sample.progress, sample.losses or losses, self._file.is_stale
        right = snapshot.right | self.manual.saver.rows | training_rows(progress, losses, is_stale)
        if self._newest:
            right["train checkpoint"] = self._newest.name + " (policy pinned)" * self._is_pinned
            right.setdefault("train iteration", "" if (number := iteration_of(self._newest)) is None else str(number))
        alert = snapshot.alert or (self._checkpoints.skipped if self._checkpoints else "")
        alert = f"{self.manual.saver.problem} {alert}".strip()
        take, plots = (self.is_live, snapshot.take), loss_plots(losses, is_stale)
        return dataclasses.replace(snapshot, right=right, plots=plots, alert=alert, take=take)

    def close(self) -> None:
        self._stop.set()
        self.manual.close()

    def _load(self, path: Path) -> Policy | None:
        if self._is_pinned:
            read_actor(path)
            return None
        return self.manual.load(path)
