"""The whole pipeline in one process: the same stages as the graph, and the same bits."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from reenact.control import Controller
from reenact.data import Reference, State
from reenact.errors import InputError
from reenact.pipeline.cast import Cast
from reenact.pipeline.diagnostics import after_recording
from reenact.pipeline.output import output_folder
from reenact.pipeline.plan import Plan, plan_run
from reenact.pipeline.render import finish_filming, render_episode
from reenact.pipeline.timing import Pacer, timed
from reenact.progress import Notes, progress_bar
from reenact.render import Filming
from reenact.retarget import retarget
from reenact.settings import ReplaySettings
from reenact.sim import Simulation
from reenact.trace import Recorder, Trace
from reenact.trace.report import add_render_seconds
from reenact.wire.exchange import encode_command


def replay(settings: ReplaySettings) -> Iterator[Path]:
    """Play the chosen episodes, giving each one's folder as it is finished."""
    if settings.controller == "node":
        raise InputError("A ROS node can control only the graph. Use: reenact ros2 launch reenact replay.launch.py")
    plan = plan_run(settings)
    replayer = Replayer(plan, settings)
    for episode in plan.episodes:
        yield replayer.play(episode)


class Replayer:
    def __init__(self, plan: Plan, settings: ReplaySettings) -> None:
        self._plan, self._settings = plan, settings
        self._cast = Cast(settings)
        self._notes = Notes()
        self._run: Path | None = None

    def play(self, index: int) -> Path:
        settings, seconds = self._settings, dict[str, float]()
        with timed(seconds, "load"):
            episode = self._plan.load(index)
        robot = self._cast.robot(episode.meta)
        with timed(seconds, "retarget"):
            reference = retarget(episode, robot, settings)
        del episode
        controller, info = self._cast.controller(reference)
        simulation = Simulation(robot, reference, info, settings)
        self._notes.say(simulation.header.notes)

        render = settings.render
        if render == "live" and info.wall_clock:
            render = "offline"
            self._notes.say(
                ["Drawing after the run, so as not to hold up a real-time controller. The graph can do both."]
            )
        self._run = self._run or output_folder(settings.out)
        with contextlib.ExitStack() as stack:
            recorder = stack.enter_context(Recorder(self._run, simulation.header, reference, seconds))
            filming = None
            if render == "live":
                filming = stack.enter_context(Filming(simulation.header.scene, (), settings, recorder.folder))
            drawing = self._record(simulation, controller, reference, recorder, filming)
            if filming:
                finish_filming(filming, Trace(recorder.folder))
                add_render_seconds(recorder.folder, drawing)
        if render == "offline":
            render_episode(recorder.folder, settings)
        after_recording(recorder.folder, reference, settings)
        return recorder.folder

    def _record(
        self,
        simulation: Simulation,
        controller: Controller,
        reference: Reference,
        recorder: Recorder,
        filming: Filming | None,
    ) -> float:
        """Run to the outcome and close the trace. Gives the seconds spent on drawing."""
        pacer, drawing = Pacer(self._settings.rate), 0.0
        with progress_bar(f"episode {reference.episode}", simulation.ticks, "tick") as bar:
            for state, command in lock_step(simulation, controller, reference):
                recorder.add(state, command)
                if filming:
                    began = time.perf_counter()
                    filming.add(state)
                    drawing += time.perf_counter() - began
                pacer.wait_for(state.time)
                bar.update()
        assert simulation.outcome
        recorder.close(simulation.outcome)
        return drawing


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
