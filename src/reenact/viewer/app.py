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
from reenact.progress import Notes, say
from reenact.settings import Scope, ViewSettings, absent_scopes
from reenact.viewer.controls import Controls
from reenact.viewer.episodes import open_episodes, own_traces
from reenact.viewer.graph import LiveGraph, Transport
from reenact.viewer.manual import Twists
from reenact.viewer.pad import pad_velocity
from reenact.viewer.page import Input, Page
from reenact.viewer.playback import Playback
from reenact.viewer.ports import check_address, url_of
from reenact.viewer.rate import RateMeter
from reenact.viewer.recorded import RecordedView
from reenact.viewer.rendered import RenderedView
from reenact.viewer.scene_view import SceneView
from reenact.viewer.snapshot import Snapshot
from reenact.viewer.training import TrainingSource, live_file_of

_RENDERED, _RECORDED = "Rendered view", "Recorded video"
_TICKS_PER_HUD = 5


class SnapshotSource(Protocol):
    def advance(self, seconds: float) -> Snapshot:
        """Advance by `seconds` of wall time, and return what to show."""

    def close(self) -> None: ...


def serve(settings: ViewSettings, transport: Transport | None = None, twists: Twists | None = None) -> NoReturn:
    """Run the viewer until interrupted."""
    check_address(settings.host, settings.port, "port")
    drives = not transport and (settings.drives or live_file_of(settings))
    paths = [Path(name).expanduser() for name in (settings.path, settings.beside) if name]
    plays = not drives and not all(map(own_traces, paths))
    absent = absent_scopes({Scope.DRIVING: drives, Scope.DATASET: plays, Scope.SIMULATION: drives or plays})
    Notes().say(settings.updated(dataset=None, trace=settings.path, episode=None).unused_notes(absent))
    with contextlib.ExitStack() as stack:
        rendered = stack.enter_context(contextlib.closing(RenderedView(settings)))
        recorded = stack.enter_context(contextlib.closing(RecordedView(settings.source_dataset)))
        source: SnapshotSource
        if transport:
            source = LiveGraph(transport)
        elif drives:
            source = TrainingSource(settings, twists)
        else:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reenact-view-")))
            beside = open_episodes(settings.beside, settings, scratch / "beside") if settings.beside else None
            source = Playback(open_episodes(settings.path, settings, scratch / "first"), beside)
        stack.callback(source.close)
        with contextlib.redirect_stdout(io.StringIO()):  # Viser's banner
            server = viser.ViserServer(settings.host, settings.port, label="reenact", verbose=False)
        stack.callback(_stop, server)
        viewer = Viewer(server, source, rendered, recorded, settings.rendered or settings.interpolate)
        viewer.tick(0.0)
        say(f"Viewer: {url_of('http', settings.host, server.get_port())}")
        try:
            viewer.run()
        except KeyboardInterrupt:
            viewer.finish()
            raise


