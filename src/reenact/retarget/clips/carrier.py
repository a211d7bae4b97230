"""Mounting a clip's hands on a robot's arms. The scene is moved within reach, and the arms follow the wrists."""

import itertools
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from reenact.data import CONTROL_HZ, Array, IkResult, Reference, SceneChoice
from reenact.errors import WrongControllerError
from reenact.geometry.poses import compose, invert, pose_errors
from reenact.geometry.rotations import about_z, lengths, rotate
from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.inverse import ArmSolver
from reenact.kinematics.tree import Indices
from reenact.kinematics.wrists import wrist_arms
from reenact.retarget.clips.clip import Clip
from reenact.retarget.clips.motion import ClipMotion
from reenact.retarget.tools.residuals import summarised
from reenact.retarget.tools.surroundings import Surroundings
from reenact.robots import Robot
from reenact.robots.g1 import ARMS, ENVELOPES, WRIST_POINT, is_g1
from reenact.scenes import choose_scene
from reenact.scenes.config import TABLE
from reenact.settings import RetargetSettings

HALF_THICKNESS_M, _HALF_DEPTH_M = 0.02, 0.3
"""Half extents of the table in config/scenes/clip_table.yaml."""
# The distance of the table's front edge from the object's centre, and its least distance from the pelvis.
_EDGE_BEFORE_M, _NEAREST_EDGE_M = 0.11, 0.17
# Candidate positions of a humanoid's grasp, as fractions of its envelope. They are low, to leave room for a lift.
_SHARES = np.array(list(itertools.product((0.35, 0.85), (0.3, 0.9), (-0.1, 0.15, 0.4))))
_HUMANOID_YAWS, _ARM_YAWS = np.radians(np.arange(-40, 81, 20)), np.radians(np.arange(-180, 180, 20))
_ARM_RADII = (0.7, 0.9, 1.1)
_KEYS, _CHECKED, _ARRIVED_M = 7, 12, 0.005
# The cost, in metres of wrist error, of one radian of: wrist rotation error, travel within the margin of a joint limit,
# and distance from the home pose.
_TURN_M, _LIMIT_M, _POSTURE_M, _LIMIT_MARGIN = 0.1, 0.02, 0.002, 0.2
_HANGING = {"shoulder_pitch": 0.25, "shoulder_roll": 0.42, "elbow": 1.25}


@dataclass(frozen=True)
class Placed:
    clip: Clip
    joint_pos: Array
    """(T, J) joint positions with the arms solved."""
    table: dict[str, Any] | None


