"""Laying recorded columns into a scene's qpos."""

from collections.abc import Mapping

import mujoco
import numpy as np

from reenact.data import Array
from reenact.trace.foreign.mjcf import MOCAP_JOINT, ForeignModel


class QposColumns:
    """`nq` and `nv` are those of the model as it was recorded, before its mocap bodies were given joints."""

    def __init__(self, model: ForeignModel) -> None:
        self._model: mujoco.MjModel = model.scene.physics_model()
        joints = {name: self._model.joint(MOCAP_JOINT.format(name)) for name in model.mocap}
        self._mocap = {name: joint.qposadr[0] + np.arange(7) for name, joint in joints.items()}
        added = [joint.dofadr[0] + k for joint in joints.values() for k in range(6)]
        self._qpos = np.setdiff1d(np.arange(self._model.nq), list(self._mocap.values()))
        self._qvel = np.setdiff1d(np.arange(self._model.nv), added)
        self.nq, self.nv = len(self._qpos), len(self._qvel)

    def qpos(self, recorded: Array | None, mocap: Mapping[str, Array] | None = None) -> Array:
        qpos: Array = self._model.qpos0.copy()
        if recorded is not None:
            qpos[self._qpos] = recorded
        for name, pose in (mocap or {}).items():
            qpos[self._mocap[name]] = pose
        return qpos

    def qvel(self, recorded: Array | None) -> Array:
        qvel = np.zeros(self._model.nv)
        if recorded is not None:
            qvel[self._qvel] = recorded
        return qvel
