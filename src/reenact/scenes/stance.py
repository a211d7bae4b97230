"""How a fixed-base robot stands: its footprint and its workspace."""

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.robots import FLOOR, posed
from reenact.robots.specs import object_joints
from reenact.scenes.config import TABLE
from reenact.scenes.geoms import world_box

_SAME_LEVEL_M = 0.012
# Half the width of the foot under a first joint that has no shape below it.
_BARE_FOOT_M = 0.06
_HAND_M = 0.1


@dataclass(frozen=True)
class Stance:
    feet: Array
    """(N, 2, 2) the lower and upper XY corner of each base on which the robot stands."""
    sole: float
    """The height of the underside of the bases."""
    shoulder: float
    """The height of its highest first joint."""
    reach: float
    ahead: Array
    """(2,) the axis along which the robot leans; zero if there is none, as for arms that face each other."""

    @property
    def outline(self) -> Array:
        """(2, 2) the XY bounds of all feet."""
        return np.array([self.feet[:, 0].min(axis=0), self.feet[:, 1].max(axis=0)])


def robot_bodies(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """Return a mask (nbody,) of the trees that have a joint which is neither free nor an object's."""
    is_passive = np.isin(model.jnt_qposadr, [joint.qpos for joint in object_joints(model).values()])
    jointed = model.jnt_bodyid[(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE) & ~is_passive]
    return np.isin(model.body_rootid, model.body_rootid[jointed])


def stance_of(model: mujoco.MjModel, base: str | None, qpos: Array | None = None) -> Stance | None:
    """Return the stance of the robot whose first body is `base`, or None if it has a floating base or wheels."""
    of_robot = robot_bodies(model)
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
    if not base or not of_robot.any() or model.body(base).id in free:
        return None
    data = posed(model, qpos)
    moves = of_robot & (model.body_weldid != 0)
    first = moves & ~moves[model.body_parentid]
    is_last = ~np.isin(model.jnt_bodyid, model.body_weldid[model.body_parentid[model.jnt_bodyid]])
    if np.sum(first[model.jnt_bodyid] & is_last & (model.jnt_limited == 0) & (np.abs(data.xaxis[:, 2]) < 0.1)) > 1:
        return None
    fixed = np.flatnonzero((of_robot & ~moves)[model.geom_bodyid])
    boxes = np.array([world_box(model, data, geom) for geom in fixed.tolist()])
    if not len(boxes):
        roots = data.xpos[np.unique(model.body_rootid[of_robot])]
        boxes = roots[:, None] + np.outer((-_BARE_FOOT_M, _BARE_FOOT_M), (1, 1, 0))
    sole, length = float(boxes[:, 0, 2].min()), np.zeros(model.nbody)
    for body in np.flatnonzero(moves & ~first):
        length[body] = length[model.body_parentid[body]] + np.linalg.norm(model.body_pos[body])
    reach = float(length.max()) + _HAND_M
    lean = (data.xipos[moves].mean(axis=0) - data.xpos[first].mean(axis=0))[:2]
    ahead = np.sign(lean) * (np.arange(2) == np.abs(lean).argmax()) * (np.hypot(*lean) > 0.04 * reach)
    feet = _merged(boxes[boxes[:, 0, 2] < sole + _SAME_LEVEL_M, :, :2])
    return Stance(feet, sole, float(data.xpos[first, 2].max()), reach, ahead)


def stands_on_table(model: mujoco.MjModel) -> bool:
    """Return whether the scene's table has its top at the robot's base, above the floor."""
    table, floor = (mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, name) for name in (TABLE, FLOOR))
    top = model.body_pos[model.geom_bodyid[table], 2] + model.geom_aabb[table, 5]
    return bool(min(table, floor) >= 0 and abs(top) < 1e-6 and model.geom_pos[floor, 2] < -_SAME_LEVEL_M)


def _merged(boxes: Array) -> Array:
    """Merge the overlapping boxes (N, 2, 2)."""
    kept: list[Array] = []
    for box in boxes:
        meets = [bool((other[0] <= box[1]).all() and (other[1] >= box[0]).all()) for other in kept]
        joined = np.array([box, *(other for other, is_met in zip(kept, meets, strict=True) if is_met)])
        kept = [other for other, is_met in zip(kept, meets, strict=True) if not is_met]
        kept.append(np.array([joined[:, 0].min(axis=0), joined[:, 1].max(axis=0)]))
    return np.array(kept)