class Carrier:
    def __init__(self, clip: Clip, robot: Robot, settings: RetargetSettings) -> None:
        if robot.floating and not is_g1(robot.joint_names):
            raise WrongControllerError(
                f"A hand clip is played by a G1 or a fixed-base arm, and {robot.name} is neither.",
                "Pass --controller kinematic or pd, for a floating hand.",
                "Use `reenact audit`.",
            )
        self._clip, self._robot, self._settings = clip, robot, settings
        self.root_pose = _standing(robot)
        self._arms: dict[str, Arm] = wrist_arms(robot, tuple(clip.hands))
        self._solvers = {side: ArmSolver(arm, robot.config.ik) for side, arm in self._arms.items()}
        self.joint_names = tuple(robot.joint_names[joint] for arm in self._arms.values() for joint in arm.joints)
        self._rest = robot.home.copy()
        for side, names in zip(("left", "right"), ARMS, strict=True):
            if robot.floating and side not in clip.hands:  # At home, the idle arm would be inside the table.
                for part, angle in _HANGING.items():
                    sign = -1 if (side, part) == ("right", "shoulder_roll") else 1
                    self._rest[robot.index(name for name in names if part in name)] = sign * angle
        self._envelope = ENVELOPES[settings.envelope or "decoupled"]

    def best_move(self) -> tuple[Array, float]:
        """Return the best robot_from_clip (7,) from a grid of poses, and its cost in IK errors and collisions."""
        clip, motion = self._clip, self._clip.motion
        moves, arrival = self._moves()
        keys = np.unique(np.r_[0, np.linspace(arrival, motion.frames - 1, _KEYS).round()].astype(int))
        weights = np.where(keys < arrival, 0.3, 1.0)
        costs, poses = np.zeros((len(moves), len(keys))), np.tile(self._rest, (len(moves), len(keys), 1))
        for side, arm in self._arms.items():
            targets = compose(moves[:, None], motion.hands[side].wrist[keys])
            q = self._solvers[side].best_each(targets.reshape(-1, 7))[0].reshape(*costs.shape, -1)
            distance, degrees = pose_errors(targets, arm.tool_pose(q))
            cramped = (_LIMIT_MARGIN - np.minimum(q - arm.tree.lower, arm.tree.upper - q)).clip(0).sum(axis=2)
            costs += distance + _TURN_M * np.radians(degrees) + _LIMIT_M * cramped + _POSTURE_M * lengths(q - arm.home)
            costs += self._outside(side, targets) * (1.0 if self._settings.envelope == "sonic" else 0.0)
            poses[..., arm.joints] = q
            poses[..., self._robot.index(clip.hands[side].robot.joint_names)] = motion.hands[side].fingers[keys]
        total = costs @ weights
        around, best = (
            _surroundings(self._robot, self._table(moves[0]) is not None),
            np.argsort(total, kind="stable")[:_CHECKED],
        )
        for each in best:
            if table := self._table(moves[each]):
                around.scene.model.body(TABLE).pos = table["position"]
            overlaps = around.scene.contacts(around.qpos(poses[each]), 0.01)
            is_arm = around.scene.hand[overlaps.bodies[:, 0]] == 0
            total[each] += (np.where(is_arm, 0.01, 0) - overlaps.distance).clip(0) @ weights[overlaps.frame.astype(int)]
        return moves[best[total[best].argmin()]], float(total[best].min())

    def checked(self, made: Reference, motion: ClipMotion, named_scene: str | None) -> Reference:
        """Return the reference with its IK errors and collisions."""
        robot, settings, sides = self._robot, self._settings, ("left", "right")
        errors = np.zeros((2, made.frames, len(sides)))
        tools, targets, achieved = arms_of(robot, self.root_pose), {}, {}
        for side, arm in self._arms.items():
            reached, link_from_tool = (
                arm.tool_pose(made.joint_pos[:, arm.joints]),
                compose(invert(arm.tool.pose), tools[arm.side].tool.pose),
            )
            targets[arm.side], achieved[arm.side] = (
                compose(each, link_from_tool) for each in (motion.hands[side].wrist, reached)
            )
            errors[..., sides.index(side)] = pose_errors(motion.hands[side].wrist, reached)
        chosen = choose_scene(robot, named_scene, made.scene, None, made.episode)
        own, on_table = Surroundings(robot, chosen, self.root_pose).contacts(made.joint_pos)
        thresholds = settings.max_ik_position_error_m, settings.max_ik_rotation_error_deg
        ik = IkResult(np.arange(made.frames) / CONTROL_HZ, errors[0], errors[1], *thresholds, own, on_table)
        ik, notes = summarised(ik, list(self._arms))
        return replace(made, ik=ik, targets=targets, achieved=achieved, notes=(*made.notes, *notes))

    def _moves(self) -> tuple[Array, int]:
        """Return candidates (K, 7) for robot_from_clip, and the frame in which a hand reaches the object."""
        clip, motion = self._clip, self._clip.motion
        palms = np.array(
            [compose(hand.wrist, clip.hands[side].hand.link_from_palm) for side, hand in motion.hands.items()]
        )
        centre = palms[..., :3].mean(axis=(0, 1)) if motion.object is None else motion.object[0, :3]
        distance = lengths(palms[..., :3] + rotate(palms[..., 3:], (0.1, 0, 0)) - centre).min(axis=0)
        arrival = int((distance < distance.min() + _ARRIVED_M).argmax())
        # Fingers that point down have no heading, so the back of the hand gives it instead.
        is_right = np.array([side == "right" for side in motion.hands])[:, None]
        fingers = rotate(palms[:, arrival, 3:], (1, 0, 0)).mean(axis=0)
        back = (rotate(palms[:, arrival, 3:], (0, 1, 0)) * np.where(is_right, -1, 1)).mean(axis=0)
        forward = fingers if np.hypot(*fingers[:2]) > 0.3 else back
        mirror = float(np.where(is_right, 1, -1).mean())
        if self.root_pose is not None:
            goals = (self._envelope[0] + _SHARES * (self._envelope[1] - self._envelope[0])) * (1, mirror, 1)
            goals, yaws = (
                np.unique(goals + self.root_pose[:3], axis=0),
                _HUMANOID_YAWS * (mirror or 1) - 0.35 * (not mirror),
            )
        else:
            home = np.mean([arm.tool_pose(arm.home)[:3] for arm in self._arms.values()], axis=0)
            base = np.mean([arm.tree.anchors[0] for arm in self._arms.values()], axis=0)
            height = home[2] if motion.object is None else centre[2] - clip.table_z
            goals, yaws = np.array([[*(base + share * (home - base))[:2], height] for share in _ARM_RADII]), _ARM_YAWS
        turns = about_z(yaws - np.arctan2(forward[1], forward[0]))
        return np.array([np.r_[goal - rotate(turn, centre), turn] for goal in goals for turn in turns]), arrival

    def _outside(self, side: str, wrists: Array) -> Array:
        """Return how far the G1's wrist point is outside the envelope, in metres."""
        if self.root_pose is None:
            return np.zeros(wrists.shape[:-1])
        mirror = (1, 1 if side == "right" else -1, 1)
        points = (wrists[..., :3] + rotate(wrists[..., 3:], WRIST_POINT * mirror) - self.root_pose[:3]) * mirror
        return lengths(points - points.clip(*self._envelope))

    def _table(self, move: Array) -> dict[str, Any] | None:
        """Return the table's keys; None without an object, or for a fixed-base arm, which works on its own bench."""
        if self.root_pose is None or (path := self._clip.motion.object) is None:
            return None
        resting = compose(move, path[path[:, 2] < path[0, 2] + 0.01])
        edge = max(_NEAREST_EDGE_M, float(resting[:, 0].min()) - _EDGE_BEFORE_M)
        return {"position": [edge + _HALF_DEPTH_M, 0.0, float(self._clip.table_z + move[2]) - HALF_THICKNESS_M]}

    def at(self, move: Array) -> Placed:
        clip, table = self._clip, self._table(move)
        around = _surroundings(self._robot, table is not None)
        motion, joint_pos = clip.motion.moved(move), np.tile(self._rest, (clip.motion.frames, 1))
        if table:
            around.scene.model.body(TABLE).pos = table["position"]
        for side, arm in self._arms.items():

            def penalty(q: Array, frames: Indices, arm: Arm = arm) -> Array:
                poses = joint_pos[frames]
                poses[:, arm.joints] = q
                overlaps = around.scene.contacts(around.qpos(poses), 0.0)
                overlaps = overlaps[(around.scene.hand[overlaps.bodies[:, 0]] == 0)]
                return np.bincount(overlaps.frame.astype(int), (100 * overlaps.distance) ** 2, len(q))

            joint_pos[:, arm.joints] = self._solvers[side].trajectory(motion.hands[side].wrist, penalty)
        yaw = float(np.degrees(2 * np.arctan2(move[6], move[3])) + 180) % 360 - 180
        report: dict[str, Any] = {"yaw_deg": yaw, "translation_m": move[:3].tolist()}
        if self.root_pose is not None:
            outside = np.max([self._outside(side, hand.wrist) for side, hand in motion.hands.items()], axis=0)
            report |= {"outside_share": float((outside > 0).mean()), "outside_max_m": float(outside.max())}
        note = (
            f"Moved the scene to where {self._robot.name} reaches it: turned {yaw:.0f}° about Z, then shifted by "
            f"({move[0]:.3f}, {move[1]:.3f}, {move[2]:.3f}) m."
        )
        changes: dict[str, Any] = {"notes": (*clip.notes, note), "report": clip.report | {"scene_move": report}}
        return Placed(replace(clip, motion=motion, table_z=clip.table_z + move[2], **changes), joint_pos, table)


@lru_cache(maxsize=2)
def _standing(robot: Robot) -> Array | None:
    return standing_pose(Kinematics(robot), robot.home) if robot.floating else None


@lru_cache(maxsize=2)
def _surroundings(robot: Robot, has_table: bool) -> Surroundings:
    """The result is cached and shared, so each caller must position the table before use."""
    scene = choose_scene(robot, None, SceneChoice("clip_table" if has_table else "clip_bench"), None, 0)
    return Surroundings(robot, scene, _standing(robot))
