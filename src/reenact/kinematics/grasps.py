"""Detecting grasps: where a recorded gripper closes, and whether contacts form a grasp."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Reference
from reenact.geometry.poses import compose
from reenact.geometry.rotations import about_z, conjugate, rotate
from reenact.kinematics.forward import Kinematics
from reenact.robots import EndEffector, Robot, with_followers

# A gripper must close by this fraction of any gripper's largest motion, and by at least this fraction of its travel.
_CLOSES_BY, _LEAST_TRAVEL = 0.25, 0.05
# A gripper has stopped when it closes by less than this within this many frames.
_STILL, _STILL_FRAMES = 0.01, 8
_OPPOSED_COSINE = -0.3
_CARRIED_M, _JAW_GAP_M = 0.02, 0.003


class Closing(NamedTuple):
    frame: int
    """The frame at which the gripper comes to rest."""
    release: int
    """The frame at which it opens again, or the number of frames if it never does."""
    arm: str
    centre: Array
    """(3,) the point between the fingertips."""
    across: Array
    """(3,) the vector from one fingertip to the other."""
    rise: float
    travel: float
    """How far the tool then goes up, and how far in any direction, before the gripper opens or closes further."""


def is_grasp(links: NDArray[np.intp], normals: Array) -> bool:
    """Return whether two links press on an object from opposite sides. `normals` (C, 3) point towards the object."""
    return bool(((normals @ normals.T < _OPPOSED_COSINE) & (links[:, None] != links)).any())


def closings_of(robot: Robot, reference: Reference) -> list[Closing]:
    """Return the closings of all grippers, in time order."""
    positions = dict(zip(reference.joint_names, reference.joint_pos.T, strict=True))
    openings = {name: arm.opening(positions) for name, arm in robot.arms.items() if arm.gripper}
    enough = max([_LEAST_TRAVEL, *(_CLOSES_BY * float(np.ptp(opening)) for opening in openings.values())])
    closings = []
    for name, opening in openings.items():
        arm, frames = robot.arms[name], list(_frames_closed(opening, enough))
        links = Kinematics(robot).poses([arm.link], reference.joint_pos, reference.root_pose)[:, 0]
        tool = compose(links, arm.link_from_tool)[:, :3]
        for frame, following in pairwise([*frames, len(opening)]):
            reopened = np.flatnonzero(opening[frame:] > opening[frame] + enough / 2)
            release = frame + int(reopened[0]) if len(reopened) else len(opening)
            moves = tool[frame : min(release, following)] - tool[frame]
            rise, travel = float(moves[:, 2].max()), float(np.linalg.norm(moves, axis=1).max())
            closings.append(
                Closing(
                    frame,
                    release,
                    name,
                    *_between_fingers(
                        robot,
                        arm,
                        reference.joint_pos[frame],
                        None if reference.root_pose is None else reference.root_pose[frame],
                    )[:2],
                    rise,
                    travel,
                )
            )
    return sorted(closings, key=lambda closing: closing.frame)


def likeliest_first(closings: Iterable[Closing]) -> list[Closing]:
    """Sort the closings: those that lift first, then those that only carry, then misses and pauses."""
    return sorted(closings, key=lambda each: (each.rise < _CARRIED_M, each.travel < _CARRIED_M, each.frame))


@lru_cache(maxsize=16)
def grip_frame(robot: Robot, name: str, width_m: float) -> Array:
    """Return the grip pose (7,) in the tool link's frame: centred on an object of this width, X between the fingers."""
    arm = robot.arms[name]
    if not arm.gripper:
        return arm.link_from_tool
    _, across, has_fixed_jaw = _between_fingers(robot, arm, robot.home, None)
    tool = compose(Kinematics(robot).poses([arm.link], robot.home[None])[0, 0], arm.link_from_tool)
    x, y, _ = rotate(conjugate(tool[3:]), across)
    turn = about_z(np.arctan2(y, x) if has_fixed_jaw else np.arctan(y / (x or 1e-9)))
    beside = rotate(turn, (-(width_m / 2 + _JAW_GAP_M) * has_fixed_jaw, 0, 0))
    return compose(arm.link_from_tool, np.r_[beside, turn])


def _frames_closed(opening: Array, enough: float) -> Iterator[int]:
    """Yield the frames at which the gripper comes to rest after closing by `enough`."""
    widest = 0.0
    for frame, now in enumerate(opening):
        widest = max(widest, now)
        if now < widest - enough and now - opening[frame:][:_STILL_FRAMES].min() < _STILL:
            yield frame
            widest = now


def _between_fingers(
    robot: Robot, arm: EndEffector, joint_pos: Array, root_pose: Array | None
) -> tuple[Array, Array, bool]:
    """Return the grasp centre, the vector between the fingertips, and whether the second finger is a fixed jaw.

    Each fingertip is the point of its finger that is at the tool centre point when the gripper is shut.
    """
    model, data = robot.model, mujoco.MjData(robot.model)
    joints = with_followers(dict.fromkeys(arm.gripper, 0.0), robot.couplings)
    moved = [int(model.joint(name).bodyid[0]) for name in joints]
    ends = [body for body in moved if body not in model.body_weldid[model.body_parentid[moved]]]
    link = model.body(arm.link).id

    def posed(opening: float | None) -> tuple[Array, Array]:
        data.qpos[robot.layout.qpos_index] = joint_pos
        if robot.layout.root and root_pose is not None:
            data.qpos[robot.layout.root.pose] = root_pose
        driven = (
            {}
            if opening is None
            else {key: float(each) for key, each in arm.finger_positions(np.array(opening)).items()}
        )
        for joint, position in with_followers(driven, robot.couplings).items():
            data.joint(joint).qpos = position
        mujoco.mj_kinematics(model, data)
        return data.xpos.copy(), data.xmat.reshape(-1, 3, 3).copy()

    origins, axes = posed(0.0)
    tool = origins[link] + axes[link] @ arm.link_from_tool[:3]
    # A single jaw closes against the tool's own link.
    fingers = (
        sorted(ends, key=lambda body: float(np.linalg.norm(data.xipos[body] - tool)))[:2]
        if len(ends) > 1
        else [*ends, link]
    )
    local = np.einsum("fij,fi->fj", axes[fingers], tool - origins[fingers])
    held, wide = (
        places[fingers] + np.einsum("fij,fj->fi", turns[fingers], local) for places, turns in (posed(None), posed(0.5))
    )
    return (held.mean(axis=0) if len(ends) == 1 else tool), wide[1] - wide[0], len(ends) == 1
