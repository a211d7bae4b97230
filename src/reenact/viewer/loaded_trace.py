"""One trace in memory, for jumping about in."""

import bisect
import threading

import numpy as np

from reenact.checks.tracking import mean_joint_error, real_gaps
from reenact.data import Array, Outcome, Reference, State
from reenact.errors import InputError, ReenactError
from reenact.trace import Trace, read_messages
from reenact.trace.arrays import StateDigest
from reenact.viewer.snapshot import ShownScene
from reenact.wire import topics
from reenact.wire.exchange import decode_state
from reenact.wire.text import decode_json

_PLOT_POINTS = 500


class LoadedTrace:
    """It can be shown at once: all but the first state are read in the background, until `is_whole` is set."""

    def __init__(self, trace: Trace) -> None:
        self.header, self.is_whole = trace.header, threading.Event()
        if (first := next(trace.states(), None)) is None:
            raise InputError(f"{trace.file} holds no state, so there is nothing to show.")
        self.setup = ShownScene(self.header.scene, tuple(trace.asset_folders), trace.reference())
        self.states, self._trace = [first], trace
        self.outcome: Outcome | None = None
        self.problem = ""
        self.errors: dict[str, list[tuple[float, float]]] = {}
        self._reader = threading.Thread(target=self._read, daemon=True)

    def begin_reading(self) -> None:
        if self._reader.ident is None:
            self._reader.start()

    def index_at(self, time: float) -> int:
        return max(0, bisect.bisect_right(self.states, time + 1e-9, key=lambda state: state.time) - 1)

    def at(self, time: float) -> State:
        return self.states[self.index_at(time)]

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
            self.outcome = outcome
            if self.setup.reference:
                self.errors = self._errors(self.setup.reference)
        except (ReenactError, OSError) as error:
            self.problem = str(error)
        finally:
            self.is_whole.set()

    def _errors(self, reference: Reference) -> dict[str, list[tuple[float, float]]]:
        errors = {}
        if ik := reference.ik:
            errors["Tool error (mm)"] = _peaks(ik.time, 1000 * ik.position_error_m.max(axis=1))
        if not (errors and self.header.controller.name == "kinematic"):
            error = mean_joint_error(reference, self.header.controller.tracked, self.states)
            if error is not None:
                errors["Mean joint error (rad)"] = _peaks(np.array([state.time for state in self.states]), error)
        if self.header.controller.name != "kinematic" and reference.measured:
            frames = np.minimum([state.frame for state in self.states], reference.frames - 1)
            gaps = real_gaps(reference, self.header.layout, np.array([state.qpos for state in self.states]), frames)
            time = np.array([state.time for state in self.states])
            errors["Gap to the real joints (rad)"] = _peaks(time, np.mean(list(gaps.values()), axis=0))
        return errors


def ghost_of(reference: Reference | None, state: State, start: State) -> Array | None:
    """The scene as the reference has it at that moment. A robot whose episode gives no place stands where it began."""
    if reference is None or reference.joint_names != state.layout.joint_names:
        return None
    qpos = reference.teleport_to(min(state.frame, reference.frames - 1), state).qpos
    if (root := state.layout.root) and reference.root_pose is not None and not reference.whole_body:
        qpos[root.pose][:2] += start.root_pose[:2] - reference.root_pose[0, :2]
    return qpos


def _peaks(time: Array, values: Array) -> list[tuple[float, float]]:
    """The worst of each stretch, so that thinning hides no spike."""
    values = np.nan_to_num(values, posinf=0.0)
    stretches = np.array_split(np.arange(len(values)), min(_PLOT_POINTS, len(values)))
    worst = [stretch[values[stretch].argmax()] for stretch in stretches]
    return list(zip(time[worst].round(3).tolist(), values[worst].round(5).tolist(), strict=True))
