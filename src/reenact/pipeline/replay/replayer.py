"""One episode through the whole pipeline in one process: the same stages as the graph, and the same bits."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from reenact.control import Controller
from reenact.data import Episode, Reference, State
from reenact.pipeline.models import ModelCache
from reenact.pipeline.output import output_folder
from reenact.pipeline.rendering.episode import finish_session, render_episode
from reenact.pipeline.replay.ik_files import after_recording
from reenact.pipeline.replay.plan import Plan
from reenact.pipeline.replay.resume import earlier_tracker, is_finished
from reenact.pipeline.replay.verdict import checked_outcome, with_data_findings
from reenact.pipeline.timing import Pacer, timed
from reenact.progress import Notes, progress_bar, say
from reenact.render import RenderSession
from reenact.render.outputs import PROVENANCE
from reenact.retarget import retarget
from reenact.sim import Simulation
from reenact.trace import Recorder, Trace
from reenact.trace.folders import episode_folder
from reenact.trace.report import add_render_seconds
from reenact.wire.exchange import encode_command

_BAR_TICKS = 10


class Replayer:
    def __init__(self, plan: Plan, notes: Notes | None = None) -> None:
        self.plan, self._settings, self._notes = plan, plan.settings, notes
        self.models = ModelCache(plan.settings, earlier_tracker(plan.settings))

    def play(self, index: int) -> Path:
        began, episode = time.perf_counter(), self.plan.load(index)
        reference, seconds = self.prepare(episode, time.perf_counter() - began)
        del episode
        return self.perform(reference, seconds)

    def prepare(self, episode: Episode, load_seconds: float = 0.0) -> tuple[Reference, dict[str, float]]:
        robot, seconds = self.models.robot(episode.meta), {"load": load_seconds}
        with timed(seconds, "retarget"):
            return with_data_findings(retarget(episode, robot, self._settings), episode), seconds

    def perform(self, reference: Reference, seconds: dict[str, float]) -> Path:
        """An episode that is finished already is left as it is. Whoever may not resume checks for that first."""
        settings, robot = self._settings, self.models.robot(reference.meta)
        controller, info = self.models.controller(reference)
        simulation = Simulation(robot, reference, info, settings)
        if self._notes:
            self._notes.say(simulation.header.notes)

        run = output_folder(settings.out)
        folder = episode_folder(run, reference.episode)
        if not is_finished(folder, simulation.header):
            self._record(Recorder(run, simulation.header, reference, seconds), simulation, controller, reference)
        if settings.render != "none" and not (folder / PROVENANCE).exists():
            render_episode(folder, settings)
        after_recording(folder, reference, settings)
        return folder

    def _record(self, recorder: Recorder, simulation: Simulation, controller: Controller, reference: Reference) -> None:
        settings, header = self._settings, simulation.header
        pacer, session, drawing = Pacer(settings.rate), None, 0.0
        with recorder, contextlib.ExitStack() as stack:
            if settings.render == "live" and header.controller.wall_clock:
                say("Drawing after the run, so as not to hold up a real-time controller. The graph can do both.")
            elif settings.render == "live":
                session = stack.enter_context(
                    RenderSession(header.scene, (), settings, recorder.folder, reference=reference)
                )
            with progress_bar(f"episode {reference.episode}", simulation.ticks, "tick") as bar:
                for state, command in lock_step(simulation, controller, reference):
                    recorder.add(state, command)
                    if session:
                        began = time.perf_counter()
                        session.add(state)
                        drawing += time.perf_counter() - began
                    if settings.rate:
                        pacer.wait_for(state.time)
                    if not state.tick % _BAR_TICKS:
                        bar.update(state.tick - bar.n)
            recorder.close(checked_outcome(simulation, self.models.robot(reference.meta), reference, settings))
            if session:
                finish_session(session, Trace(recorder.folder))
                add_render_seconds(recorder.folder, drawing)


def lock_step(
    simulation: Simulation, controller: Controller, reference: Reference
) -> Iterator[tuple[State, bytes | None]]:
    """Each state of the episode, with the encoded command that led to it."""
    state = simulation.state
    controller.reset(reference, state)
    yield state, None
    while not simulation.outcome:
        action = controller.step(state)
        if simulation.advance(action):
            command, state = encode_command(state, action), simulation.state
            yield state, command
