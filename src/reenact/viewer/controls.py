"""The widgets in Viser's panel. Their actions are queued for the viewer's main loop."""

import queue
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from reenact.viewer.playback import Playback
from reenact.viewer.training import TrainingSource

_SPEEDS = {f"{speed:g}×": speed for speed in (0.1, 0.25, 0.5, 1, 2, 4, 8)}


class Controls:
    def __init__(self, gui: viser.GuiApi) -> None:
        self._gui = gui
        self.asked: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._refreshes: list[Callable[[], None]] = []

    def add_playback(self, playback: Playback) -> None:
        if len(playback.episodes) > 1:
            choices = {str(choice): choice for choice in playback.episodes}
            episodes: Any = self._gui.add_dropdown("Episode", list(choices), initial_value=str(playback.picked))
            shown = playback.picked

            def pick(name: str) -> None:
                nonlocal shown
                playback.pick(*(shown := choices[name]))

            def refresh() -> None:
                nonlocal shown
                if shown != playback.picked:  # The picked episode failed to open.
                    episodes.value = str(shown := playback.picked)

            self._on_change(episodes, pick)
            self._refreshes.append(refresh)
        speeds = self._gui.add_dropdown("Speed", list(_SPEEDS), initial_value="1×")
        self._on_change(speeds, lambda name: setattr(playback, "speed", _SPEEDS[name]))

    def add_driving(self, training: TrainingSource) -> None:
        saver = training.manual.saver
        stand_up = self._add_button("Stand up", training.stand_up)
        self._add_button("Save drive", training.manual.save)
        save_previous = self._add_button("Save previous drive", saver.save_previous)

        def refresh() -> None:
            stand_up.disabled, save_previous.visible = training.is_live, saver.previous is not None

        self._refreshes.append(refresh)

    def add_switches(self, switches: dict[str, bool]) -> None:
        for name, is_on in switches.items():
            self._on_change(self._gui.add_checkbox(name, is_on), partial(switches.__setitem__, name))

    def update(self) -> None:
        while not self.asked.empty():
            self.asked.get()()

    def refresh(self) -> None:
        for refresh in self._refreshes:
            refresh()

    def _add_button(self, label: str, action: Callable[[], object]) -> Any:
        button = self._gui.add_button(label)
        button.on_click(lambda _: self.asked.put(action))
        return button

    def _on_change(self, widget: Any, action: Callable[[Any], object]) -> None:
        # A coroutine runs at once and in order, before our loop can set the value again.
        async def heard(event: viser.GuiEvent[Any]) -> None:
            if event.client is not None:
                self.asked.put(partial(action, widget.value))

        widget.on_update(heard)
