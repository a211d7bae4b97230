"""The source that plays recorded episodes."""

import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from reenact.data import Array
from reenact.data.finding import Where
from reenact.errors import InputError, ReenactError
from reenact.render.describe.gait import FADE_SECONDS
from reenact.viewer.episodes import Choice, EpisodeList
from reenact.viewer.loaded_trace import LoadedTrace
from reenact.viewer.snapshot import Mark, Rows, Snapshot, file_of, header_rows, numbers
from reenact.viewer.timeline import BESIDE, THIS, Timeline

type Traces = dict[str, LoadedTrace]


class Playback:
    time: float
    picked: Choice
    """The episode that is being opened, or else the one that plays."""
    timeline: Timeline | None
    """None until the traces are fully read."""
    marked: int | None
    """The index of the marked finding in the timeline."""

    def __init__(self, library: EpisodeList, beside: EpisodeList | None = None) -> None:
        self._library, self._beside_library = library, beside
        self.episodes = library.episodes
        self.is_playing, self.speed = True, 1.0
        self._take, self._alert = 0, ""
        self._opener = ThreadPoolExecutor(1)
        self._opening: Future[Traces] | None = None
        self._open_first()

    @property
    def seconds(self) -> float:
        return max(trace.seconds for trace in self._traces.values())

    def pick(self, episode: int, run: str = "") -> None:
        if self._opening:
            self._opening.cancel()
        self.picked = Choice(episode, run)
        self._opening, self._alert = self._opener.submit(self._open, self.picked), f"Opening episode {self.picked}…"

    def seek(self, time: float) -> None:
        self.time, self._take, self._has_jumped = min(max(time, 0.0), self.seconds), self._take + 1, True

    def scrub(self, time: float) -> None:
        self.is_playing = False
        self.seek(time)

    def step(self, states: int) -> None:
        """Step forward or back by this many states, counting the states of both traces."""
        for _ in range(abs(states)):
            now = self._state_time(self.time)
            self.scrub(self._next_time(now) if states > 0 else self._state_time(now - 1e-6))

    def mark(self, lane: int | None) -> None:
        """Pause at the state nearest to a finding's worst moment. None takes the mark away."""
        marks = self.timeline.marks if self.timeline else []
        self.marked = lane if lane is not None and 0 <= lane < len(marks) else None
        if self.marked is not None:
            worst = marks[self.marked].finding.worst_time
            self.scrub(min(self._state_time(worst), self._next_time(worst), key=lambda time: abs(time - worst)))

    def advance(self, seconds: float) -> Snapshot:
        if self._opening and self._opening.done():
            opened, self._opening, self._alert = self._opening, None, ""
            try:
                self._begin(self.picked, opened.result())
            except (ReenactError, OSError) as error:
                self._alert = f"Episode {self.picked} cannot be shown, so this is still {self._playing}. {error}"
                self.picked = self._playing
        for trace in self._traces.values():
            trace.begin_reading()
        if not self.timeline and all(trace.is_whole.is_set() for trace in self._traces.values()):
            self.timeline = Timeline(self._traces)
        if self.is_playing and self.timeline and self.time >= self.seconds > 0:
            self.seek(0)
        elif self.is_playing:
            self.time = min(self.time + min(seconds, 0.25) * self.speed, self.seconds)
        return self._snapshot()

    def close(self) -> None:
        self._opener.shutdown(cancel_futures=True)

    def _state_time(self, time: float) -> float:
        """Return the time of the latest state of either trace at or before `time`."""
        return max(trace.at(time).time for trace in self._traces.values())

    def _next_time(self, time: float) -> float:
        following = ((trace.states, trace.index_at(time) + 1) for trace in self._traces.values())
        return min((states[index].time for states, index in following if index < len(states)), default=self.seconds)

    def _open_first(self) -> None:
        """Open the first episode that can be opened. The alert shows the first error, if any were skipped."""
        refused: list[ReenactError] = []
        for choice in self.episodes:
            try:
                self._begin(choice, self._open(choice))
                return
            except InputError as error:
                refused.append(error)
                self._alert = str(refused[0])
        raise refused[0]

    def _open(self, choice: Choice) -> Traces:
        traces = {THIS: LoadedTrace(self._library.open(choice), self._library.run_of(choice))}
        others = self._beside_library
        if others and (counterpart := others.counterpart(choice)):
            traces[BESIDE] = LoadedTrace(others.open(counterpart), others.run_of(counterpart))
        return traces

    def _begin(self, choice: Choice, traces: Traces) -> None:
        self._traces, self._playing, self.picked = traces, choice, choice
        self._setup = dataclasses.replace(traces[THIS].setup, beside=traces[BESIDE].setup if BESIDE in traces else None)
        self.timeline = self.marked = None
        self.seek(0)

    def _snapshot(self) -> Snapshot:
        trace, other, time = self._traces[THIS], self._traces.get(BESIDE), self._state_time(self.time)
        state = trace.at(time)
        lead_in = np.arange(max(0, time - FADE_SECONDS), state.time, 0.08) if self._has_jumped else ()
        self._has_jumped = False
        mark = self.timeline.marks[self.marked] if self.timeline and self.marked is not None else None
        left = {"time": f"{time:.2f} of {self.seconds:.2f} s"}
        if other and state.layout.root and other.header.layout.root:
            left["beside, offset"] = numbers(other.at(time).root_pose[:3] - state.root_pose[:3], "m")
        for name, each in self._traces.items():
            if each.has_ended(time):
                left[f"{name} ended"] = f"at {each.seconds:.2f} s"
        return Snapshot(
            setup=self._setup,
            qpos=state.qpos,
            qvel=state.qvel,
            time=time,
            ended=trace.seconds if trace.has_ended(time) else None,
            frame=state.frame,
            take=self._take,
            before=[(earlier.time, earlier.qpos) for earlier in map(trace.at, lead_in)],
            ghost=trace.ghost_at(time),
            beside=other.at(time).qpos if other else None,
            left=left | ({"marked": mark.finding.text} if mark else {}),
            right=header_rows(trace.header, trace.result, trace.run) | self._beside_rows(other),
            plots=self.timeline.plots if self.timeline else (),
            mark=mark,
            marked_reference=self._marked_reference(mark, time) if mark else None,
            runs=tuple(each.run or file_of(each.header) for each in self._traces.values()),
            alert=self._alert or trace.problem or (other.problem if other else ""),
        )

    def _marked_reference(self, mark: Mark, time: float) -> Array | None:
        """Return the reference's pose for a finding in the reference, which may come after the last state."""
        if mark.finding.where != Where.REFERENCE:
            return None
        time = max(time, mark.finding.worst_time) if time >= self.seconds else time
        return self._traces[BESIDE if mark.is_beside else THIS].reference_at(time)

    def _beside_rows(self, other: LoadedTrace | None) -> Rows:
        if not other:
            return {"beside": f"has no episode {self._playing.episode}"} if self._beside_library else {}
        header = other.header
        rows = {"beside": f"episode {header.episode}, {header.controller.name}", "beside file": file_of(header)}
        return rows | {"beside run": other.run, "beside result": other.result}
