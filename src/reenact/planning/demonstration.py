"""The cost of deviating from a demonstration with the links, the tools and the objects."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reenact.checks.links import tracked_links
from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import conjugate, rotate
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.grasps import closings_of, likeliest_first
from reenact.planning.costs import (
    CORNERS,
    Acceleration,
    Collision,
    Cost,
    Drift,
    JointPosition,
    Points,
    Position,
    Term,
    body_poses,
)
from reenact.scenes.config import TaskRule
from reenact.sim import Simulation

# A closing grasps the task's object if the gripper is this near the object, and then moves at least this far.
_NEAR_M, _CARRIED_M = 0.1, 0.02
# Before it closes, the gripper moves over to the object in this time, and is there for this long.
_APPROACH_SECONDS, _SETTLED_SECONDS = 1.0, 1.0
# A recorded lift is scaled up by at most this factor, to exceed the task's height by this margin.
_MOST_LIFT_GAIN, _LIFT_MARGIN_M = 2.0, 0.015
_DRIFT_SECONDS, _SWAY_M = 0.4, 0.1
# The planner backtracks if a link, or a carried object, is this far from its path.
_ASTRAY_M, _DROPPED_M = 0.6, 0.03


@dataclass(frozen=True)
class Weights:
    """Cost weights, relative to a weight of 1 on the links' mean global position error."""

    local: float = 1.5
    """Weight of the links' position error relative to the base."""
    drift: float = 1.0
    acceleration: float = 3.0
    collision: float = 15.0
    deepest_collision_m: float = np.inf
    """The planner backtracks from a deeper collision."""
    handled: float = 1.0
    """Weight of each recorded tool's and object's pose error."""
    grip: float = 3.0
    """Weight of an object's position in the gripper, and of the path along which it should be carried."""
    joints_m_per_rad: float = 0.05


def demonstration_cost(simulation: Simulation, scene: CollisionModel, weights: Weights) -> Cost:
    """Return the cost for `simulation`, which must be at its first state."""
    robot, model, reference, layout = scene.robot, scene.model, simulation.reference, simulation.header.layout
    assert reference
    wanted_qpos = reference.qpos_in(layout, simulation.state.qpos)
    wanted = body_poses(scene, wanted_qpos)

    def origins(*names: str) -> Points:
        bodies = np.array([model.body(name).id for name in names], np.intp)
        return Points(bodies, wanted[:, bodies, :3])

    def corners(body: str, body_from_frame: Array, path: Array) -> Position:
        in_body = body_from_frame[:3] + rotate(body_from_frame[3:], CORNERS)
        paths = path[:, None, :3] + rotate(path[:, None, 3:], CORNERS)
        return Position(Points(np.full(len(CORNERS), model.body(body).id), paths, in_body))

    links = origins(*tracked_links(robot))
    # Link origins determine a walking robot's pose well enough, but not a wrist's roll or a finger's position.
    joints = layout.qpos_index[robot.index(robot.fingers)] if robot.floating else layout.qpos_index
    terms = [
        Term("links", Position(links), 1.0, limit_m=_ASTRAY_M),
        Term("acceleration", Acceleration(links), weights.acceleration),
        Term("collision", Collision(), weights.collision, limit_m=weights.deepest_collision_m + Collision.margin_m),
        Term("joints", JointPosition(joints, wanted_qpos), weights.joints_m_per_rad),
    ]
    if robot.floating:
        terms.append(Term("local", Position(links, origins(robot.base)), weights.local))
        terms.append(Term("drift", Drift(links, _DRIFT_SECONDS * CONTROL_HZ, _SWAY_M), weights.drift))
    for side, path in reference.targets.items():
        arm, path = robot.arms[side], reference.in_scene(path, wanted_qpos[0], layout)
        terms.append(Term("tool", corners(arm.link, arm.link_from_tool, path), weights.handled))
    for name in sorted(reference.objects.keys() & layout.objects.keys()):
        path = reference.objects[name]
        terms.append(Term("object", corners(name, np.array([0, 0, 0, 1, 0, 0, 0.0]), path), weights.handled))
    if (task := simulation.rule.task) and task.object not in reference.objects:
        terms += _pick(simulation, scene, task, wanted, weights.grip)
    return Cost(terms)


def _pick(
    simulation: Simulation, scene: CollisionModel, task: TaskRule, wanted: Array, weight: float
) -> Iterator[Term]:
    """Yield the terms for an object with no recorded path, which is expected between the fingers that close on it."""
    assert simulation.reference
    body, frames = scene.model.body(task.object), np.arange(len(wanted))
    resting = wanted[0, body.id, :3] + rotate(wanted[0, body.id, 3:], body.ipos)
    for closing in likeliest_first(closings_of(scene.robot, simulation.reference)):
        link = scene.model.body(scene.robot.arms[closing.arm].link).id
        expected, tool = np.r_[closing.centre[:2], resting[2]], wanted[:, link]
        in_link = rotate(conjugate(tool[closing.frame, 3:]), expected - tool[closing.frame, :3])
        grip_path = tool[:, :3] + rotate(tool[:, 3:], in_link)
        carried = np.linalg.norm(grip_path[closing.frame : closing.release] - expected, axis=1).max()
        if np.linalg.norm(closing.centre - resting) > _NEAR_M or carried < _CARRIED_M:
            continue
        held = slice(closing.frame, closing.release)
        grip_path[held, 2] = resting[2] + _high_enough(grip_path[held, 2] - resting[2], task)
        grip = Points(np.array([link]), grip_path[:, None], in_link[None])
        centre = Points(np.array([body.id]), grip_path[np.maximum(frames, closing.frame), None], body.ipos[None])
        is_held = (closing.frame <= frames) & (frames < closing.release)
        seconds_early = (closing.frame - frames) / CONTROL_HZ - _SETTLED_SECONDS
        is_near = np.clip(1 - seconds_early / _APPROACH_SECONDS, 0, 1) * (frames < closing.release)
        # The recording may brush or miss the object first, which must not push it out of the grasp.
        unmoved = Points(np.array([body.id]), np.tile(resting, (len(frames), 1, 1)), body.ipos[None])
        yield Term("unmoved", Position(unmoved), weight, (frames < closing.frame).astype(float))
        yield Term("grip", Position(centre, grip), weight, is_near)
        limit = _DROPPED_M + float(np.linalg.norm(expected - resting))
        yield Term("object", Position(centre), weight, is_held.astype(float), limit)
        return


def _high_enough(heights: Array, task: TaskRule) -> Array:
    """Return a carried object's `heights` (F,) above its start, scaled up if they miss or barely meet the task."""
    frames = 1 if task.put_on else round(task.seconds * CONTROL_HZ) + 1
    if (lasting := np.sort(heights)[-frames:][0]) <= 0:
        return heights
    return np.asarray(heights * np.clip((task.lift_m + _LIFT_MARGIN_M) / lasting, 1, _MOST_LIFT_GAIN))
