"""Where an arm should stand for an errand, and how it should hold its gripper for each carry."""

from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose, invert, pose_errors
from reenact.geometry.rotations import lengths, rotate
from reenact.kinematics.inverse import ArmSolver
from reenact.planning.picks.errand import Errand, Place, pose_of
from reenact.planning.picks.following import Follower
from reenact.planning.picks.outlines import overlap
from reenact.planning.picks.warp import Grip

_TILTS, _TURNS = (0.0, 20.0, -20.0, 40.0, -40.0, 60.0, -60.0), (0.0, 180.0)
# The centre of the task is tried at these fractions of the arm's reach, and at these bearings from the recording's arm.
_SHARES, _SIDES_DEG = (0.35, 0.45, 0.55, 0.65, 0.75), (0, 30, -30)
# Each costs as much as a metre of gripper error: degrees of rotation error, degrees of tilt, radians inside a joint
# limit's margin, and metres from where the recording's arm stood.
_ERROR_DEG, _TILT_DEG, _LIMIT_RAD, _AWAY_M, _MARGIN_RAD = 1000, 20_000, 60, 400, 0.25
_FOOT_M, _PASSING, _ROOM_M = 0.1, 0.15, 0.02


class Stand(NamedTuple):
    cost: float
    place: Place
    grips: tuple[Grip, ...]
    rest: Grip


def stands(follower: Follower, errand: Errand, origin: Place, grip: Grip) -> list[Stand]:
    """Return candidate positions for the robot, the best first.

    `errand` is in the frame of `follower`, whose robot stands at `origin`, as the recording's robot did.
    """
    arms, found = follower.arms, []
    solvers = {name: ArmSolver(arm, follower.robot.config.ik) for name, arm in arms.items()}
    choices = [[grip._replace(tilt_deg=tilt, turn_deg=turn) for tilt in _TILTS] for turn in _TURNS]
    offsets = np.array([[each.offset for each in row] for row in choices])
    keys = {name: _keys(errand, name) for name in arms}
    in_the_way = _in_the_way(follower, errand, offsets, keys)
    for move in _moves(follower, errand):
        costs = np.zeros((max(1, len(errand.carries)), *offsets.shape[:2]))
        solutions = {}
        for name, arm in arms.items():
            frames, carries, weights = keys[name]
            targets = compose(compose(invert(move), errand.tools[name][frames]), offsets[:, :, None])
            q = solvers[name].best_each(targets.reshape(-1, 7))[0].reshape(*targets.shape[:-1], -1)
            solutions[name] = q
            distance, degrees = pose_errors(targets, arm.tool_pose(q))
            cramped = (_MARGIN_RAD - np.minimum(q - arm.tree.lower, arm.tree.upper - q)).clip(0).sum(axis=-1)
            each = (distance + degrees / _ERROR_DEG + cramped / _LIMIT_RAD + in_the_way[name]) * weights
            np.add.at(costs, carries, np.moveaxis(each, 2, 0))
        costs += np.abs(_TILTS) / _TILT_DEG
        turn = int(costs.min(axis=2).sum(axis=0).argmin())
        tilts = costs[:, turn].argmin(axis=1)
        grips = tuple(choices[turn][each] for each in tilts)
        folded = sum(
            _self_overlap(follower, name, q[turn, tilts[keys[name][1]], np.arange(q.shape[2])])
            for name, q in solutions.items()
        )
        pose = compose(pose_of(origin), move)
        x, y, z, heading = np.r_[pose[:3], np.degrees(2 * np.arctan2(pose[6], pose[3]))].round(3).tolist()
        cost = float(costs[:, turn].min(axis=1).sum() + lengths(move[:3]) / _AWAY_M + folded)
        found.append(Stand(cost, (x, y, z, heading), grips[: len(errand.carries)], grips[0]))
    return sorted(found, key=lambda each: each.cost)


def _self_overlap(follower: Follower, arm: str, q: Array) -> float:
    """The metres by which links come too near each other, summed over these solutions (K, N)."""
    joint_pos, scene = np.tile(follower.robot.home, (len(q), 1)), follower.around.scene
    joint_pos[:, follower.arms[arm].joints] = q
    found = scene.contacts(follower.around.qpos(joint_pos), _ROOM_M)
    return float(
        (_ROOM_M - found.distance)[scene.is_link[found.bodies[:, 1]] & (scene.joints_apart[*found.bodies.T] > 3)].sum()
    )


