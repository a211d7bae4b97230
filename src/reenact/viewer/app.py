"""The viewer's server and its one loop."""

import contextlib
import io
import platform
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import NoReturn, Protocol

import viser

from reenact.data import CONTROL_HZ
from reenact.errors import ReenactError
from reenact.progress import say
from reenact.settings.view import ViewSettings
from reenact.viewer.cockpit import Cockpit, live_file_of
from reenact.viewer.controls import Controls
from reenact.viewer.graph import LiveGraph, Transport
from reenact.viewer.library import open_library
from reenact.viewer.manual import Twists
from reenact.viewer.moment import Moment
from reenact.viewer.pad import pad_velocity
from reenact.viewer.page import Input, Page
from reenact.viewer.playback import Playback
from reenact.viewer.ports import check_address, url_of
from reenact.viewer.rate import Rate
from reenact.viewer.rendered import RenderedView
from reenact.viewer.stage import Stage

_RENDERED = "Rendered view"
_TICKS_PER_HUD = 5


class Source(Protocol):
    def advance(self, seconds: float) -> Moment:
        """What to show, now that so much real time has passed."""

    def close(self) -> None: ...


def serve(settings: ViewSettings, transport: Transport | None = None, twists: Twists | None = None) -> NoReturn:
    """Until interrupted."""
    check_address(settings.host, settings.port, "port")
    with contextlib.ExitStack() as stack:
        rendered = stack.enter_context(contextlib.closing(RenderedView(settings)))
        source: Source
        if transport:
            source = LiveGraph(transport)
        elif settings.drives or live_file_of(settings):
            source = Cockpit(settings, twists)
        else:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reenact-view-")))
            beside = open_library(settings.beside, settings, scratch / "beside") if settings.beside else None
            source = Playback(open_library(settings.path, settings, scratch / "first"), beside)
        stack.callback(source.close)
        with contextlib.redirect_stdout(io.StringIO()):  # Viser's banner
            server = viser.ViserServer(settings.host, settings.port, label="reenact", verbose=False)
        stack.callback(_stop, server)
        viewer = Viewer(server, source, rendered, settings.rendered or settings.interpolate)
        viewer.tick(0.0)
        say(f"Viewer: {url_of('http', settings.host, server.get_port())}")
        viewer.run()


class Viewer:
    def __init__(self, server: viser.ViserServer, source: Source, rendered: RenderedView, renders: bool) -> None:
        self._server, self._source, self._rendered = server, source, rendered
        server.gui.configure_theme(show_logo=False, show_share_button=False, control_width="small")
        self._stage, self._controls = Stage(server), Controls(server.gui)
        if isinstance(source, Playback):
            self._controls.add_playback(source)
        elif isinstance(source, Cockpit):
            self._controls.add_manual(source.manual)
        self._switches = self._stage.shown
        self._switches[_RENDERED] = renders
        self._controls.add_switches(self._switches)
        self._page = Page(server, self._hear)
        self._last, self._ticks, self._problem = Moment(), 0, ""
        self._simulated, self._poses = Rate(), Rate()

    def run(self) -> NoReturn:
        last = due = time.monotonic()
        while True:
            due = max(due + 1 / CONTROL_HZ, time.monotonic() - 2 / CONTROL_HZ)
            time.sleep(max(0.0, due - time.monotonic()))
            now = time.monotonic()
            self.tick(now - last)
            last = now

    def tick(self, seconds: float) -> None:
        self._controls.update()
        moment, is_first = self._source.advance(seconds), self._ticks == 0
        is_same_take = moment.take == self._last.take
        self._simulated.add(max(0.0, moment.time - self._last.time) if is_same_take else 0.0)
        self._poses.add(moment.time != self._last.time)
        is_new_command = moment.left.get("command") != self._last.left.get("command")
        is_hud_due = self._ticks % _TICKS_PER_HUD == 0 or is_new_command or not is_same_take
        if moment.setup is not self._last.setup:
            self._problem = ""
        self._last, self._ticks = moment, self._ticks + 1
        if not (is_first or self._page.is_watched):
            self._rendered.close()
            return
        try:
            with self._server.atomic():
                self._stage.show(moment, seconds)
                if is_hud_due:
                    self._stage.mark(moment)
        except ReenactError as error:
            if is_first:
                raise
            self._problem = str(error)
        if self._switches[_RENDERED]:
            self._rendered.update(moment, self._stage.body.gait if self._stage.body else None)
        else:
            self._rendered.close()
        self._page.show(picture=self._rendered.picture)
        if is_hud_due:
            self._controls.refresh()
            self._show_hud(moment)
        self._server.flush()

    def _show_hud(self, moment: Moment) -> None:
        source, body = self._source, self._stage.body
        mode = "playback" if isinstance(source, Playback) else "graph"
        if isinstance(source, Cockpit):
            mode = "live" if source.is_live else "manual"
        right = moment.right | ({"sim device": _processor()} if mode == "manual" else {})
        right |= {"real time": f"{self._simulated.value:.2f}×", "poses": f"{self._poses.value:.0f} /s"}
        self._page.show(
            mode=mode,
            can_switch=isinstance(source, Cockpit) and source.can_switch,
            left=moment.left | (body.rows(moment) if body else {}),
            right=right | self._rendered.rows,
            plots=moment.plots,
            time=moment.time,
            alert=self._problem or moment.alert or self._rendered.problem,
        )

    def _hear(self, browser: int, given: Input) -> None:
        source, ask = self._source, self._controls.asked.put
        if isinstance(source, Cockpit):
            shares = pad_velocity(*given.pad) if given.pad else given.keys
            ask(partial(source.manual.helm.hold, browser, None if source.is_live else shares, time.monotonic()))
            if given.action == "switch":
                ask(source.switch)
        elif isinstance(source, Playback) and given.seek is not None and given.seek >= 0:
            ask(partial(source.seek, given.seek))
        elif given.action:
            ask(partial(self._controls.act, given.action))


def _stop(server: viser.ViserServer) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


@cache
def _processor() -> str:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        for line in (line for line in lines if line.startswith("model name")):
            return line.partition(":")[2].strip()
    return platform.machine()
