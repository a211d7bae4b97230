"""Judging whether the scene's task was done with its object."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import mujoco
import numpy as np

from reenact.data import Layout, Rates, State
from reenact.scenes.config import TaskRule
from reenact.scenes.stance import robot_bodies

_TOUCHING_M, _STILL_M_S = 0.01, 0.05


class TaskProgress(NamedTuple):
    lift_m: float = 0.0
    """The greatest lift so far."""
    carry_m: float = 0.0
    frames_met: int = 0
    """For how many frames in a row the goal has held."""


class TaskJudge:
    """Judges a task by how far the object's centre of mass has moved, so that tipping the object does not count."""

    def __init__(
        self, rule: TaskRule, model: mujoco.MjModel, data: mujoco.MjData, layout: Layout, rates: Rates
    ) -> None:
        """`data` is the simulation's own, of which only the contacts are read."""
        self._rule, self._model, self._simulated, self._rate = rule, model, data, rates.control_hz
        self._body, self._geom = layout.objects[rule.object], model.geom(rule.object).id
        self._centre_in_body, self._turned = model.body(rule.object).ipos, np.empty(3)
        self._is_robot = (model.geom_contype | model.geom_conaffinity).astype(bool)
        self._is_robot &= robot_bodies(model)[model.geom_bodyid]
        self._is_object = model.body_rootid[model.geom_bodyid] == model.body(rule.object).id
        self._solids = np.flatnonzero(self._is_object & (model.geom_contype > 0)).tolist() or [self._geom]

    def start(self, first: State) -> None:
        self._start, self.progress = self._centre(first), TaskProgress()

    def add(self, state: State, *, has_contacts: bool) -> None:
        """Update the progress with the next frame. `has_contacts` is False for a state that physics did not compute."""
        rule, position, frames = self._rule, self._centre(state), self.progress.frames_met
        height, carry = position[2] - self._start[2], math.dist(position[:2], self._start[:2])
        lift = max(self.progress.lift_m, height)
        if not self.is_done:
            if rule.put_on:
                met = lift >= rule.lift_m and self._is_put_down(state)
            else:
                met = height >= rule.lift_m and (not (rule.held and has_contacts) or self._is_touched())
            frames = frames + 1 if met and carry >= rule.carry_m else 0
        self.progress = TaskProgress(lift, carry, frames)

    @property
    def is_done(self) -> bool:
        return self.progress.frames_met > self._rule.seconds * self._rate

    def failure(self) -> str | None:
        """Return why the task is not done at the end of the episode, or None if it is done."""
        rule, (lift, carry, _) = self._rule, self.progress
        if self.is_done:
            return None
        if lift < rule.lift_m:
            return f"the {rule.object} rose {100 * lift:.1f} cm, and the task needs {100 * rule.lift_m:g}"
        if carry < rule.carry_m:
            return f"the {rule.object} ended {carry:.2f} m from its start, and the task needs {rule.carry_m:g}"
        goal = f"rest on the {rule.put_on}, let go," if rule.put_on else "stay up" + " in the hand" * rule.held
        return f"the {rule.object} did not {goal} for {rule.seconds:g} s"

    def report(self) -> dict[str, Any]:
        lift, carry, _ = self.progress
        return {"object": {"name": self._rule.object, "lift_max_m": lift, "moved_m": carry}}

    def _centre(self, state: State) -> list[float]:
        pose = state.qpos[self._body.pose]
        mujoco.mju_rotVecQuat(self._turned, self._centre_in_body, pose[3:])
        return list((pose[:3] + self._turned).tolist())

    def _is_touched(self) -> bool:
        geoms = self._simulated.contact.geom
        return bool((self._is_object[geoms] & self._is_robot[geoms[:, ::-1]]).any())

    @cached_property
    def _data(self) -> mujoco.MjData:
        return mujoco.MjData(self._model)

    def _is_put_down(self, state: State) -> bool:
        if np.linalg.norm(state.qvel[self._body.velocity][:3]) > _STILL_M_S:
            return False
        self._data.qpos = state.qpos
        mujoco.mj_kinematics(self._model, self._data)
        support = self._model.geom(self._rule.put_on).id
        down = np.array([0.0, 0.0, -1.0])
        shape = self._data.geom_xpos[support], self._data.geom_xmat[support], self._model.geom_size[support]
        over = mujoco.mju_rayGeom(*shape, self._data.geom_xpos[self._geom], down, self._model.geom_type[support])
        rests = over >= 0 and self._gap(support) < _TOUCHING_M
        return rests and all(self._gap(geom) > 0 for geom in np.flatnonzero(self._is_robot).tolist())

    def _gap(self, geom: int) -> float:
        model, data = self._model, self._data
        return float(min(mujoco.mj_geomDistance(model, data, own, geom, 2 * _TOUCHING_M, None) for own in self._solids))
