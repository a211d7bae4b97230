"""The task of both environments, for N robots at once: pick the object up and hold it."""

import dataclasses
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import into, matrices
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.learn.actions import POLICY_HZ, JointActions, WristActions
from reenact.learn.body_controllers import BODY_CONTROLLERS
from reenact.learn.contacts import HandContacts
from reenact.learn.table import OBJECT, scattered, table_scene
from reenact.pipeline.saving import record_world
from reenact.progress import Notes
from reenact.robots import HandedRobot, load_robot
from reenact.robots.g1 import WRIST, WRIST_POINT
from reenact.scenes import build_scene
from reenact.scenes.objects import RigidObject, load_object
from reenact.sim import Batch, Simulation
from reenact.wire.header import build_header

REACHED = 0.04
OBSERVED = {"wrist": slice(0, 3), "object_to_hand": slice(9, 12)}
_TIPPED, _DROPPED = 0.5, -0.1
_LIMIT = 100.0

type Flags = NDArray[np.bool_]


class Lift:
    def __init__(
        self,
        count: int,
        *,
        actions: str = "wrist",
        controller: str = "decoupled",
        hands: str = "dex3",
        policy: str | None = None,
        object: str | Path | RigidObject | None = None,
        collision: str = "hull",
        orientation: bool = False,
        seconds: float = 4.0,
        threads: int | None = None,
    ) -> None:
        if controller not in BODY_CONTROLLERS:
            raise UnknownNameError("controller of an environment", controller, BODY_CONTROLLERS)
        if count < 1 or not 1 / POLICY_HZ <= seconds <= 600:
            raise InputError(f"Cannot run {count} environments for {seconds} s. Give at least one, and 0.04 to 600 s.")
        robot = load_robot("g1", hands)
        if not isinstance(robot, HandedRobot):
            raise InputError("The environments need fingers. Choose the hands dex3, inspire or wuji.")
        rigid_object = load_object(Path(object), collision) if isinstance(object, str | Path) else object
        self.robot, self.count, self.max_steps = robot, count, round(seconds * POLICY_HZ)
        self.actions = (
            WristActions(robot, controller, count, policy, orientation)
            if actions == "wrist"
            else JointActions(robot, controller)
        )
        self.settings = {"controller": controller, "hands": hands, "orientation": orientation}
        self.settings["object"] = rigid_object.source if rigid_object else "the stock can"
        info = dataclasses.replace(self.actions.info, notes=rigid_object.resting().notes if rigid_object else ())
        Notes().say(info.notes)
        config, servos = table_scene(rigid_object), self.actions.servos
        scene = build_scene(robot, config, info.actuation)
        about = {"task": "lift the object", "settings": self.settings, "notes": info.notes}
        header = build_header(scene, model := scene.physics_model(), info, episode=0, robot=robot.name, **about)
        first = Simulation(header, model, config.success)
        self.worlds = worlds = Batch.branches_of(first, count, servos.kp, servos.kd, threads)
        self._judges = [world.task for world in worlds.worlds if world.task]
        self._lifted = config.success.task.lift_m if config.success.task else 0.0
        self._object, self._start = worlds.layout.objects[OBJECT].pose, worlds.model.qpos0.copy()
        self._start[:7] = standing_pose(Kinematics(robot), self.actions.start)
        self._start[worlds.layout.qpos_index] = self.actions.start
        self.resting = self._start[self._object].copy()
        self._up = matrices(self.resting[None, 3:])[0, 2]
        body, wrist = worlds.model.body(OBJECT), worlds.model.body(WRIST).id
        self._centre = body.ipos.copy()
        self._resting_height = self.resting[2] + self._up @ self._centre
        self._wrists = [(data.xpos[wrist], data.xmat[wrist].reshape(3, 3)) for data in worlds.datas]
        self._touch = HandContacts(worlds.model, body.id, wrist)

        self.steps, self._last_action = np.zeros(count, int), np.zeros((count, self.actions.size))
        self._flags = {name: np.zeros(count, bool) for name in ("reached", "touched", "success", "fell")}
        self.reset(np.arange(count), [np.random.default_rng(0)] * count)
        self.size = self.observe().shape[1]

    def reset(self, robots: NDArray[np.intp], randoms: list[np.random.Generator]) -> None:
        """Reset `robots`. `randoms` has a generator for every robot, including those that are not reset."""
        for index in robots:
            qpos = self._start.copy()
            qpos[self._object] = scattered(self.resting, randoms[index])
            self.worlds.start(index, qpos)
        self.actions.reset(robots)
        for values in (self.steps, self._last_action, *self._flags.values()):
            values[robots] = 0
        self._measure()

    def step(self, actions: Array) -> tuple[Array, Flags, Flags]:
        """Apply `actions`, and return the rewards and the terminated and truncated flags, each (N,)."""
        actions = np.asarray(actions, float)
        if actions.shape != self._last_action.shape or not np.isfinite(actions).all():
            raise InputError(f"An action must be {self.actions.size} finite numbers for each of {self.count} robots.")
        actions = np.clip(actions, -1, 1)
        self.actions.apply(self.worlds, actions)
        self.steps += 1
        self._measure()

        distance, touching = np.linalg.norm(self._object_to_hand, axis=1), self._touching.any(axis=1)
        fell, held = self.worlds.failed, np.array([judge.is_done for judge in self._judges])
        now = {"reached": distance < REACHED, "touched": touching, "success": held, "fell": fell}
        for name, flags in now.items():
            self._flags[name] |= flags

        grasping = self._touch.grasping(self.worlds.datas, self._touching.all(axis=1))
        reach = 1 - (np.tanh(distance / 0.15) + np.tanh(distance / 0.04)) / 2
        lift = np.clip(self._lift / (1.5 * self._lifted), 0, 1) * grasping
        jerk = np.square(actions - self._last_action).mean(axis=1)
        self._last_action = actions
        lost = (self._lift < _DROPPED) | ((self._upright < _TIPPED) & (self._lift < self._lifted))
        rewards = np.nan_to_num(reach + 0.5 * grasping + 4 * lift - 0.02 * jerk) / POLICY_HZ
        return rewards, fell | lost, self.steps >= self.max_steps

    def observe(self) -> NDArray[np.float32]:
        parts = [*self._seen, self._lift[:, None], self._touching, *self.actions.observe(self.worlds)]
        # The clipping affects only a state that has blown up, which ends its episode.
        return np.fmin(np.fmax(np.concatenate(parts, axis=1, dtype=np.float32), -_LIMIT), _LIMIT)

    def results(self) -> dict[str, NDArray[np.generic]]:
        """Return the flags and lift height of each robot's episode so far."""
        lifts = np.array([judge.progress.lift_m for judge in self._judges])
        return {name: flags.copy() for name, flags in self._flags.items()} | {"lift_m": lifts}

    def save_trace(self, index: int, run: Path, episode: int) -> Path:
        results = {name: values[index].item() for name, values in self.results().items()}
        return record_world(run, self.worlds.worlds[index], episode, self._judges[index].failure(), results)

    def _measure(self) -> None:
        qpos = self.worlds.qpos
        pelvis, held = matrices(qpos[:, 3:7]), matrices(qpos[:, self._object][:, 3:])
        position, wrist = (np.array(each) for each in zip(*self._wrists, strict=True))
        centre, axis = qpos[:, self._object][:, :3] + held @ self._centre, held @ self._up
        self._object_to_hand = into(pelvis, position + wrist @ self.robot.hands.grasp_point - centre)
        self._lift, self._upright, self._gravity = centre[:, 2] - self._resting_height, axis[:, 2], -pelvis[:, 2]
        self._touching = self._touch.of(self.worlds.datas)
        self._seen = [
            into(pelvis, position + wrist @ WRIST_POINT - qpos[:, :3]),
            (pelvis.swapaxes(1, 2) @ wrist)[..., :2].reshape(-1, 6),
            self._object_to_hand,
            into(pelvis, centre - qpos[:, :3]),
            into(pelvis, axis),
            self._gravity,
        ]
