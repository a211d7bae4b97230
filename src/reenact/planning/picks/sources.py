"""The errand of a real arm's recording, or of a simulated demonstration."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from reenact.data import CONTROL_HZ, Episode, Reference
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import lengths, rotate
from reenact.geometry.series import runs
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.grasps import closings_of, grip_frame, likeliest_first
from reenact.planning.picks.errand import Carry, Errand
from reenact.retarget.resample import Resampler, played_frames
from reenact.robots import Robot
from reenact.scenes.config import ObjectConfig, SceneConfig

_CLOSING_FRAMES, _CARRIED_M, _WITHIN_M, _ONTO_M = round(0.3 * CONTROL_HZ), 0.015, 0.06, 0.06
_LEAST_TRAVEL, _USUAL_WIDTH_M = 0.05, 0.025


def simulated_errand(episode: Episode, arm: str) -> Errand:
    """Return the errand of a simulated demonstration, in the frame of the arm that recorded it."""
    assert episode.tool_paths
    at_rate, kept, tools = Resampler(episode.time), played_frames(episode), episode.tool_paths
    ((name, poses),) = tools.poses.items()
    tool, command = at_rate.poses(poses)[kept], at_rate.held(tools.openings[name])[kept]
    objects = {name: at_rate.poses(path)[kept] for name, path in episode.objects.items()}
    widths, carries = at_rate.linear(tools.widths[name])[kept], list[Carry]()
    for first, last in runs(command < 0.5):
        close = min(first + _CLOSING_FRAMES, last)
        travels = {
            name: lengths(path[close : last + 1, :3] - path[close, :3]).max()
            for name, path in objects.items()
            if np.ptp(lengths(path[close : last + 1, :3] - tool[close : last + 1, :3])) < _WITHIN_M
        }
        if max(travels.values(), default=0) < _CARRIED_M:
            continue
        held = max(travels, key=travels.__getitem__)
        path, since = objects[held], max([0, *(each.release + CONTROL_HZ for each in carries if each.object == held)])
        under = (
            name
            for name, other in objects.items()
            if name != held and lengths(other[last, :2] - path[last, :2]) < _ONTO_M
        )
        pushed = (path[min(since, close), :3] - path[close, :3]) * (1, 1, 0)
        landing = (path[min(last + CONTROL_HZ, len(path) - 1), :3] - path[last, :3]) * (1, 1, 0)
        carries.append(
            Carry(arm, held, close, last + 1, float(widths[(close + last) // 2]), pushed, next(under, None), landing)
        )
    # The command is binary, but the fingers take time to move.
    opening = uniform_filter1d(command, _CLOSING_FRAMES, mode="nearest", origin=(_CLOSING_FRAMES - 1) // 2).clip(0, 1)
    return Errand({arm: tool}, {arm: opening}, objects, tuple(carries), is_recorded=True)


def recorded_errand(
    source: Robot, reference: Reference, config: SceneConfig, arms: Mapping[str, str]
) -> tuple[Errand, float]:
    """Return the errand of a real recording, and the gripper's widest opening as a fraction of its travel.

    The errand and `config` are in the frame of `source`. `arms` maps each arm of `source` to its name in the errand.
    """
    positions = dict(zip(reference.joint_names, reference.joint_pos.T, strict=True))
    loose = {name: item for name, item in config.objects.items() if item.mass is not None}
    objects = {name: np.tile([*item.position, *item.quaternion], (reference.frames, 1)) for name, item in loose.items()}
    objects = {name: np.c_[path[:, :3], path[:, 3:] / lengths(path[:, 3:])[:, None]] for name, path in objects.items()}
    tools, openings, widest = {}, {}, 0.0
    for name, new_name in arms.items():
        arm, links = source.arms[name], Kinematics(source).poses([source.arms[name].link], reference.joint_pos)[:, 0]
        tools[new_name] = compose(links, grip_frame(source, name, _USUAL_WIDTH_M))
        opening = arm.opening(positions) if arm.gripper else np.ones(reference.frames)
        is_used = np.ptp(opening) > _LEAST_TRAVEL
        openings[new_name] = (opening - opening.min()) / np.ptp(opening) if is_used else opening
        widest = max(widest, float(opening.max()) if is_used else 1.0)

    carries, task = list[Carry](), config.success.task
    for closing in likeliest_first(closings_of(source, reference)):
        frame, release, arm_name = closing.frame, closing.release, arms[closing.arm]
        if closing.travel < _CARRIED_M or any(
            each.arm == arm_name and frame < each.release and each.close < release for each in carries
        ):
            continue
        # A gripper that is stopped by its object must still be told to close.
        opening, frames = openings[arm_name], np.arange(reference.frames)
        opening *= np.maximum((frame - frames) / _CLOSING_FRAMES, (frames - release + 1) / _CLOSING_FRAMES).clip(0, 1)
        free = [name for name in objects if all(each.object != name for each in carries)]
        gaps = {name: lengths((objects[name][0, :3] - closing.centre) * (1, 1, 0.5)) for name in free}
        if min(gaps.values(), default=np.inf) > _WITHIN_M:
            continue
        held, tool = min(gaps, key=gaps.__getitem__), tools[arm_name]
        path, item = objects[held], loose[held]
        half = (
            np.abs(rotate(path[0, 3:], np.diag(item.size)) @ rotate(tool[frame, 3:], (1, 0, 0))).max()
            if item.shape == "box"
            else (*item.size, _USUAL_WIDTH_M / 2)[0]
        )
        centring = path[0, :3] - tool[frame, :3]
        # A tall object is taken at any height between its middle and just below its top.
        centring[2] += np.clip(-centring[2], 0, max(0.0, _half_height(item) - _USUAL_WIDTH_M / 2))
        carried = tool[np.arange(frame, len(tool)).clip(max=release - 1)] + np.r_[centring, 0, 0, 0, 0]
        path[frame:] = compose(carried, compose(invert(carried[0]), path[0]))
        path[:, 2] = np.where(frames < release, path[:, 2].clip(path[0, 2]), path[0, 2])
        onto = task.put_on if task and task.object == held and task.put_on else held
        carries.append(
            Carry(arm_name, held, frame, release, 2 * float(half), centring, onto if onto in objects else None)
        )
    carries.sort(key=lambda each: each.close)
    return Errand(tools, openings, objects, tuple(carries), is_recorded=False), widest


def _half_height(item: ObjectConfig) -> float:
    return item.size[-1] if item.size else 0.0
