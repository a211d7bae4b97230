"""N simulations of one scene, stepped on all cores."""

import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command, Failure, FailureKind
from reenact.pipeline.saving import record_commands
from reenact.scenes import SuccessRule
from reenact.sim import Simulation
from reenact.wire.header import Header


class Worlds:
    """`qpos`, `qvel` and `bias` (gravity and Coriolis efforts) have a row for each world. One that fell stops."""

    def __init__(
        self,
        header: Header,
        model: mujoco.MjModel,
        rule: SuccessRule,
        servos: tuple[Array, Array],
        count: int,
        threads: int | None = None,
    ) -> None:
        """`servos` is kp and kd, (J,) each. They never change, so all worlds share `model`."""
        self.model, self.layout, (self.kp, self.kd) = model, header.layout, servos
        self.simulations = [Simulation(header, model, rule) for _ in range(count)]
        self.datas = [simulation.physics.data for simulation in self.simulations]
        self._biases = [data.qfrc_bias for data in self.datas]
        self.qpos, self.qvel, self.bias = (np.zeros((count, size)) for size in (model.nq, model.nv, model.nv))
        self._helpers = min(threads or len(os.sched_getaffinity(0)), count) - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1))

    @property
    def fell(self) -> NDArray[np.bool_]:
        return np.array([simulation.failure is not None for simulation in self.simulations])

    def reset(self, world: int, qpos: Array) -> None:
        self.simulations[world].start(qpos)
        mujoco.mj_forward(self.model, self.datas[world])
        self.qpos[world], self.qvel[world], self.bias[world] = qpos, 0, self._biases[world]

    def step(self, position: Array, torque: Array) -> None:
        """One control tick. Both arrays are (N, J) and are kept, so they must not be changed afterwards."""
        # Shared, so that a thread whose worlds have few contacts takes more of them.
        waiting = enumerate(self.simulations)

        def work() -> None:
            for world, simulation in waiting:
                if not simulation.failure:
                    simulation.advance(Command(position=position[world], torque=torque[world], kp=self.kp, kd=self.kd))
                    self.qpos[world], self.qvel[world] = simulation.state.qpos, simulation.state.qvel
                    self.bias[world] = self._biases[world]

        helpers = [self._pool.submit(work) for _ in range(self._helpers)]
        work()
        for helper in helpers:
            helper.result()

    def save(self, world: int, run: Path, episode: int, undone: str | None, results: dict[str, Any]) -> Path:
        """Write a world's episode since its last reset as a trace. `undone` says how the task was missed, if it was."""
        simulation = self.simulations[world]
        failure = (simulation.failure or Failure(FailureKind.TASK, undone, simulation.state.time)) if undone else None
        header = dataclasses.replace(simulation.header, episode=episode)
        return record_commands(run, header, simulation.commands, failure, object=results)

    def close(self) -> None:
        self._pool.shutdown()
