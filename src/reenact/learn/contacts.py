"""Which parts of a hand touch an object."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.kinematics.grasps import is_grasp

_OBJECT, _THUMB, _FINGER = 1, 2, 4


class HandContacts:
    def __init__(self, model: mujoco.MjModel, object_body: int, wrist_body: int) -> None:
        roles = np.zeros(model.nbody, int)
        roles[object_body] = _OBJECT
        for body in range(wrist_body + 1, model.nbody):
            if (parent := model.body_parentid[body]) == wrist_body or roles[parent] > _OBJECT:
                roles[body] = _THUMB if any(word in model.body(body).name for word in ("thumb", "finger1")) else _FINGER
        self._roles, self._bodies = roles[model.geom_bodyid], model.geom_bodyid

    def of(self, datas: Sequence[mujoco.MjData]) -> NDArray[np.bool_]:
        """Return (N, 2): whether the thumb, and whether any other finger, touches the object in each world."""
        pairs = [data.contact.geom for data in datas]
        world = np.repeat(np.arange(len(datas)), [len(each) for each in pairs])
        kinds, touching = self._roles[np.concatenate(pairs)].sum(axis=1), np.zeros((len(datas), 2), bool)
        for column, part in enumerate((_THUMB, _FINGER)):
            touching[world[kinds == _OBJECT + part], column] = True
        return touching

    def grasping(self, datas: Sequence[mujoco.MjData], among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return (N,): whether the hand grasps the object. Only the worlds in the mask `among` are tested."""
        grasps = np.zeros(len(datas), bool)
        for world in np.flatnonzero(among).tolist():
            contacts = datas[world].contact
            roles = self._roles[geoms := contacts.geom]
            rows, sides = np.nonzero((roles > _OBJECT) & (roles[:, ::-1] == _OBJECT))
            # A contact's normal points away from its first geom.
            normals = contacts.frame[rows, :3] * (1 - 2 * sides[:, None])
            grasps[world] = is_grasp(self._bodies[geoms[rows, sides]], normals)
        return grasps
