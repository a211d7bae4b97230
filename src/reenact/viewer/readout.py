"""Quantities derived from the robot's pose: contacts, gait, and their rows in the HUD."""

import math

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import about_z, conjugate, heading, rotate
from reenact.render.describe.gait import Gait
from reenact.robots.specs import layout_of
from reenact.viewer.snapshot import Rows, ShownScene, Snapshot, numbers, quantity


class PoseReadout:
    def __init__(self, setup: ShownScene) -> None:
        self._model = model = setup.scene.physics_model(setup.folders)
        self._data, self._spare = mujoco.MjData(model), mujoco.MjData(model)
        self._base = model.body(setup.scene.base).id if setup.scene.base else 0
        self.root = layout_of(model, setup.scene.base).root
        self.gait = Gait(model, setup.scene.base)
        self._take: object = None

    def follow(self, snapshot: Snapshot) -> None:
        if snapshot.take != self._take:
            self._take = snapshot.take
            self.gait.clear()
        for time, qpos in (*snapshot.before, (snapshot.time, snapshot.qpos)):
            self._place(self._data, qpos)
            self.gait.add(time, self._data)

    @property
    def centre(self) -> Array:
        """The centre of mass of the robot, or of all bodies if the scene names no robot."""
        return self._data.subtree_com[self._base].copy()

    def contacts(self) -> Array:
        """Return the contact points (N, 3), recomputed from the pose."""
        mujoco.mj_flex(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        return np.array(self._data.contact.pos)

    def rows(self, snapshot: Snapshot) -> Rows:
        if not self.root or snapshot.qpos is None:
            return {}
        rows, data, pose = {}, self._data, snapshot.qpos[self.root.pose]
        if snapshot.ghost is not None:
            self._place(self._spare, snapshot.ghost)
            rows["drift"] = quantity(math.dist(pose[:2], snapshot.ghost[self.root.pose][:2]), "m")
            rows["COM target"] = f"at {self._spare.subtree_com[self._base, 2]:.2f} m"
        rows["COM actual"] = f"at {self.centre[2]:.2f} m"
        if snapshot.qvel is not None:
            data.qvel[:], velocity = snapshot.qvel, snapshot.qvel[self.root.velocity]
            mujoco.mj_comVel(self._model, data)
            mujoco.mj_subtreeVel(self._model, data)
            level = rotate(about_z(-heading(pose[3:])), data.subtree_linvel[self._base])
            rows["COM actual"] = f"{numbers(level[:2], 'm/s')} {rows['COM actual']}"
            rows["body velocity"] = numbers([*rotate(conjugate(pose[3:]), velocity[:3])[:2], velocity[5]])
        rows["position"] = numbers(pose[:3] - snapshot.origin, "m")
        clearances = self.gait.clearance.items()
        rows["foot clearance"] = " ".join(f"{side[0].upper()} {max(0, gap):.3f} m" for side, gap in clearances)
        rows["foot order"] = " ".join(mark.side[0].upper() for mark in list(self.gait.prints)[-6:])
        return rows

    def _place(self, data: mujoco.MjData, qpos: Array | None) -> None:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_comPos(self._model, data)