def _keys(errand: Errand, arm: str) -> tuple[np.ndarray, np.ndarray, Array]:
    """Return a few key frames, the index of the carry whose grip applies to each, and their weights."""
    windows = errand.windows(arm)
    rows = list[tuple[int, int, float]]()
    for each in windows:
        carry = errand.carries[each.carry]
        rows += [
            (frame, each.carry, 1.0)
            for frame in (each.first, carry.close if each.is_pick else carry.release, each.last)
        ]
    for frame in np.linspace(0, errand.frames - 1, 6).astype(int).tolist():
        rows.append(
            (
                frame,
                min(windows, key=lambda each: abs(each.first - frame)).carry if windows else 0,
                _PASSING if windows else 1.0,
            )
        )
    frames, carries, weights = np.transpose(rows)
    return frames.astype(int), carries.astype(int), weights


def _in_the_way(
    follower: Follower, errand: Errand, offsets: Array, keys: dict[str, tuple[np.ndarray, np.ndarray, Array]]
) -> dict[str, Array]:
    """Return (turns, tilts, K) by arm: half the depth, in metres, of the gripper inside fixed objects."""
    depths = {}
    for name in follower.arms:
        points, frames = follower.gripper_points(name), keys[name][0]
        poses = compose(errand.tools[name][frames], offsets[:, :, None])
        placed = poses[..., None, :3] + rotate(poses[..., None, 3:], points)
        depth = (follower.outlines.floor_z - placed[..., 2]).max(axis=-1).clip(0)
        for low, high in follower.outlines.fixed:
            depth = np.maximum(depth, np.minimum(placed - low, high - placed).min(axis=-1).max(axis=-1))
        depths[name] = depth / 2
    return depths


def _moves(follower: Follower, errand: Errand) -> list[Array]:
    """Return candidate robot poses (7,) in its current frame, at its current height or on the objects' support."""
    arms, outlines = follower.arms.values(), follower.outlines
    work = np.array(
        [
            errand.tools[each.arm][min(frame, errand.frames - 1), :3]
            for each in errand.carries
            for frame in (each.close, each.release)
        ]
    )
    work = work if len(work) else np.vstack([path[::10, :3] for path in errand.tools.values()])
    middle, base = (work.min(axis=0) + work.max(axis=0)) / 2, np.mean([arm.tree.anchors[0] for arm in arms], axis=0)
    ahead = np.mean([arm.tool_pose(arm.home)[:3] for arm in arms], axis=0) - base
    reach = np.mean([lengths(arm.tool_pose(arm.spread(200))[:, :2] - arm.tree.anchors[0, :2]).max() for arm in arms])
    tops = outlines.fixed[outlines.is_support, 1, 2]
    heights = {0.0, float(tops[tops < middle[2]].max(initial=outlines.floor_z))}
    moves = [np.array([0.0, 0, 0, 1, 0, 0, 0])]
    things = [
        *outlines.fixed,
        *(outlines.bounds(name, path[frame]) for name, path in errand.objects.items() for frame in (0, -1)),
    ]
    for side in _SIDES_DEG if len(errand.carries) > 1 else _SIDES_DEG[:1]:
        bearing = np.arctan2(middle[1], middle[0]) + np.radians(side)
        for share in _SHARES:
            foot = middle[:2] - share * reach * np.array([np.cos(bearing), np.sin(bearing)])
            heading = np.degrees(bearing - np.arctan2(ahead[1], ahead[0]))
            for height in sorted(heights):
                outline = np.array([[*foot, height]] * 2)
                if not any(each[1, 2] > height + 1e-3 and overlap(outline, each, _FOOT_M) for each in things):
                    turned = pose_of((0.0, 0.0, 0.0, heading))
                    moves.append(compose(np.r_[foot, height, turned[3:]], np.r_[-base[:2], 0, 1, 0, 0, 0]))
    return moves
