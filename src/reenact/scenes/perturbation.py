"""The sampled disturbances of one episode. A trace's header stores them, so that the run can be verified."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array, FreeBody, State
from reenact.geometry.rotations import from_rotation_vector, multiply
from reenact.scenes.parameters import Parameters, joint_parameters, servo_dofs

PUSH_SECONDS, PUSH_EVERY_SECONDS = 0.1, 2.0
# The noise in joint velocities, base orientation and base angular velocity, as multiples of that in joint angles.
_SPEED_NOISE, _TURN_NOISE, _GYRO_NOISE = 50.0, 2.0, 10.0
# Each kind has a random stream of its own, so that it is the same whatever else is asked for.
_STREAMS = ("push", "friction", "mass", "noise", "gains", "joints", "objects")

type Push = tuple[int, int, float, float]
"""A push: its first physics step, the step after its last, and the force on the base along X and Y in N."""


@dataclass(frozen=True, kw_only=True)
class Perturbation(Parameters):
    sizes: dict[str, float]
    seed: int
    pushes: tuple[Push, ...] = ()

    @classmethod
    def drawn(
        cls,
        sizes: dict[str, float],
        seed: int,
        episode: int,
        robot: mujoco.MjModel,
        scene: mujoco.MjModel,
        objects: dict[str, FreeBody],
        seconds: float,
    ) -> "Perturbation":
        """Sample the disturbances of one episode. `objects` are the objects that may be moved."""
        random = {name: np.random.default_rng([seed, episode, stream]) for stream, name in enumerate(_STREAMS)}
        step, drawn = scene.opt.timestep, dict[str, Any]()

        def varied(kind: str, values: Array) -> tuple[float, ...]:
            return tuple((values * (1 + sizes[kind] * random[kind].uniform(-1, 1, len(values)))).tolist())

        if speed := sizes.get("push"):
            drawn["pushes"] = _pushes(speed * robot.body_mass.sum() / PUSH_SECONDS, seconds, step, random["push"])
        if "mass" in sizes:
            drawn["masses"] = varied("mass", np.ones(robot.nbody - 1))
        if "gains" in sizes:
            drawn |= {name: varied("gains", np.ones(scene.nu)) for name in ("kp_factors", "kd_factors")}
        if "joints" in sizes:
            drawn |= {name: varied("joints", own[servo_dofs(scene)]) for name, own in joint_parameters(scene).items()}
        if distance := sizes.get("objects"):
            drawn["object_poses"] = {
                name: tuple((scene.qpos0[body.pose] + [*_level(distance, random["objects"]), 0, 0, 0, 0, 0]).tolist())
                for name, body in objects.items()
            }
        drawn["friction"] = 1 - sizes.get("friction", 0) * random["friction"].uniform(0.5, 1)
        return cls(sizes=sizes, seed=seed, latency_steps=round(sizes.get("latency", 0) / step), **drawn)

    def step(self, model: mujoco.MjModel, data: mujoco.MjData, first: int, end: int) -> None:
        """Take the episode's physics steps from `first` up to `end`, under its pushes."""
        if not self.pushes:
            mujoco.mj_step(model, data, end - first)
            return
        force = data.xfrc_applied[1, :2]
        for step in range(first, end):
            force[:] = self.force_at(step)
            mujoco.mj_step(model, data)

    def force_at(self, step: int) -> tuple[float, float]:
        latest = (
            self.pushes[max(0, bisect_right(self.pushes, (step, math.inf)) - 1)] if self.pushes else (0, 0, 0.0, 0.0)
        )
        return latest[2:] if latest[0] <= step < latest[1] else (0.0, 0.0)

    def sensed(self, state: State) -> State:
        """Return the state with sensor noise, as the controller sees it."""
        if not (size := self.sizes.get("noise")):
            return state
        random = np.random.default_rng([self.seed, state.episode, _STREAMS.index("noise"), state.tick])
        layout, qpos, qvel = state.layout, state.qpos.copy(), state.qvel.copy()
        qpos[layout.qpos_index] += random.normal(0, size, len(layout.joint_names))
        qvel[layout.qvel_index] += random.normal(0, _SPEED_NOISE * size, len(layout.joint_names))
        if root := layout.root:
            turn = from_rotation_vector(random.normal(0, _TURN_NOISE * size, 3))
            qpos[root.pose][3:] = multiply(qpos[root.pose][3:], turn)
            qvel[root.velocity][3:] += random.normal(0, _GYRO_NOISE * size, 3)
        return replace(state, qpos=qpos, qvel=qvel)


def _pushes(force: float, seconds: float, step: float, random: np.random.Generator) -> tuple[Push, ...]:
    pushes = []
    for slot in np.arange(0, seconds, PUSH_EVERY_SECONDS):
        first = round((slot + random.uniform(0.5, 1.5)) / step)
        pushes.append((first, first + round(PUSH_SECONDS / step), *_level(force, random)))
    return tuple(pushes)


def _level(length: float, random: np.random.Generator) -> tuple[float, float]:
    """Return X and Y of a horizontal vector of this length in a random direction."""
    turn = random.uniform(0, 2 * np.pi)
    return float(length * np.cos(turn)), float(length * np.sin(turn))
