"""Where a robot's tools are in any pose, from a trace alone."""

import mujoco
import numpy as np

from reenact.data import Array
from reenact.robots import layout_of
from reenact.viewer.snapshot import ShownScene

_SAMPLES, _RIGID_M = 50, 1e-4


class ToolLinks:
    """Finds each tool's link, which a trace does not name: the nearest link that moves rigidly with its path."""

    def __init__(self, model: mujoco.MjModel, setup: ShownScene) -> None:
        self.bodies: dict[str, int] = {}
        """The body id of each side's tool."""
        self._offsets: dict[str, Array] = {}
        reference, layout = setup.reference, layout_of(model, setup.scene.base)
        if not (reference and reference.achieved and reference.joint_names == layout.joint_names):
            return
        frames, data = np.linspace(0, reference.frames - 1, _SAMPLES).astype(int), mujoco.MjData(model)
        origins, axes = np.empty((_SAMPLES, model.nbody, 3)), np.empty((_SAMPLES, model.nbody, 3, 3))
        for sample, frame in enumerate(frames):
            data.qpos[layout.qpos_index] = reference.joint_pos[frame]
            if layout.root and reference.root_pose is not None:
                data.qpos[layout.root.pose] = reference.root_pose[frame]
            mujoco.mj_kinematics(model, data)
            origins[sample], axes[sample] = data.xpos, data.xmat.reshape(-1, 3, 3)
        moved = np.isin(model.body_weldid, model.jnt_bodyid[[model.joint(name).id for name in layout.joint_names]])
        for side, path in reference.achieved.items():
            local = np.einsum("tbi,tbij->tbj", path[frames, None, :3] - origins, axes)
            offsets = np.median(local, axis=0)
            spread = np.where(moved, np.linalg.norm(local - offsets, axis=2).mean(axis=0), np.inf)
            is_rigid = spread <= 1.5 * spread.min() + _RIGID_M
            body = int(np.where(is_rigid, np.linalg.norm(offsets, axis=1), np.inf).argmin())
            self.bodies[side], self._offsets[side] = body, offsets[body]

    def position(self, side: str, data: mujoco.MjData) -> Array:
        """Return the tool's world position (3,). mj_kinematics must have been run on `data`."""
        body = self.bodies[side]
        return np.asarray(data.xpos[body] + data.xmat[body].reshape(3, 3) @ self._offsets[side])
