"""One episode through the whole pipeline in one process: the same stages as the graph, and the same bits."""

import contextlib
import itertools
import time
from functools import cache
from pathlib import Path

from reenact.control import Controller
from reenact.control.protocol import info_of
from reenact.data import Episode, Reference
from reenact.datasets.sequence import InMemory
from reenact.errors import InputError
from reenact.pipeline.output import output_folder
from reenact.pipeline.rendering.episode import finish_session, render_episode
from reenact.pipeline.replay.checker import Checker, uses_other_core
from reenact.pipeline.replay.ik_files import write_ik_files
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.plan import Plan
from reenact.pipeline.replay.real_gap import write_gap_plot
from reenact.pipeline.replay.resume import check_same_inputs, clear_unless_finished, earlier_tracker, whole_episodes
from reenact.pipeline.replay.retargeting import make_reference
from reenact.pipeline.replay.stepping import lock_step, start_simulation
from reenact.pipeline.replay.supports_file import write_supports
from reenact.pipeline.run_file import write_run_file
from reenact.pipeline.timing import Pacer, timed
from reenact.progress import Notes, progress_bar, say
from reenact.render import RenderSession
from reenact.render.outputs import PROVENANCE
from reenact.sim import Simulation
from reenact.trace import Recorder, Trace, add_render_seconds, episode_folder
from reenact.trace.background import BackgroundRecorder

_BAR_TICKS = 10
_WITNESSES = 3


class Replayer:
    def __init__(
        self, plan: Plan, notes: Notes | None = None, controller: Controller | None = None, command: str = "replay"
    ) -> None:
        """`controller` replaces the one that the settings name."""
        self.plan, self._settings, self._notes, self._controller = plan, plan.settings, notes, controller
        self._command = command
        self.models = ModelCache(plan.settings, earlier_tracker(plan.settings))
        # Made only when needed, so that bad input leaves no dated folder.
        self._run = cache(lambda: output_folder(plan.settings.out))

    def play(self, index: int) -> Path:
        reference, seconds = self.prepare(index)
        return self.simulate(reference, seconds, *self.start(reference))

    def prepare(self, index: int) -> tuple[Reference, dict[str, float]]:
        """The episode's reference, and the seconds that loading and retargeting took."""
        began, episode = time.perf_counter(), self.plan.load(index)
        return self.retarget(episode, time.perf_counter() - began)

    def retarget(self, episode: Episode, load_seconds: float = 0.0) -> tuple[Reference, dict[str, float]]:
        robot, seconds = self.models.robot(episode), {"load": load_seconds}
        with timed(seconds, "retarget"):
            return make_reference(episode, robot, self._settings), seconds

    def check_resumable(self) -> None:
        """Refuse to add to a run that was made from other files, such as another robot's.

        One finished episode with the same inputs is enough. Several are tried, since an episode's own file may have
        changed.
        """
        refusals = []
        finished = (each for each in whole_episodes(self._settings) if each[1]["episode"] in self.plan.dataset.episodes)
        for folder, report in itertools.islice(finished, _WITNESSES):
            try:
                reference, _ = self.prepare(report["episode"])
                return check_same_inputs(folder, self.start(reference)[0].header)
            except InputError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def simulate(
        self, reference: Reference, seconds: dict[str, float], simulation: Simulation, controller: Controller
    ) -> Path:
        """Record and render the episode, unless a resumed run has already finished it. Return its folder."""
        settings = self._settings
        if self._notes:
            self._notes.say(simulation.header.notes)

        run = self._run()
        folder = episode_folder(run, reference.episode)
        if not clear_unless_finished(folder, simulation.header, drawn=settings.render != "none"):
            if simulation.header.controller.refined:
                simulation, controller = self._refine(reference, seconds)
            self._record(run, seconds, simulation, controller, reference)
        if settings.render != "none" and not (folder / PROVENANCE).exists():
            render_episode(folder, settings.video)
        write_ik_files(folder, reference, settings.data.dataset)
        write_gap_plot(folder, reference)
        write_supports(folder, reference)
        return folder

    def start(self, reference: Reference) -> tuple[Simulation, Controller]:
        if (controller := self._controller) is not None:
            info = info_of(controller, self._settings.control.controller, reference)
        else:
            controller, info = self.models.controller(reference)
        return start_simulation(self.models.robot(reference), reference, info, self._settings), controller

    def _refine(self, reference: Reference, seconds: dict[str, float]) -> tuple[Simulation, Controller]:
        from reenact.pipeline.replay.refining import refined

        robot = self.models.robot(reference)
        with timed(seconds, "refine"):
            controller, info = refined(robot, reference, *self.models.controller(reference), self._settings)
        if self._notes:
            self._notes.say(info.notes)
        return start_simulation(robot, reference, info, self._settings), controller

    def _record(
        self, run: Path, seconds: dict[str, float], simulation: Simulation, controller: Controller, reference: Reference
    ) -> None:
        settings, header = self._settings, simulation.header
        pacer, session, drawing = Pacer(settings.rate), None, 0.0
        with contextlib.ExitStack() as stack:
            checker = stack.enter_context(Checker(simulation, self.models.robot(reference), reference, settings.checks))
            kind = BackgroundRecorder if uses_other_core(simulation) else Recorder
            recorder: Recorder | BackgroundRecorder = kind(run, header, reference, seconds)
            stack.enter_context(recorder)
            # run.yaml cannot name in-memory objects.
            if self._controller is None and not isinstance(self.plan.dataset, InMemory):
                write_run_file(run, self._command, settings)
            if settings.render == "live" and header.controller.wall_clock:
                say("Rendering after the run, so as not to delay a real-time controller. The graph can do both.")
            elif settings.render == "live":
                session = stack.enter_context(
                    RenderSession(
                        header.scene, (), settings.video, recorder.folder, reference=reference, first=simulation.state
                    )
                )
            with progress_bar(f"episode {reference.episode}", simulation.ticks, "tick") as bar:
                for state, command in lock_step(simulation, controller, reference):
                    recorder.add(state, command)
                    checker.follow()
                    if session:
                        began = time.perf_counter()
                        session.add(state)
                        drawing += time.perf_counter() - began
                    if settings.rate:
                        pacer.wait_for(state.time)
                    if not state.tick % _BAR_TICKS:
                        bar.update(state.tick - bar.n)
            recorder.flush()
            recorder.close(checker.outcome())
            if session:
                finish_session(session, Trace(recorder.folder))
                add_render_seconds(recorder.folder, drawing)
