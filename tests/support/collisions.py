"""A check of collisions that shares no code with the product's: the distance of every pair of shapes, one by one."""

from itertools import combinations

import mujoco
import numpy as np


def colliding_pairs(model):
    """The geoms that MuJoCo's rules let touch."""
    weld, excluded = model.body_weldid, set(model.exclude_signature.tolist())
    pairs = []
    for a, b in combinations(np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist(), 2):
        low, high = sorted(model.geom_bodyid[[a, b]].tolist())
        is_parent = weld[low] and weld[model.body_parentid[weld[high]]] == weld[low]
        if weld[low] != weld[high] and not is_parent and (low << 16) + high not in excluded:
            pairs.append((a, b))
    return pairs


def deepest(model, path):
    """In metres, over all rows of qpos."""
    data, pairs, depth = mujoco.MjData(model), np.array(colliding_pairs(model)), 0.0
    reach = np.where(model.geom_rbound > 0, model.geom_rbound, np.inf)[pairs].sum(axis=1)
    for qpos in path:
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        for a, b in pairs[np.linalg.norm(np.subtract(*data.geom_xpos[pairs.T]), axis=1) < reach]:
            depth = max(depth, -mujoco.mj_geomDistance(model, data, a, b, 0.001, None))
    return depth
