"""Writing one episode's trace and report."""

import contextlib
import threading
import time
from pathlib import Path

from reenact.assets.blobs import locate, store
from reenact.data import Outcome, Reference, State
from reenact.errors import InputError
from reenact.scenes import Scene
from reenact.scenes.urdf import scene_urdf
from reenact.trace.arrays import StateDigest
from reenact.trace.bag import DATA_FILE, BagWriter, prepare_writing
from reenact.trace.folders import ASSETS, RECORDED, TRACE, episode_folder
from reenact.trace.recovery import close_cut_off
from reenact.trace.report import write_report
from reenact.wire import topics
from reenact.wire.bundle import batch_bundle, split_bundle
from reenact.wire.cdr import nanoseconds
from reenact.wire.displays import encode_paths
from reenact.wire.exchange import encode_state
from reenact.wire.header import Header
from reenact.wire.poses import PoseMessages, poses_due
from reenact.wire.text import encode_json, encode_string

# Well within the 250 ticks or one second that a kill may lose, so that physics need not wait for the disk.
FLUSH_TICKS = 100
FLUSH_SECONDS = 0.5
_local = threading.local()


def _displays(header: Header, assets: Path) -> tuple[PoseMessages, str]:
    """Return the pose encoder and the URDF, cached because consecutive episodes usually share a scene."""
    key = header.scene, header.layout, assets.absolute()
    if getattr(_local, "key", None) != key:
        model = header.scene.physics_model()
        _local.key, _local.value = key, (PoseMessages(model, header.layout), scene_urdf(header.scene, model, assets))
    return _local.value


def prepare_recording(run: Path, header: Header) -> None:
    """Fill the caches that a `Recorder` uses, so that forked recorders inherit them."""
    _displays(header, run / ASSETS)
    prepare_writing(RECORDED.values())
    encode_paths("world", {})  # Its first call generates the code for its message type.


def store_assets(run: Path, scene: Scene) -> None:
    """Copy the scene's files into the run's folder, replacing any damaged copy."""
    for name in set(scene.files) - set(scene.withheld):
        store(locate(name), run / ASSETS / name)


def cause_of(error: BaseException | None) -> str:
    return "interrupted" if isinstance(error, KeyboardInterrupt) else "the run broke"


class Recorder(contextlib.AbstractContextManager["Recorder"]):
    """A context manager: if the block ends before `close`, what was recorded is closed as an incomplete episode."""

    def __init__(
        self, run: Path, header: Header, reference: Reference | None = None, seconds: dict[str, float] | None = None
    ) -> None:
        self.folder = episode_folder(run, header.episode)
        self._header, self._seconds = header, seconds or {}
        self._digest = StateDigest()
        self._pending: list[tuple[State, bytes | None]] = []
        self._last_time = 0
        self._closed = self._writing = False
        self.flushed = 0
        """How many states would survive a kill."""

        self._poses, urdf = _displays(header, run / ASSETS)
        store_assets(run, header.scene)
        try:
            (self.folder / TRACE).mkdir(parents=True)
        except FileExistsError:
            raise InputError(f"{self.folder} holds a result already. Give another output folder.") from None
        self._bag = BagWriter(self.folder / TRACE / DATA_FILE)
        try:
            self._write_start(urdf, reference)
        except BaseException:
            self._bag.abandon()
            raise
        self._started = self._flushed_at = time.perf_counter()

    def _write_start(self, urdf: str, reference: Reference | None) -> None:
        self._bag.write(topics.SCENE, 0, encode_json(self._header))
        self._bag.write(topics.ROBOT_DESCRIPTION, 0, encode_string(urdf))
        if reference:
            bundle, chunks = split_bundle(reference)
            self._bag.write(topics.REFERENCE.header, 0, encode_json(bundle))
            for chunk in chunks:
                self._bag.write(topics.REFERENCE.chunk, 0, chunk)
            for batch in batch_bundle(reference, topics.REFERENCE_BATCH.depth):
                self._bag.write(topics.REFERENCE_BATCH, 0, batch)
            if reference.paths:
                self._bag.write(topics.REFERENCE_PATHS, 0, encode_paths("world", reference.paths))
        self._bag.flush()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        if not self._closed:
            self.cut_short(cause_of(error))

    def cut_short(self, cause: str) -> None:
        if self.states and not self._writing:
            self.flush()
            self.close(Outcome.cut_short(self._header.episode, self.states, self._last_time / 1e9, cause))
        else:
            self._bag.abandon()
            # On a full disk this fails too. What was flushed stays readable, and the first error is the one to show.
            with contextlib.suppress(OSError):
                close_cut_off(self.folder, cause)
        self._closed = True

    @property
    def states(self) -> int:
        return self.flushed + len(self._pending)

    def add(self, state: State, command: bytes | None = None) -> None:
        """Record the next state, and the encoded command that led to it."""
        self._pending.append((state, command))
        if len(self._pending) >= FLUSH_TICKS:
            self.flush()
        else:
            self.flush_if_stale()

    def flush_if_stale(self) -> None:
        if time.perf_counter() - self._flushed_at >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._writing = True
        pending, self._pending, write = self._pending, [], self._bag.write
        poses = iter(self._poses.encode([state for state, _ in pending if poses_due(state)]))
        for state, command in pending:
            if command is not None:
                write(topics.COMMAND, self._last_time, command)
            self._last_time = now = nanoseconds(state.time)
            write(topics.STATE, now, encode_state(state))
            self._digest.add(state)
            if poses_due(state):
                joint_states, tf = next(poses)
                write(topics.JOINT_STATES, now, joint_states)
                write(topics.TF, now, tf)
        self._bag.flush()
        self.flushed += len(pending)
        self._flushed_at = time.perf_counter()
        self._writing = False

    def close(self, outcome: Outcome) -> None:
        self.flush()
        self._writing = True
        self._bag.write(topics.RESULT, self._last_time, encode_json(outcome))
        self._bag.close()
        self._bag.write_metadata(self.folder / TRACE)
        seconds = self._seconds | {"simulate": time.perf_counter() - self._started}
        write_report(self.folder, self._header, outcome, self._digest.hex(), seconds)
        self._closed = True