class Viewer:
    def __init__(
        self,
        server: viser.ViserServer,
        source: SnapshotSource,
        rendered: RenderedView,
        recorded: RecordedView,
        renders: bool,
    ) -> None:
        self._server, self._source, self._rendered, self._recorded = server, source, rendered, recorded
        server.gui.configure_theme(show_logo=False, show_share_button=False, control_width="small")
        self._stage, self._controls = SceneView(server), Controls(server.gui)
        if isinstance(source, Playback):
            self._controls.add_playback(source)
        elif isinstance(source, TrainingSource):
            self._controls.add_driving(source)
        self._switches = self._stage.shown
        self._switches[_RENDERED] = renders
        if not isinstance(source, TrainingSource):
            self._switches[_RECORDED] = True
        self._controls.add_switches(self._switches)
        self._page = Page(server, self._hear)
        self._last, self._ticks, self._problem = Snapshot(), 0, ""
        self._simulated, self._poses = RateMeter(), RateMeter()

    def run(self) -> NoReturn:
        last = due = time.monotonic()
        while True:
            due = max(due + 1 / CONTROL_HZ, time.monotonic() - 2 / CONTROL_HZ)
            time.sleep(max(0.0, due - time.monotonic()))
            now = time.monotonic()
            self.tick(now - last)
            last = now

    def finish(self) -> None:
        """Send the graph's final result to each page, and tell it that the viewer is ending."""
        if isinstance(self._source, LiveGraph) and self._page.is_watched:
            self._source.await_result()
            self._page.forget_sent()
            self._ticks = _TICKS_PER_HUD
            self.tick(0.0)
            self._page.end()

    def tick(self, seconds: float) -> None:
        self._controls.update()
        snapshot, is_first = self._source.advance(seconds), self._ticks == 0
        is_same_take = snapshot.take == self._last.take
        self._simulated.add(max(0.0, snapshot.time - self._last.time) if is_same_take else 0.0)
        self._poses.add(snapshot.time != self._last.time)
        is_new_command = snapshot.left.get("command") != self._last.left.get("command")
        is_hud_due = self._ticks % _TICKS_PER_HUD == 0 or is_new_command or not is_same_take
        if snapshot.setup is not self._last.setup:
            self._problem = ""
        self._last, self._ticks = snapshot, self._ticks + 1
        if not (is_first or self._page.is_watched):
            self._rendered.close()
            return
        try:
            with self._server.atomic():
                self._stage.show(snapshot, seconds)
                if is_hud_due:
                    self._stage.mark(snapshot)
        except ReenactError as error:
            if is_first:
                raise
            self._problem = str(error)
        if self._switches[_RENDERED]:
            self._rendered.update(snapshot, self._stage.body.gait if self._stage.body else None)
        else:
            self._rendered.close()
        reference = snapshot.setup and self._switches.get(_RECORDED) and snapshot.setup.reference
        self._recorded.update(reference.origin if reference else None, snapshot.pose_time)
        self._page.show(picture=self._rendered.picture, recorded=self._recorded.pictures)
        if is_hud_due:
            self._controls.refresh()
            self._show_hud(snapshot)
        self._server.flush()

    def _show_hud(self, snapshot: Snapshot) -> None:
        source = self._source
        mode = "playback" if isinstance(source, Playback) else "graph"
        if isinstance(source, TrainingSource):
            mode = "live" if source.is_live else "manual"
        right = snapshot.right | ({"sim device": _processor()} if mode == "manual" else {})
        right |= {"real time": f"{self._simulated.value:.2f}×", "poses": f"{self._poses.value:.0f} /s"}
        self._page.show(
            mode=mode,
            can_switch=isinstance(source, TrainingSource) and source.can_switch,
            left=snapshot.left | self._stage.rows(snapshot),
            right=right | self._rendered.rows,
            results=snapshot.results,
            legend=self._stage.legend(snapshot),
            plots=snapshot.plots,
            **_timeline_parts(source, snapshot.time),
            is_stale=snapshot.is_stale,
            heartbeat=int(time.monotonic()),
            alert=self._problem or snapshot.alert or self._rendered.problem or self._recorded.problem,
        )

    def _hear(self, browser: int, given: Input) -> None:
        source, ask = self._source, self._controls.asked.put
        if isinstance(source, TrainingSource):
            shares = pad_velocity(*given.pad) if given.pad else given.keys
            held = None if source.is_live else shares
            ask(partial(source.manual.velocity_input.hold, browser, held, time.monotonic()))
            if given.action == "switch":
                ask(source.switch)
        elif isinstance(source, Playback):
            ask(partial(_obey, source, given))


def _obey(playback: Playback, given: Input) -> None:
    if given.seek is not None and given.seek >= 0:
        playback.seek(given.seek)
    match given.action:
        case "play":
            playback.is_playing = not playback.is_playing
        case "pause":
            playback.is_playing = False
        case "back" | "forward":
            playback.step(1 if given.action == "forward" else -1)
        case "mark":
            playback.mark(given.lane)


def _timeline_parts(source: SnapshotSource, time: float) -> dict[str, object]:
    playback = source if isinstance(source, Playback) else None
    timeline = playback.timeline if playback else None
    return {
        "seconds": playback.seconds if playback else 0.0,
        "lanes": timeline.lanes if timeline else (),
        "readings": timeline.readings_at(time) if timeline else (),
        "marked": playback.marked if playback else None,
        "is_playing": bool(playback and playback.is_playing),
        "time": time,
    }


def _stop(server: viser.ViserServer) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


@cache
def _processor() -> str:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        for line in (line for line in lines if line.startswith("model name")):
            return line.partition(":")[2].strip()
    return platform.machine()
