"""The locomotion policy of `decoupled`, holding N robots on the spot with one inference."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reenact.control.holosoma import HolosomaPolicy
from reenact.control.network import open_network
from reenact.control.walking import WALKING
from reenact.data import Array
from reenact.files import sha256_of, staged
from reenact.paths import cache_dir
from reenact.robots import Robot


class StandingBatch(HolosomaPolicy):
    """Joint arrays are (N, J) in the policy's order."""

    def __init__(self, path: Path, robot: Robot, count: int) -> None:
        super().__init__(path, robot, WALKING)
        self.is_arm = np.isin(self.joint_names, robot.group("arms"))
        self.network = open_network(_for_any_batch(path))
        self.rows = np.zeros((count, len(self._observation)))
        # The single policy's terms are views of its observation, so numbering that tells each term's columns.
        self._observation[:] = np.arange(len(self._observation))
        self._columns = {
            name: slice(int(view[0]), int(view[-1]) + 1) for name, view in self.terms.items() if view.base is not None
        }
        self._put("cos_phase", -1.0)
        self._actions = np.zeros((count, len(self.joints)))

    def forget(self, robots: NDArray[np.intp]) -> None:
        self._actions[robots] = 0

    def step(self, joint_pos: Array, joint_vel: Array, gravity: Array, gyro: Array) -> Array:
        """Joint targets. As in `Decoupled`, the policy is shown its arms at rest where it last asked for them."""
        self._put("actions", self._actions)
        self._put("projected_gravity", gravity)
        self._put("base_ang_vel", gyro)
        self._put("dof_pos", np.where(self.is_arm, self.action_scale * self._actions, joint_pos - self.default))
        self._put("dof_vel", np.where(self.is_arm, 0.0, joint_vel))
        self._actions[:] = self.infer()
        return self.default + self.action_scale * self._actions

    def infer(self) -> Array:
        feed = {next(iter(self._feed)): (self.rows * self._scales).astype(np.float32)}
        return self.network.run(self._outputs, feed)[0]

    def _put(self, term: str, values: Array | float) -> None:
        if term in self._columns:
            self.rows[:, self._columns[term]] = values


def _for_any_batch(path: Path) -> Path:
    """Holosoma's walkers are plain perceptrons, so only their declared shapes hold them to one row."""
    target = cache_dir() / "batched" / f"{sha256_of(path)}.onnx"
    if not target.exists():
        import onnx

        model = onnx.load(path)
        for port in (*model.graph.input, *model.graph.output):
            port.type.tensor_type.shape.dim[0].dim_param = "batch"
        del model.graph.value_info[:]
        with staged(target) as draft:
            onnx.save(model, draft)
    return target
