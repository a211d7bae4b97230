"""The disturbances of one episode, as they were drawn. A trace's header holds them, so that it can be verified."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from reenact.data import State
from reenact.geometry.rotations import from_rotation_vector, multiply

PUSH_SECONDS, PUSH_EVERY_SECONDS = 0.1, 2.0
# Of the noise in the joints' angles: that in their speeds, in the base's tilt and heading, and in its turning rate.
_SPEED_NOISE, _TURN_NOISE, _GYRO_NOISE = 50.0, 2.0, 10.0
_STREAMS = ("push", "friction", "mass", "noise")


@dataclass(frozen=True, kw_only=True)
class Perturbation:
    sizes: dict[str, float]
    seed: int
    pushes: tuple[tuple[int, int, float, float], ...] = ()
    """The first physics step of each, the one after its last, and the force on the base along X and Y in N."""
    friction: float = 1.0
    """A factor on every contact's sliding friction."""
    masses: tuple[float, ...] = ()
    """A factor on the mass and inertia of each of the robot's links, which are the first bodies."""
    latency_steps: int = 0
    """From a state to the moment at which its command takes effect."""

    @classmethod
    def drawn(
        cls, sizes: dict[str, float], seed: int, episode: int, robot: mujoco.MjModel, step: float, seconds: float
    ) -> "Perturbation":
        """Each kind has a random stream of its own, so that it is the same whatever else is asked for."""
        push, friction, mass, _ = (np.random.default_rng([seed, episode, stream]) for stream in range(len(_STREAMS)))
        pushes, strength = [], sizes.get("push", 0) * robot.body_mass.sum() / PUSH_SECONDS
        for slot in np.arange(0, seconds, PUSH_EVERY_SECONDS) if strength else ():
            first, turn = round((slot + push.uniform(0.5, 1.5)) / step), push.uniform(0, 2 * np.pi)
            pushes.append(
                (
                    first,
                    first + round(PUSH_SECONDS / step),
                    float(strength * np.cos(turn)),
                    float(strength * np.sin(turn)),
                )
            )
        return cls(
            sizes=sizes,
            seed=seed,
            pushes=tuple(pushes),
            friction=1 - sizes.get("friction", 0) * friction.uniform(0.5, 1),
            masses=tuple((1 + sizes["mass"] * mass.uniform(-1, 1, robot.nbody - 1)).tolist())
            if "mass" in sizes
            else (),
            latency_steps=round(sizes.get("latency", 0) / step),
        )

    def change(self, model: mujoco.MjModel) -> None:
        model.geom_friction[:, 0] *= self.friction
        model.pair_friction[:, :2] *= self.friction
        if factors := self.masses[: model.nbody - 1]:
            model.body_mass[1 : 1 + len(factors)] *= factors
            model.body_inertia[1 : 1 + len(factors)] *= np.array(factors)[:, None]
            mujoco.mj_setConst(model, mujoco.MjData(model))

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
        """As the controller is shown it."""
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
