"""Judging what became of an object."""

import math
from typing import Any

import mujoco
import numpy as np

from reenact.data import State
from reenact.scenes.config import TaskRule
from reenact.scenes.stance import robot_bodies

_TOUCHING = 0.01
_STILL = 0.05


class TaskJudge:
    """Heights and distances are from where the object started, so one that is never touched earns nothing."""

    def __init__(self, rule: TaskRule, model: mujoco.MjModel, first: State) -> None:
        self._rule, self._model, self._data = rule, model, mujoco.MjData(model)
        self._body = first.layout.objects[rule.object]
        self._start = first.qpos[self._body.pose][:3].tolist()
        self._geom = model.geom(rule.object).id
        collides = (model.geom_contype | model.geom_conaffinity).astype(bool)
        self._robot = np.flatnonzero(collides & robot_bodies(model)[model.geom_bodyid]).tolist()
        self._lift = self._carry = 0.0
        self._frames_met, self._rate = 0, first.rates.control_hz

    def add(self, state: State) -> None:
        """Once for each frame of the reference."""
        position = state.qpos[self._body.pose][:3].tolist()
        height = position[2] - self._start[2]
        self._lift, self._carry = max(self._lift, height), math.dist(position[:2], self._start[:2])
        if not self._done:
            met = self._is_put_down(state) if self._rule.put_on else height >= self._rule.lift_m
            self._frames_met = self._frames_met + 1 if met and self._carry >= self._rule.carry_m else 0

    def failure(self) -> str | None:
        """At the end of the episode."""
        rule = self._rule
        if self._done:
            return None
        if self._lift < rule.lift_m:
            return f"the {rule.object} rose {100 * self._lift:.1f} cm, and the task needs {100 * rule.lift_m:g}"
        if self._carry < rule.carry_m:
            return f"the {rule.object} ended {self._carry:.2f} m from its start, and the task needs {rule.carry_m:g}"
        goal = f"rest on the {rule.put_on}, let go," if rule.put_on else "stay up"
        return f"the {rule.object} did not {goal} for {rule.seconds:g} s"

    def report(self) -> dict[str, Any]:
        return {"object": {"name": self._rule.object, "lift_max_m": self._lift, "moved_m": self._carry}}

    @property
    def _done(self) -> bool:
        return self._frames_met > self._rule.seconds * self._rate

    def _is_put_down(self, state: State) -> bool:
        if self._lift < self._rule.lift_m or np.linalg.norm(state.qvel[self._body.velocity][:3]) > _STILL:
            return False
        self._data.qpos = state.qpos
        mujoco.mj_kinematics(self._model, self._data)
        support = self._model.geom(self._rule.put_on).id
        down = np.array([0.0, 0.0, -1.0])
        shape = self._data.geom_xpos[support], self._data.geom_xmat[support], self._model.geom_size[support]
        over = mujoco.mju_rayGeom(*shape, self._data.geom_xpos[self._geom], down, self._model.geom_type[support])
        return over >= 0 and self._gap(support) < _TOUCHING and all(self._gap(geom) > 0 for geom in self._robot)

    def _gap(self, geom: int) -> float:
        return float(mujoco.mj_geomDistance(self._model, self._data, self._geom, geom, 2 * _TOUCHING, None))
