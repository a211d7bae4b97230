"""The widgets in Viser's panel. What they are asked to do is queued for the viewer's one loop."""

import queue
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from reenact.viewer.manual import ManualDrive
from reenact.viewer.playback import Playback

_SPEEDS = {f"{speed:g}×": speed for speed in (0.1, 0.25, 0.5, 1, 2, 4, 8)}


class Controls:
    def __init__(self, gui: viser.GuiApi) -> None:
        self._gui = gui
        self.asked: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._playback: Playback | None = None

    def add_playback(self, playback: Playback) -> None:
        gui, self._playback = self._gui, playback
        if len(playback.episodes) > 1:
            episodes = gui.add_dropdown("Episode", [str(episode) for episode in playback.episodes])
            self._on_change(episodes, lambda name: playback.pick(int(name)))
        self._time: Any = gui.add_slider("Time (s)", 0.0, 1.0, 0.01, 0.0, marks=())
        self._on_change(self._time, self._scrub)
        self._play = self.add_button("Pause", partial(self.act, "play"))
        self.add_button("Step back", partial(self.act, "back"))
        self.add_button("Step forward", partial(self.act, "forward"))
        speeds = gui.add_dropdown("Speed", list(_SPEEDS), initial_value="1×")
        self._on_change(speeds, lambda name: setattr(playback, "speed", _SPEEDS[name]))

    def add_manual(self, manual: ManualDrive) -> None:
        self.add_button("Stand up", manual.stand_up)
        self.add_button("Save drive", manual.save)

    def add_switches(self, switches: dict[str, bool]) -> None:
        for name, is_on in switches.items():
            self._on_change(self._gui.add_checkbox(name, is_on), partial(switches.__setitem__, name))

    def add_button(self, label: str, action: Callable[[], object]) -> Any:
        button = self._gui.add_button(label)
        button.on_click(lambda _: self.asked.put(action))
        return button

    def act(self, action: str) -> None:
        if self._playback and action == "play":
            self._playback.is_playing = not self._playback.is_playing
        elif self._playback and action in ("back", "forward"):
            self._playback.step(1 if action == "forward" else -1)

    def update(self) -> None:
        while not self.asked.empty():
            self.asked.get()()

    def refresh(self) -> None:
        if playback := self._playback:
            self._time.max = max(round(playback.seconds, 2), 0.01)
            if self.asked.empty() and abs(self._time.value - playback.time) > 0.005:
                self._time.value = round(playback.time, 2)
            self._play.label = "Pause" if playback.is_playing else "Play"

    def _scrub(self, time: float) -> None:
        assert self._playback
        self._playback.is_playing = False
        self._playback.seek(time)

    def _on_change(self, widget: Any, action: Callable[[Any], object]) -> None:
        # A coroutine runs at once and in order, before our loop can set the value again.
        async def heard(event: viser.GuiEvent[Any]) -> None:
            if event.client is not None:
                self.asked.put(partial(action, widget.value))

        widget.on_update(heard)
