"""One trace held in memory, for random access."""

import bisect
import threading

from reenact.data import Array, Finding, Outcome, Reference, State
from reenact.errors import InputError, ReenactError
from reenact.trace import Trace, read_messages
from reenact.trace.arrays import StateDigest
from reenact.viewer.error_series import ErrorSeries, errors_of
from reenact.viewer.snapshot import ShownScene
from reenact.wire import topics
from reenact.wire.exchange import decode_state
from reenact.wire.text import decode_json


class LoadedTrace:
    """A trace that can be shown at once. Later states are read in the background, until `is_whole` is set."""

    def __init__(self, trace: Trace, run: str = "") -> None:
        self.header, self.run, self.is_whole = trace.header, run, threading.Event()
        if (first := next(trace.states(), None)) is None:
            raise InputError(f"{trace.file} holds no state, so there is nothing to show.")
        self.setup = ShownScene(self.header.scene, tuple(trace.asset_folders), trace.reference())
        self.states, self._trace = [first], trace
        self.outcome: Outcome | None = None
        self.problem = ""
        self.errors: dict[str, ErrorSeries] = {}
        self._reader = threading.Thread(target=self._read, daemon=True)

    @property
    def seconds(self) -> float:
        return self.states[-1].time

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.outcome.findings if self.outcome else ()

    @property
    def result(self) -> str:
        is_whole = self.is_whole.is_set()
        return self.outcome.headline if self.outcome else "cut off" if is_whole else "reading…"

    def has_ended(self, time: float) -> bool:
        return self.is_whole.is_set() and time > self.seconds + 1e-9

    def begin_reading(self) -> None:
        if self._reader.ident is None:
            self._reader.start()

    def index_at(self, time: float) -> int:
        return max(0, bisect.bisect_right(self.states, time + 1e-9, key=lambda state: state.time) - 1)

    def at(self, time: float) -> State:
        return self.states[self.index_at(time)]

    def ghost_at(self, time: float) -> Array | None:
        return ghost_of(self.setup.reference, self.at(time), self.states[0])

    def reference_at(self, time: float) -> Array | None:
        """Like `ghost_at`, but continue along the reference after the trace has ended."""
        state = self.at(time)
        frame = state.frame + max(0, round((time - self.seconds) * state.rates.control_hz))
        return ghost_of(self.setup.reference, state, self.states[0], frame)

    def _read(self) -> None:
        outcome = None
        try:
            for name, _, data in read_messages(self._trace.file):
                if name == topics.STATE.name:
                    if (state := decode_state(data, self.header.layout, self.header.rates)).tick > self.states[-1].tick:
                        self.states.append(state)
                elif name == topics.RESULT.name:
                    outcome = decode_json(data, Outcome)
            self._trace.check_against_report(StateDigest.of(self.states), outcome)
            self.outcome = self._trace.rejudged(outcome)
            if self.setup.reference:
                self.errors = {each.title: each for each in errors_of(self.header, self.setup.reference, self.states)}
        except (ReenactError, OSError) as error:
            self.problem = str(error)
        finally:
            self.is_whole.set()


def ghost_of(reference: Reference | None, state: State, start: State, frame: int | None = None) -> Array | None:
    """Return the reference's qpos at a frame. Unless it is a whole-body motion, it is shifted to begin at `start`."""
    if reference is None or reference.joint_names != state.layout.joint_names:
        return None
    qpos = reference.teleport_to(min(state.frame if frame is None else frame, reference.frames - 1), state).qpos
    if (root := state.layout.root) and reference.root_pose is not None and not reference.whole_body:
        qpos[root.pose][:2] += start.root_pose[:2] - reference.root_pose[0, :2]
    return qpos
