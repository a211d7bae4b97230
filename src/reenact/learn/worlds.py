"""N copies of one scene, stepped on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np

from reenact.data import STEPS_PER_FRAME, Array, Command
from reenact.robots.specs import layout_of
from reenact.scenes import Scene


class Worlds:
    """`qpos`, `qvel` and `bias` (gravity and Coriolis efforts) have a row for each world. Each keeps its own past."""

    def __init__(
        self, scene: Scene, kp: Array, kd: Array, count: int, threads: int | None = None, steps: int = STEPS_PER_FRAME
    ) -> None:
        mujoco.set_mju_user_warning(lambda _: None)
        self.scene, self.kp, self.kd, self._steps = scene, kp, kd, steps
        self.model = model = scene.physics_model()
        self.layout = layout_of(model, scene.base)
        model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, -kd
        self.datas = [mujoco.MjData(model) for _ in range(count)]
        self._views = [(data.ctrl, data.qpos, data.qvel, data.qfrc_bias) for data in self.datas]
        self.qpos, self.qvel, self.bias = (np.zeros((count, size)) for size in (model.nq, model.nv, model.nv))
        self._starts = np.zeros((count, mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_INTEGRATION)))
        self._sent: list[list[tuple[Array, Array]]] = [[] for _ in range(count)]
        self._helpers = min(threads or len(os.sched_getaffinity(0)), count) - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1))

    def reset(self, world: int, qpos: Array) -> None:
        data = self.datas[world]
        mujoco.mj_resetData(self.model, data)
        data.qpos = qpos
        mujoco.mj_forward(self.model, data)
        mujoco.mj_getState(self.model, data, self._starts[world], mujoco.mjtState.mjSTATE_INTEGRATION)
        self.qpos[world], self.qvel[world], self.bias[world] = qpos, 0, data.qfrc_bias
        self._sent[world] = []

    def step(self, position: Array, torque: Array) -> None:
        """One control tick. Both arrays are (N, J) and are kept, so they must not be changed afterwards."""
        ctrl, model = self.kp * position + torque, self.model
        # Shared, so that a thread whose worlds have few contacts takes more of them.
        waiting = iter(range(len(self.datas)))

        def work() -> None:
            for world in waiting:
                own_ctrl, qpos, qvel, bias = self._views[world]
                own_ctrl[:] = ctrl[world]
                mujoco.mj_step(model, self.datas[world], self._steps)
                self.qpos[world], self.qvel[world], self.bias[world] = qpos, qvel, bias

        helpers = [self._pool.submit(work) for _ in range(self._helpers)]
        work()
        for helper in helpers:
            helper.result()
        for sent in self._sent:
            sent.append((position, torque))

    def past(self, world: int) -> tuple[tuple[float, ...], list[Command]]:
        """The state at the last reset, and every command since."""
        commands = [Command(position=p[world], torque=t[world], kp=self.kp, kd=self.kd) for p, t in self._sent[world]]
        return tuple(self._starts[world].tolist()), commands

    def close(self) -> None:
        self._pool.shutdown()
