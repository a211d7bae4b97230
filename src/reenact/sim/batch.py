"""Many simulations of one scene, stepped together."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command
from reenact.sim.simulation import Simulation, Snapshot
from reenact.threads import Threads


class Batch:
    """Parallel worlds, each bit-identical to a simulation stepped alone. `qpos` and `qvel` have one row per world."""

    def __init__(self, worlds: Sequence[Simulation], threads: int | None = 1) -> None:
        """The worlds may differ in their parameters. With `threads` None, there is one thread for each core."""
        self.worlds, self.model, self.layout = list(worlds), worlds[0].physics.model, worlds[0].header.layout
        self.datas = [world.physics.data for world in worlds]
        self.qpos = np.array([world.state.qpos for world in worlds])
        self.qvel = np.array([world.state.qvel for world in worlds])
        self._biases = [data.qfrc_bias for data in self.datas]
        self._threads = Threads(threads, len(worlds))

    @classmethod
    def branches_of(cls, simulation: Simulation, count: int, kp: Array, kd: Array, threads: int | None = 1) -> "Batch":
        """Return `count` branches of `simulation`, which share one model as long as their commands use these gains."""
        first = simulation.branch()
        first.physics.set_gains(kp, kd)
        return cls([first, *(first.branch() for _ in range(count - 1))], threads)

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.array([world.failure is not None for world in self.worlds])

    @property
    def bias(self) -> Array:
        """(N, nv) gravity and Coriolis forces (`qfrc_bias`) in the last step."""
        return np.array(self._biases)

    def start(self, index: int, qpos: Array) -> None:
        """Restart one world at rest in `qpos`, and update the poses and contacts in its `MjData`."""
        (world := self.worlds[index]).start(qpos)
        mujoco.mj_forward(world.physics.model, world.physics.data)
        self.qpos[index], self.qvel[index] = qpos, 0

    def restore(self, snapshot: Snapshot) -> None:
        """Restore every world to this snapshot."""
        for world in self.worlds:
            world.restore(snapshot)
        self.qpos[:], self.qvel[:] = world.state.qpos, world.state.qvel

    def step(self, commands: Sequence[Command | None]) -> None:
        """Advance all worlds by one tick, skipping any that has ended or whose command is None."""
        pairs = list(zip(self.worlds, commands, strict=True))

        def work(index: int) -> None:
            world, command = pairs[index]
            if command and not world.outcome and world.advance(command):
                self.qpos[index], self.qvel[index] = world.state.qpos, world.state.qvel

        self._threads.map(work, len(pairs))

    def close(self) -> None:
        self._threads.close()
