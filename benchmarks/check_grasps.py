"""Whether a run held a clip's object, without reenact's checks or MuJoCo's collisions.

The wanted path comes from the clip's own file, moved rigidly to where the run starts. Depths are those of each convex
shape's vertices inside the other's hull.
"""

import json
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation, Slerp

from reenact.trace import Trace


class Judged(NamedTuple):
    cm: float
    degrees: float
    in_object_mm: float
    in_table_mm: float
    last_lift_cm: float
    narrowest_m: float
    is_robust: bool
    from_person_m: float

    @property
    def holds(self) -> bool:
        return self.cm <= 3 and self.degrees <= 30 and max(self.in_object_mm, self.in_table_mm) <= 3

    @property
    def keeps(self) -> bool:
        """It ends 5 cm up, and near its path."""
        return self.last_lift_cm >= 5 and self.cm <= 10

    def __str__(self) -> str:
        return "{:.1f} cm, {:.0f}°, {:.1f} mm in the object, {:.1f} mm in the table, ends {:.0f} cm up".format(*self)


def judged(folder: Path, clip: Path) -> Judged:
    trace, recorded = Trace(folder), np.load(clip)
    grasps = json.loads((folder / "report.json").read_text()).get("grasps", {})
    model, qpos = trace.header.scene.physics_model(), np.array([state.qpos for state in trace.states()])
    poses = qpos[:, model.joint("object").qposadr[0] :][:, :7]
    times = np.arange(len(recorded["object_pos"])) / recorded["fps"]
    at = (np.arange(len(qpos)) / 50 - grasps.get("lead_in_s", 0)).clip(0, times[-1])
    wanted = np.column_stack([np.interp(at, times, each) for each in recorded["object_pos"].T])
    turns = Slerp(times, Rotation.from_quat(recorded["object_quat"], scalar_first=True))(at)
    reached = Rotation.from_quat(poses[:, 3:], scalar_first=True)
    move = reached[0] * turns[0].inv()
    distances = np.linalg.norm(move.apply(wanted - wanted[0]) + poses[0, :3] - poses[:, :3], axis=1)
    degrees = np.degrees((move * turns * reached.inv()).magnitude())
    is_whole = at[-1] > times[-1] - 0.03
    from_person = np.mean([each["from_person_m"] for each in grasps.get("holds", [{"from_person_m": 0}])])
    in_object, in_table, narrowest = _depths(model, qpos)
    lift, is_robust = 100 * (poses[-1, 2] - poses[0, 2]), grasps.get("robust", False)
    error = 100 * distances.max() if is_whole else np.inf
    return Judged(
        error, degrees.max(), 1000 * in_object, 1000 * in_table, lift, narrowest, is_robust, float(from_person)
    )


def _depths(model: mujoco.MjModel, qpos: np.ndarray) -> tuple[float, float, float]:
    """Of the links in the object and in the table, and the object's least width."""
    data, body = mujoco.MjData(model), model.body("object").id
    solid = [n for n in range(model.ngeom) if model.geom_contype[n] | model.geom_conaffinity[n] and model.geom_type[n]]
    hulls = {n: ConvexHull(_corners(model, n)) for n in solid}
    parts = [n for n in solid if model.body_rootid[model.geom_bodyid[n]] == body]
    links = [n for n in solid if n not in parts and model.body_weldid[model.geom_bodyid[n]]]
    fixed = [n for n in solid if not model.body_weldid[model.geom_bodyid[n]] and model.geom_type[n] == 6]

    def corners(geom: int) -> np.ndarray:
        return hulls[geom].points[hulls[geom].vertices] @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]

    def depth(inner: int, outer: int) -> float:
        points, hull = (corners(inner) - data.geom_xpos[outer]) @ data.geom_xmat[outer].reshape(3, 3), hulls[outer]
        points = points[((points > hull.min_bound) & (points < hull.max_bound)).all(axis=1)]
        return -float((points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1).min(initial=0))

    def are_near(a: int, b: int) -> bool:
        return bool(np.linalg.norm(data.geom_xpos[a] - data.geom_xpos[b]) < model.geom_rbound[[a, b]].sum())

    in_object = in_table = 0.0
    for row in qpos:
        data.qpos = row
        mujoco.mj_kinematics(model, data)
        in_object = max([in_object, *(max(depth(a, b), depth(b, a)) for a in links for b in parts if are_near(a, b))])
        in_table = max([in_table, *(depth(a, b) for a in links for b in fixed if are_near(a, b))])
        if model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE:  # An arm may work on the floor.
            in_table = max(in_table, model.geom("floor").pos[2] - min(corners(a)[:, 2].min() for a in links))
    whole = ConvexHull(np.vstack([corners(n) for n in parts]))
    return in_object, in_table, float(np.ptp(whole.points[whole.vertices] @ whole.equations[:, :3].T, axis=0).min())


def _corners(model: mujoco.MjModel, geom: int) -> np.ndarray:
    size, kind = model.geom_size[geom], mujoco.mjtGeom(model.geom_type[geom]).name
    if kind == "mjGEOM_MESH":
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    if kind == "mjGEOM_BOX":
        return (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1) * size
    ball = Rotation.random(300, rng=0).apply((size[0], 0, 0))
    if kind == "mjGEOM_CYLINDER":
        ball = size[0] * ball * (1, 1, 0) / np.hypot(*ball.T[:2])[:, None]
    return np.vstack([ball + np.array([0, 0, end * size[1]]) for end in (-1, 1)])
