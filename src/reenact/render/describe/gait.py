"""Where a walking robot has stepped and where its centre of mass has been, from its poses alone."""

import math
import re
from collections import deque
from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import to_matrix
from reenact.scenes.geoms import BOX_CORNERS

FADE_SECONDS = 6.0
FOOT_COLOURS = {"left": (0.1, 0.35, 0.95), "right": (1.0, 0.5, 0.05)}
TRAIL_COLOUR = (0.0, 0.85, 0.9)
PRINT_HALF_SIZE = (0.1, 0.04, 0.002)
_PLANTED_HEIGHT, _PLANTED_SPEED, _STEP = 0.03, 0.4, 0.08
_ABOVE, _DOWN = 0.1, np.array([0.0, 0.0, -1.0])
_SOLIDS = tuple(int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}")) for name in ("PLANE", "BOX", "CYLINDER"))


@dataclass(frozen=True, eq=False)
class Footprint:
    side: str
    time: float
    position: Array
    yaw: float


class Gait:
    """Tracks footprints and the centre of mass.

    A foot is the last body of the robot `base` whose name has a side and "foot" or "ankle". Without feet, nothing is
    tracked.
    """

    def __init__(self, model: mujoco.MjModel, base: str | None) -> None:
        self._model, self._base = model, model.body(base).id if base else 0
        self._feet = {side: foot for side in FOOT_COLOURS if (foot := _find_foot(model, self._base, side))}
        is_fixed = model.body_weldid[model.geom_bodyid] == 0
        self._ground = np.flatnonzero(is_fixed & np.isin(model.geom_type, _SOLIDS)).tolist()
        self.prints: deque[Footprint] = deque()
        self.trail: deque[tuple[float, Array]] = deque()
        self.clearance: dict[str, float] = {}
        """The height of each sole above the ground beneath it, in metres."""
        self.clear()

    def clear(self) -> None:
        self.prints.clear()
        self.trail.clear()
        self._time = -math.inf
        self._soles: dict[str, Array] = {}
        self._planted: dict[str, Array] = {}

    def soles(self, data: mujoco.MjData) -> dict[str, Array]:
        feet = self._feet.items()
        return {side: data.xpos[body] + data.xmat[body].reshape(3, 3) @ sole for side, (body, sole) in feet}

    def add(self, time: float, data: mujoco.MjData) -> None:
        """Record a pose, in time order. mj_kinematics and mj_comPos must have been run on `data`."""
        if not self._feet or time <= self._time:
            return
        soles = self.soles(data)
        for side, sole in soles.items():
            self.clearance[side] = clearance = self._clearance(sole, data)
            speed = math.dist(sole, self._soles.get(side, sole)) / (time - self._time)
            has_stepped = side not in self._planted or math.dist(sole, self._planted[side]) > _STEP
            if clearance < _PLANTED_HEIGHT and speed < _PLANTED_SPEED and has_stepped:
                self._planted[side], turn = sole, data.xmat[self._feet[side][0]]
                self.prints.append(Footprint(side, time, sole + clearance * _DOWN, math.atan2(turn[3], turn[0])))
        self._time, self._soles = time, soles
        if not self.trail or time - self.trail[-1][0] > 0.035:
            self.trail.append((time, data.subtree_com[self._base].copy()))
        while self.prints and self.prints[0].time <= time - FADE_SECONDS:
            self.prints.popleft()
        while self.trail[0][0] <= time - FADE_SECONDS:
            self.trail.popleft()

    def _clearance(self, sole: Array, data: mujoco.MjData) -> float:
        model, start = self._model, sole - _ABOVE * _DOWN
        shapes = ((data.geom_xpos[g], data.geom_xmat[g], model.geom_size[g], model.geom_type[g]) for g in self._ground)
        rays = (mujoco.mju_rayGeom(*shape, start, _DOWN, kind) for *shape, kind in shapes)
        return float(min((ray - _ABOVE for ray in rays if ray >= 0), default=sole[2]))


def _find_foot(model: mujoco.MjModel, base: int, side: str) -> tuple[int, Array] | None:
    """Return the foot's body and the centre of its sole in the body frame, or None."""
    for body in range(model.nbody - 1, 0, -1):
        name, geoms = model.body(body).name.lower(), np.flatnonzero(model.geom_bodyid == body)
        is_named = re.search("foot|ankle", name) and re.search(f"{side}|^{side[0]}_|_{side[0]}$", name)
        if is_named and len(geoms) and model.body_rootid[body] == base:
            solid = [g for g in geoms if model.geom_contype[g] or model.geom_conaffinity[g]] or geoms
            boxes = [(model.geom_aabb[g, :3] + BOX_CORNERS * model.geom_aabb[g, 3:], g) for g in solid]
            points = np.vstack([box @ to_matrix(model.geom_quat[g]).T + model.geom_pos[g] for box, g in boxes])
            low, high = points.min(axis=0), points.max(axis=0)
            return body, np.array([*(low[:2] + high[:2]) / 2, low[2]])
    return None
