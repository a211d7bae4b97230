"""Following a training run's folder for new checkpoints."""

import queue
import re
import threading
from collections.abc import Callable
from pathlib import Path

from reenact.errors import InputError, ReenactError
from reenact.progress import say

POLL_SECONDS = 0.5


class CheckpointWatcher[T]:
    """Loads each checkpoint once it has stopped changing. `load` raises an error to skip a file."""

    def __init__(self, folder: Path, load: Callable[[Path], T]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give the one into which the trainer saves checkpoints.")
        self._folder, self._load = folder, load
        self.loaded: queue.SimpleQueue[tuple[Path, T]] = queue.SimpleQueue()
        self.skipped = ""
        self._seen: set[tuple[int, int, int, Path]] = set()
        self._tried: set[tuple[int, int, int, Path]] = set()
        self._newest = (-1, -1)

    def poll(self) -> None:
        found = set()
        for path in (*self._folder.glob("model_*.pt"), *self._folder.glob("[!.]*.onnx")):
            try:
                stat = path.stat()
            except OSError:  # The trainer has just deleted it.
                continue
            found.add((stat.st_mtime_ns, iteration_of(path) or 0, stat.st_size, path))
        steady, self._seen = found & self._seen - self._tried, found
        for file in sorted((file for file in steady if file[:2] > self._newest), reverse=True):
            self._tried.add(file)
            try:
                self.loaded.put((file[3], self._load(file[3])))
            except (ReenactError, OSError) as error:
                self.skipped = f"Skipped a checkpoint: {error}"
                say(self.skipped)
            else:
                if not any(other[:2] > file[:2] for other in steady):
                    self.skipped = ""
                self._newest = file[:2]
                return


def iteration_of(path: Path) -> int | None:
    match = re.search(r"_(\d+)$", path.stem)
    return int(match[1]) if match else None


def keep_polling(stop: threading.Event, *polls: Callable[[], None]) -> None:
    """Call `polls` in a thread until `stop` is set, as loading a checkpoint takes longer than a tick."""

    def run() -> None:
        while not stop.wait(POLL_SECONDS):
            for poll in polls:
                poll()

    threading.Thread(target=run, daemon=True).start()
