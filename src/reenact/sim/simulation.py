"""One episode in physics, from its first state to its outcome."""

import copy
import hashlib
import platform
from functools import lru_cache

import msgspec
import mujoco
import numpy as np

import reenact
from reenact.config import find_config
from reenact.data import (
    STEPS_PER_FRAME,
    Action,
    Actuation,
    Array,
    Command,
    ControllerInfo,
    Finding,
    GiveUp,
    Layout,
    Outcome,
    Reference,
    State,
)
from reenact.files import sha256_of
from reenact.robots import Robot
from reenact.robots.specs import layout_of
from reenact.scenes import Scene, SceneConfig, build_scene, load_scene_config
from reenact.scenes.config import with_objects
from reenact.settings import ReplaySettings
from reenact.settings.checks import CheckSettings
from reenact.sim.judge import Judge, failure_finding
from reenact.sim.physics import BlowUpError, Physics
from reenact.sim.task import TaskJudge
from reenact.wire.header import Header


class Simulation:
    """`state` is the newest state, and `outcome` is set once there will be no other."""

    state: State
    outcome: Outcome | None

    def __init__(
        self, robot: Robot, reference: Reference, controller: ControllerInfo, settings: ReplaySettings
    ) -> None:
        scene_name, notes = _choose_scene(robot, reference, settings)
        scene_file, self._config = find_config("scene", scene_name), load_scene_config(scene_name)
        if scene_name == reference.meta.get("scene"):
            self._config = with_objects(self._config, reference.meta.get("objects", {}), f"Episode {reference.episode}")
        if reference.root_pose is not None and not reference.whole_body:
            reference = reference.starting_at(self._config.start)
        self._reference = reference
        self.ticks = (reference.frames - 1) * STEPS_PER_FRAME // controller.steps_per_tick + 1
        """How many states the episode has if it runs to its end."""
        scene, model, layout = _compiled(
            robot, msgspec.json.encode([self._config, controller.actuation]), str(scene_file)
        )
        self.model = copy.copy(model)
        self._physics = Physics(self.model, layout, controller.steps_per_tick, reference.episode)
        # At rest, as a real robot starts.
        self._physics.data.qpos = reference.teleport_to(0, self._physics.state()).qpos

        absent = [name for name in reference.objects if name not in layout.objects]
        notes += tuple(f"The episode moves an object {name!r} that the scene does not have." for name in absent)
        # It stands for all that went into it, such as calibrations and a placement fitted to other episodes too.
        digest = hashlib.sha256(np.ascontiguousarray(reference.joint_pos)).hexdigest()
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
            | {"robot": sha256_of(robot.path), "scene": sha256_of(scene_file), "reference": digest},
            settings=settings.result_affecting() | settings.values(CheckSettings),
            notes=(*reference.notes, *controller.notes, *notes),
        )
        self.restart()

    def restart(self) -> None:
        self._physics.restore(self.header.initial_state)
        self._judge = Judge(self._config.success, self._reference, self.header)
        first, rule = self._physics.state(), self._config.success.task
        self._task = rule and TaskJudge(rule, self.model, first)
        self.outcome, self._late_ticks, self.was_teleported = None, 0, False
        self._qpos = np.empty((self._reference.frames, len(first.qpos)))
        self._arrive(first)

    def advance(self, action: Action) -> bool:
        """Apply the answer to `state`. False if that gave no new state: the episode is then over."""
        if isinstance(action, GiveUp):
            self.end(f"{action.reason} at {self.state.time:.2f} s")
            return False
        if not isinstance(action, Command):
            self.was_teleported = True
        elif "late" in action.signals:
            self._late_ticks += 1
        try:
            self._arrive(self._physics.advance(action))
        except BlowUpError:
            self.end(f"numerical blow-up after {self.state.time:.2f} s: a command or a state is not finite, or huge")
            return False
        return True

    def end(self, failure: Finding | str | None, *, complete: bool = True) -> Outcome:
        if isinstance(failure, str):
            failure = failure_finding(failure, self.state.time)
        report = self._reference.report | (self._task.report() if self._task else {})
        if self.header.controller.wall_clock:
            report["late_ticks"] = self._late_ticks
        self.outcome = Outcome(
            episode=self.state.episode,
            ticks=self.state.tick + 1,
            failure=failure.text if failure else None,
            complete=complete,
            findings=(failure,) if failure else (),
            report=report,
        )
        return self.outcome

    @property
    def qpos_by_frame(self) -> Array:
        """(T, nq) at each frame of the reference so far."""
        return self._qpos[: self.state.frame + 1]

    def _arrive(self, state: State) -> None:
        self.state = state
        frame, within = divmod(state.step, STEPS_PER_FRAME)
        if not within:
            self._qpos[frame] = state.qpos
            if self._task:
                self._task.add(state)
        if not within and (failure := self._judge.failure(state, frame)):
            self.end(failure)
        elif state.tick + 1 >= self.ticks:
            undone = self._task and self._task.failure()
            self.end(f"the task was not done by {state.time:.2f} s: {undone}" if undone else None)


@lru_cache(maxsize=2)
def _compiled(robot: Robot, parts: bytes, where: str) -> tuple[Scene, mujoco.MjModel, Layout]:
    """Most runs have one scene for all episodes. `parts` is JSON, as that can be a key."""
    scene = build_scene(robot, *msgspec.json.decode(parts, type=tuple[SceneConfig, Actuation]), where)
    model = scene.physics_model()
    return scene, model, layout_of(model, scene.base)


def _choose_scene(robot: Robot, reference: Reference, settings: ReplaySettings) -> tuple[str, tuple[str, ...]]:
    if settings.scene:
        return settings.scene, ()
    own = reference.meta.get("scene") or ("large_box" if list(reference.objects) == ["box"] else None)
    return (own, (f"Scene: {own}, the episode's own (--scene to change).",)) if own else (robot.default_scene, ())
