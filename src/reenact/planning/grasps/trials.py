"""Playing a reference in a private simulation, and measuring whether the object stays on its path."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.checks.objects import MAX_HELD_ERROR_DEG, MAX_HELD_ERROR_M
from reenact.control import Controller
from reenact.control.leading import led
from reenact.data import GRAVITY, Array, Command, Reference
from reenact.data.parts import OBJECT
from reenact.geometry.poses import pose_errors
from reenact.robots import FLOOR
from reenact.scenes.stance import robot_bodies
from reenact.sim import Simulation
from reenact.sim.simulation import Snapshot

DEEPEST_M = 0.003
"""A grasp fails if a link penetrates the object, the table or another link by more than this."""
HOLDS = 0.9
"""A grasp holds if its errors stay below this fraction of their limits."""
_LINK, _OBJECT, _TABLE, _GROUND = range(4)
LOST, LOST_M = 4.0, 0.1
# A stress test scales the friction down, and periodically pushes the object with a fraction of its weight.
_SLIPPERY, _PUSH_EVERY, _PUSH_FRAMES, _PUSH_WEIGHTS = 0.7, 12, 4, 0.5
_PUSHES = np.array([(1, 0, 0), (0, 1, 0), (0, 0, -1), (-1, 0, 0), (0, -1, 0)])


@dataclass(frozen=True)
class Trial:
    error: float
    """The largest error as a fraction of its limit. The maximum, `LOST`, means that the object was lost."""
    mean_error: float
    """The mean of that fraction over all frames, which also ranks failed grasps."""
    scrape_m: float
    """The deepest that a link was in the table."""
    commands: list[Command]
    qpos: Array
    then: Snapshot | None
    """None if the episode ended."""

    @property
    def cost(self) -> float:
        return self.mean_error + 0.2 * self.error


def play(
    simulation: Simulation,
    controller: Controller,
    reference: Reference,
    until: int,
    *,
    stressed_from: int | None = None,
    gives_up: bool = True,
) -> Trial:
    """Play from the simulation's current state to the frame `until`. With `gives_up`, stop once the object is lost."""
    model, data, first = simulation.physics.model, simulation.physics.data, simulation.state.frame
    body, path = model.body(OBJECT).id, reference.objects[OBJECT]
    place, is_object = simulation.header.layout.objects[OBJECT].pose, model.body_rootid[model.geom_bodyid] == body
    kinds = np.select([robot_bodies(model)[model.geom_bodyid], is_object], [_LINK, _OBJECT], _TABLE)
    if simulation.header.layout.root:
        kinds[model.geom(FLOOR).id] = _GROUND
    friction, weight = model.geom_friction[:, 0].copy(), GRAVITY * model.body_subtreemass[body]
    commands, rows, deepest, is_lost = [], [simulation.state.qpos], np.zeros((4, 4)), False
    controller.reset(led(reference), simulation.state)
    if stressed_from is not None:
        model.geom_friction[is_object, 0] *= _SLIPPERY
    while simulation.state.frame < until and not simulation.outcome and not (is_lost and gives_up):
        if stressed_from is not None and (since := simulation.state.frame - stressed_from) >= 0:
            push = _PUSHES[since // _PUSH_EVERY % len(_PUSHES)] * (since % _PUSH_EVERY < _PUSH_FRAMES)
            data.xfrc_applied[body, :3] = _PUSH_WEIGHTS * weight * push
        command = controller.step(simulation.header.sensed(simulation.state))
        if not isinstance(command, Command) or not simulation.advance(command):
            break
        commands.append(command)
        if (state := simulation.state).frame >= first + len(rows):
            rows.append(state.qpos)
            np.minimum.at(deepest, tuple(np.sort(kinds[data.contact.geom]).T), data.contact.dist)
            is_lost |= math.dist(state.qpos[place][:3], path[state.frame, :3]) > LOST_M
    model.geom_friction[:, 0] = friction
    qpos = np.array(rows)
    distance, degrees = pose_errors(qpos[:, place], path[first : first + len(qpos)])
    for name, wanted in reference.object_joints.items():
        joint = model.joint(name)
        missed = np.abs(qpos[:, joint.qposadr[0]] - wanted[first : first + len(qpos)])
        is_slide = joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE
        degrees = np.maximum(
            degrees, missed * MAX_HELD_ERROR_DEG / MAX_HELD_ERROR_M if is_slide else np.degrees(missed)
        )
    errors = np.full(until - first + 1, LOST)
    errors[: len(qpos)] = np.maximum(distance / MAX_HELD_ERROR_M, degrees / MAX_HELD_ERROR_DEG).clip(max=LOST)
    depth = -deepest[_LINK, :_GROUND].min() / DEEPEST_M
    error = LOST if is_lost else min(LOST, max(errors.max(), depth))
    return Trial(
        float(error),
        float(errors.mean() + 0.3 * max(0, depth - 0.8)),
        float(-deepest[_LINK, _TABLE]),
        commands,
        qpos,
        None if simulation.outcome else simulation.snapshot(),
    )
