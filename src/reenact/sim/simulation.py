"""One episode in physics, from its first state to its outcome."""

import platform

import mujoco

import reenact
from reenact.config import find_config
from reenact.data import STEPS_PER_FRAME, Command, ControllerInfo, Outcome, Reference, State, Teleport
from reenact.files import sha256_of
from reenact.robots import Robot
from reenact.robots.specs import layout_of
from reenact.scenes import build_scene, load_scene_config
from reenact.settings import ReplaySettings
from reenact.sim.judge import Judge
from reenact.sim.physics import BlowUpError, Physics
from reenact.wire.header import Header


class Simulation:
    """`state` is the newest state, and `outcome` is set once there will be no other."""

    state: State
    outcome: Outcome | None

    def __init__(
        self, robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
    ) -> None:
        self._reference = reference
        scene_name = settings.scene or reference.meta.get("scene") or robot.default_scene
        scene_file, self._config = find_config("scene", scene_name), load_scene_config(scene_name)
        scene = build_scene(robot, self._config, controller.actuation, str(scene_file))
        self.model = scene.physics_model()
        layout = layout_of(self.model, scene.base)
        self._physics = Physics(self.model, layout, controller.steps_per_tick, reference.episode)
        # At rest, as a real robot starts.
        self._physics.data.qpos = reference.teleport_to(0, self._physics.state()).qpos

        absent = [name for name in reference.objects if name not in layout.objects]
        notes = tuple(f"The episode moves an object {name!r} that the scene does not have." for name in absent)
        self.header = Header(
            episode=reference.episode,
            task=reference.task,
            robot=robot.name,
            controller=controller,
            layout=layout,
            scene=scene,
            initial_state=self._physics.snapshot(),
            versions={"reenact": reenact.__version__, "mujoco": mujoco.__version__, "machine": platform.machine()},
            inputs={f"dataset/{name}": digest for name, digest in reference.inputs.items()}
            | {"robot": sha256_of(robot.path), "scene": sha256_of(scene_file)},
            settings=settings.deciding(),
            notes=(*reference.notes, *controller.notes, *notes),
        )
        self.restart()

    def restart(self) -> None:
        self._physics.restore(self.header.initial_state)
        self._judge = Judge(self._config.success, self._reference, self.header.controller.tracked)
        self.outcome = None
        self._arrive(self._physics.state())

    def advance(self, action: Command | Teleport) -> bool:
        """Apply the answer to `state`. False if that gave no new state: the episode is then over."""
        try:
            self._arrive(self._physics.advance(action))
        except BlowUpError:
            self.end(f"numerical blow-up after {self.state.time:.2f} s: a command or a state is not finite, or huge")
            return False
        return True

    def end(self, failure: str | None, *, complete: bool = True) -> Outcome:
        report = self._reference.report | self._judge.report()
        self.outcome = Outcome(
            episode=self.state.episode, ticks=self.state.tick + 1, failure=failure, complete=complete, report=report
        )
        return self.outcome

    @property
    def ticks(self) -> int:
        """How many states the episode has if it runs to its end."""
        return (self._reference.frames - 1) * STEPS_PER_FRAME // self.header.controller.steps_per_tick + 1

    def _arrive(self, state: State) -> None:
        self.state = state
        failure = self._judge.failure(state)
        if failure or state.tick + 1 >= self.ticks:
            self.end(failure)
