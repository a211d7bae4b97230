"""The source that plays recorded episodes."""

import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from reenact.errors import InputError, ReenactError
from reenact.render.describe.gait import FADE_SECONDS
from reenact.viewer.episodes import EpisodeList
from reenact.viewer.loaded_trace import LoadedTrace, ghost_of
from reenact.viewer.snapshot import Plot, Snapshot, header_rows, numbers

type Clips = tuple[LoadedTrace, LoadedTrace | None]


class Playback:
    time: float
    _plots: list[Plot] | None

    def __init__(self, library: EpisodeList, beside: EpisodeList | None = None) -> None:
        self._library, self._beside_library = library, beside
        self.episodes = library.episodes
        self.is_playing, self.speed = True, 1.0
        self._take, self._alert = 0, ""
        self._opener = ThreadPoolExecutor(1)
        self._opening: Future[Clips] | None = None
        self._begin(self._open_first())

    @property
    def seconds(self) -> float:
        return max(clip.states[-1].time for clip in self._clips)

    def pick(self, episode: int) -> None:
        if self._opening:
            self._opening.cancel()
        self._opening, self._alert = self._opener.submit(self._open, episode), f"Opening episode {episode}…"

    def seek(self, time: float) -> None:
        self.time, self._take, self._has_jumped = min(max(time, 0.0), self.seconds), self._take + 1, True

    def step(self, states: int) -> None:
        self.is_playing, clip = False, self._clips[0]
        self.seek(clip.states[min(max(clip.index_at(self.time) + states, 0), len(clip.states) - 1)].time)

    def advance(self, seconds: float) -> Snapshot:
        if self._opening and self._opening.done():
            opened, self._opening, self._alert = self._opening, None, ""
            try:
                self._begin(opened.result())
            except (ReenactError, OSError) as error:
                self._alert = str(error)
        for clip in self._clips:
            clip.begin_reading()
        is_whole = all(clip.is_whole.is_set() for clip in self._clips)
        if is_whole and self._plots is None:
            self._plots = self._plot()
        if self.is_playing and is_whole and self.time >= self.seconds > 0:
            self.seek(0)
        elif self.is_playing:
            self.time = min(self.time + min(seconds, 0.25) * self.speed, self.seconds)
        return self._snapshot(is_whole)

    def close(self) -> None:
        self._opener.shutdown(cancel_futures=True)

    def _open_first(self) -> Clips:
        """The first episode that opens. The alert says why those before it did not."""
        refused: list[ReenactError] = []
        for episode in self.episodes:
            try:
                return self._open(episode)
            except InputError as error:
                refused.append(error)
                self._alert = str(refused[0])
        raise refused[0]

    def _open(self, episode: int) -> Clips:
        clip, other = LoadedTrace(self._library.open(episode)), self._beside_library
        if other and (len(other.episodes) == 1 or episode in other.episodes):
            return clip, LoadedTrace(other.open(episode if episode in other.episodes else other.episodes[0]))
        return clip, None

    def _begin(self, clips: Clips) -> None:
        self._clips = [clip for clip in clips if clip]
        self._setup = dataclasses.replace(clips[0].setup, beside=clips[1].setup if clips[1] else None)
        self._plots = None
        self.seek(0)

    def _plot(self) -> list[Plot]:
        named = list(zip(("this", "beside"), self._clips, strict=False))
        return [
            Plot(title, {name: clip.errors[title] for name, clip in named if title in clip.errors}, seeks=True)
            for title in self._clips[0].errors
        ]

    def _snapshot(self, is_whole: bool) -> Snapshot:
        clip, *others = self._clips
        header, state = clip.header, clip.at(self.time)
        lead_in = np.arange(max(0, self.time - FADE_SECONDS), self.time, 0.08) if self._has_jumped else ()
        self._has_jumped = False
        result = clip.outcome.headline if clip.outcome else "cut off" if is_whole else "reading…"
        right = header_rows(header, result)
        left = {"time": f"{state.time:.2f} of {self.seconds:.2f} s"}
        for other in others:
            right["beside"] = f"episode {other.header.episode}, {other.header.controller.name}"
            if state.layout.root and other.header.layout.root:
                left["beside, offset"] = numbers(other.at(self.time).root_pose[:3] - state.root_pose[:3], "m")
        return Snapshot(
            setup=self._setup,
            qpos=state.qpos,
            qvel=state.qvel,
            time=state.time,
            take=self._take,
            before=[(earlier.time, earlier.qpos) for earlier in map(clip.at, lead_in)],
            ghost=ghost_of(clip.setup.reference, state, clip.states[0]),
            beside=others[0].at(self.time).qpos if others else None,
            left=left,
            right=right,
            plots=self._plots or (),
            alert=self._alert or clip.problem,
        )
