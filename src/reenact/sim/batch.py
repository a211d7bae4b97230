"""Many simulations of one scene, stepped together."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command
from reenact.sim.simulation import Simulation, Snapshot
from reenact.threads import Threads


class Batch:
    """Each world gives the bits that it would give alone. `qpos` and `qvel` have a row for each."""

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
        """The worlds share one model for as long as their commands have these gains."""
        first = simulation.branch()
        first.physics.set_gains(kp, kd)
        return cls([first, *(first.branch() for _ in range(count - 1))], threads)

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.array([world.failure is not None for world in self.worlds])

    @property
    def bias(self) -> Array:
        """(N, nv) the efforts of gravity and the Coriolis forces, in the last step."""
        return np.array(self._biases)

    def start(self, index: int, qpos: Array) -> None:
        """Begin one world again, at rest. Its `MjData` then has the poses and contacts of that state."""
        (world := self.worlds[index]).start(qpos)
        mujoco.mj_forward(world.physics.model, world.physics.data)
        self.qpos[index], self.qvel[index] = qpos, 0

    def restore(self, snapshot: Snapshot) -> None:
        """Bring every world to this snapshot."""
        for world in self.worlds:
            world.restore(snapshot)
        self.qpos[:], self.qvel[:] = world.state.qpos, world.state.qvel

    def step(self, commands: Sequence[Command | None]) -> None:
        """One tick. A world stands still if it has ended, or if its command is None."""
        pairs = list(zip(self.worlds, commands, strict=True))

        def work(index: int) -> None:
            world, command = pairs[index]
            if command and not world.outcome and world.advance(command):
                self.qpos[index], self.qvel[index] = world.state.qpos, world.state.qvel

        self._threads.map(work, len(pairs))

    def close(self) -> None:
        self._threads.close()
