"""A motion as named arrays, under the keys that labs use. The kind of file that holds them does not matter."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode
from reenact.data.parts import OBJECT
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.bodies import bodies_beside_robot
from reenact.datasets.human.positions import take_of_positions
from reenact.datasets.human.skeleton import Take, skeleton_file
from reenact.datasets.human.smpl import is_smpl, read_smpl
from reenact.datasets.layouts import COUNTS, Motion, layouts_with_other_axes
from reenact.datasets.motion_objects import object_paths, with_shapes
from reenact.datasets.robot_motion import RobotMotionFile
from reenact.datasets.sidecar import JOINT_NAME_KEYS, RATE_KEYS
from reenact.datasets.timing import from_timestamps, rescaled
from reenact.errors import InputError
from reenact.geometry.rotations import conjugate, rotate
from reenact.robots.g1 import LEFT_HIP
from reenact.robots.layouts import LAYOUTS

_JOINTS = ("joint_pos", "qpos", "dof_pos", "dof_positions", "dof", "joint_position")
_VELOCITIES = ("joint_vel", "dof_vel", "dof_velocities", "joint_velocity")
# The keys of a position and of a quaternion, and the quaternion order of the tools that write them.
_ROOTS = (
    ("root_pos", "root_rot", "xyzw"),  # GMR, GMT
    ("root_trans_offset", "root_rot", "xyzw"),  # ASAP, PBHC, SONIC
    ("base_position", "base_pose", "xyzw"),  # Humanoid-Goalkeeper
    *((f"{root}_pos{end}", f"{root}_quat{end}", "wxyz") for root in ("base", "root") for end in ("_w", "")),
)
_LINKS = (
    ("body_pos_w", "body_quat_w", "wxyz"),  # BeyondMimic, mjlab
    ("body_positions", "body_rotations", "wxyz"),  # Isaac Lab's AMP
    ("rigid_body_pos", "rigid_body_rot", "xyzw"),  # ProtoMotions
)
_BASES = ("pelvis", "Trunk", "base_link", "base")
_OWN_LINKS = {
    "h1": {"pelvis", "left_hip_yaw_link", "left_ankle_link"},
    "g1": {"pelvis", "left_hip_pitch_link"},
    "t1": {"Trunk", "Shank_Left"},
}
_POSITIONS = ("joint_positions", "global_joint_positions", "human_joints", "joints")
_GVHMR_FPS, _UNIT_ERROR = 30, 0.01
_QUATERNION_FIRST = "In qpos, each quaternion comes before its position."


class ArrayMotion(RobotMotionFile):
    def _episode(self, arrays: Arrays, notes: list[str]) -> Episode:
        more: dict[str, Any] = {}
        if is_smpl(arrays) or (arrays.first(*_POSITIONS) and not arrays.first(*_JOINTS)):
            fps = self.rate(self._stated_rate(arrays), notes, _GVHMR_FPS if "body_pose" in arrays else None)
            take = read_smpl(arrays, fps, self.settings, notes) if is_smpl(arrays) else self._take(arrays, fps, notes)
            time = np.arange(len(take.skeleton.rotations["pelvis"])) / fps
            # Reading joint positions has already inferred their unit, which applies to the object too.
            own = self.settings if is_smpl(arrays) else self.settings.updated(length_unit="m")
            objects = {name: take.placed(each) for name, each in object_paths(arrays, len(time), own, notes).items()}
            more |= {"skeleton": take.skeleton, "objects": objects}
            names, joint_pos = tuple[str, ...](), np.empty((len(time), 0))
            unused = ["joint_layout", *["quat_order"] * (not objects)]
        else:
            (time, names, joint_pos), unused = self._robot_motion(arrays, notes, more), ["skeleton"]
            more["unplayed_bodies"] = self._unplayed_bodies(arrays, joint_pos, more.get("objects", {}), notes)
        notes += self.settings.no_effect_notes(f"the file holds a {'robot' if names else 'person'}'s motion", *unused)
        episode = with_shapes(self.episode(time, names, joint_pos, notes, **more), arrays, self.path, self.settings)
        unread = ", ".join(key for key in arrays.keys if key not in arrays.used)
        return replace(episode, notes=(*episode.notes, *[f"These keys are not read: {unread}."] * bool(unread)))

    def _take(self, arrays: Arrays, fps: float, notes: list[str]) -> Take:
        positions, given = arrays.series(arrays.first(*_POSITIONS) or "", None, None, 3), skeleton_file(self.settings)
        names = given.joints or arrays.optional_names(*JOINT_NAME_KEYS) or self.sidecar.joint_names
        return take_of_positions(self.source, positions, names, given, fps, self.settings, notes)

    def _robot_motion(
        self, arrays: Arrays, notes: list[str], more: dict[str, Any]
    ) -> tuple[Array, tuple[str, ...], Array]:
        """Return the times, the joint names and the joint positions. The episode's other fields are added to `more`."""
        settings, key = self.settings, arrays.first(*_JOINTS)
        if not key:
            raise InputError(
                f"{self.source} has none of {', '.join(_JOINTS)}, nor SMPL's poses, nor joint_positions, only: "
                f"{', '.join(list(arrays.keys)[:30]) or 'nothing'}. See docs/reference/datasets.md for a motion's keys."
            )
        values = arrays.series(key, None, None)
        frames, width = values.shape
        stated = arrays.optional_names(*JOINT_NAME_KEYS)
        known = len(
            stated or (LAYOUTS[settings.joint_layout].joints if settings.joint_layout else self.sidecar.joint_names)
        )
        root = next((keys for keys in _ROOTS if keys[0] in arrays and keys[1] in arrays), None)
        root = root or next((keys for keys in _ROOTS if keys[0] in arrays), None)
        links = next((keys for keys in _LINKS if keys[0] in arrays), None)
        start = None
        if key == "qpos" and (
            width - 14 == known if known else width - 14 in COUNTS
        ):  # OmniRetarget appends an object's pose.
            more["objects"], values = {OBJECT: self._free_joint(values[:, -7:], notes)}, values[:, :-7]
            width -= 7
        if width == known + 7 if known else key == "qpos" or (key == "joint_pos" and width - 7 in COUNTS and not root):
            more["root_pose"], values = self._free_joint(values[:, :7], notes), values[:, 7:]
        elif root:
            position, rotation = arrays.series(root[0], frames, 3), arrays.series(root[1], frames, 4)
            more["root_pose"] = units.poses(position, rotation, root[2], settings, notes)
        elif links or not known:
            more["root_pose"], more["root_body"], start = self._base_link(arrays, links or _LINKS[0], frames, notes)
        time = self._time(arrays, frames, notes)
        # A JSON file that lists no links may describe another file, such as the CSV from which this one was made.
        is_named = stated or settings.joint_layout or self.sidecar.body_names
        shown = start is not None and links == _LINKS[0]
        names: tuple[str, ...] = ()
        if start is not None and shown and not is_named:
            names = _order_of_links(values.shape[1], start, more["root_pose"][0], notes)
        names = names or self.given_names(stated, values.shape[1], notes)
        if not names and shown and values.shape[1] != len(LAYOUTS["h1"].joints):
            raise InputError(
                f"{self.source} does not name its joints, and its links are not those of a 29-joint G1. "
                "Save `joint_names` in it or pass --joint-layout. If its quaternions are xyzw, pass --quat-order."
            )
        if not names:
            motion = Motion(time, units.radians(values, settings, notes), more["root_pose"])
            names = self.inferred_names(motion, notes, [*self._ruled_out(arrays), *_by_axes(arrays, values)])
        more["units"] = units.joint_units(names, settings, notes)
        if rates := arrays.first(*_VELOCITIES):
            # A file whose positions include the root has the root's six velocities here too.
            joint_vel = arrays.series(rates, frames, None)
            joint_vel = joint_vel[:, 6:] if joint_vel.shape[1] == len(names) + 6 else joint_vel
            more["joint_vel"] = rescaled(joint_vel, self._stated_rate(arrays) or self.sidecar.fps, settings)
        more.setdefault("objects", object_paths(arrays, frames, settings, notes))
        return time, names, values

    def _free_joint(self, values: Array, notes: list[str]) -> Array:
        """Return poses (T, 7). MuJoCo stores the position first and Drake the quaternion, whose norm tells which."""
        first, last = (np.abs(np.linalg.norm(each, axis=1) - 1).max() for each in (values[:, :4], values[:, 3:]))
        if first < _UNIT_ERROR < last:
            notes += [_QUATERNION_FIRST] * (_QUATERNION_FIRST not in notes)
            values = np.roll(values, 3, axis=1)
        return units.poses(values[:, :3], values[:, 3:], "wxyz", self.settings, notes)

    def _stated_rate(self, arrays: Arrays) -> float | None:
        return arrays.number(arrays.first(*RATE_KEYS) or RATE_KEYS[0])

    def _time(self, arrays: Arrays, frames: int, notes: list[str]) -> Array:
        stated = self._stated_rate(arrays)
        if stated is None and "time" in arrays:
            return from_timestamps(self.source, arrays.series("time", frames), self.settings, notes)
        return np.arange(frames) / self.rate(stated, notes)

    def _base_link(
        self, arrays: Arrays, keys: tuple[str, str, str], frames: int, notes: list[str]
    ) -> tuple[Array, str | None, Array]:
        """Return the poses (T, 7) and name of the base, or else the first link, and all links' initial positions."""
        bodies = arrays.optional_names("body_names") or self.sidecar.body_names
        first = int(bodies[:1] == ("world",) and len(bodies) > 1)
        base = next((bodies.index(name) for name in _BASES if name in bodies), first)
        # One array at a time, as they hold every link and are by far the largest.
        every = arrays.numbers(keys[0], frames, len(bodies) or None, 3)
        start, position = every[0, first:].astype(np.float64), every[:, base].astype(np.float64)
        del every
        rotation = arrays.numbers(keys[1], frames, len(bodies) or None, 4)[:, base].astype(np.float64)
        pose = units.poses(position, rotation, keys[2], self.settings, notes)
        return pose, bodies[base] if bodies else None, units.metres(start, self.settings, notes)

    def _unplayed_bodies(
        self, arrays: Arrays, joint_pos: Array, objects: dict[str, Array], notes: list[str]
    ) -> dict[str, Array]:
        """Return the poses of the file's bodies that are neither links of the robot nor among the played `objects`."""
        keys = next((keys for keys in _LINKS if keys[0] in arrays and keys[1] in arrays), None)
        if not keys:
            return {}
        names = arrays.optional_names("body_names") or self.sidecar.body_names
        frames, joints = joint_pos.shape
        positions = units.metres(arrays.numbers(keys[0], frames, len(names) or None, 3), self.settings, [])
        if not names and positions.shape[1] <= joints + 1:  # The base and the joints' links account for them all.
            return {}
        others = bodies_beside_robot(names, positions, objects.values(), notes)
        if not others:
            return {}
        rotations = arrays.numbers(keys[1], frames, positions.shape[1], 4)
        order = self.settings.quat_order or keys[2]
        poses = {name: np.c_[positions[:, at], units.wxyz(rotations[:, at], order)] for name, at in others.items()}
        return {name: np.nan_to_num(each.astype(np.float64)) for name, each in poses.items()}

    def _ruled_out(self, arrays: Arrays) -> list[str]:
        """Return the layouts that the file's list of links rules out. GMR has many robots with 23 or 29 joints."""
        if not (links := set(arrays.optional_names("link_body_list"))):
            return []
        robot = next((robot for robot, own in _OWN_LINKS.items() if links >= own), None)
        if not robot:
            raise InputError(
                f"{self.source} names no joints, and its links are not those of a G1, T1 or H1. "
                "Save `joint_names` in it."
            )
        other = ("unitree-23", "unitree-23-isaac") if "waist_roll_link" in links else ("g1", "g1-isaac", "gmt")
        return [name for name, layout in LAYOUTS.items() if layout.robot != robot or name in other]


def _by_axes(arrays: Arrays, joint_pos: Array) -> list[str]:
    """Return the layouts that `pose_aa` rules out. ASAP and PBHC store the root's and each joint's rotation there."""
    if "pose_aa" not in arrays or (turns := arrays.load("pose_aa")).ndim != 3 or turns.dtype.kind != "f":
        return []
    return layouts_with_other_axes(joint_pos, turns[:, 1 : 1 + joint_pos.shape[1]])


def _order_of_links(joints: int, links: Array, pelvis: Array, notes: list[str]) -> tuple[str, ...]:
    """Infer a G1's joint names from the order of its links, in which BeyondMimic and mjlab differ."""
    local = rotate(conjugate(pelvis[3:]), links - pelvis[:3])
    hips = [np.linalg.norm(local - np.multiply(LEFT_HIP, (1, side, 1)), axis=1) for side in (1, -1)]
    apart = hips[1].argmin() - hips[0].argmin()
    if joints not in (23, 29) or apart < 1 or not all(distances.min() < 0.005 for distances in hips):
        return ()
    tool, ending = ("Isaac Lab", "-isaac") if apart == 1 else ("MuJoCo", "")
    notes.append(f"The file names no joints; its links show a G1 in {tool}'s order.")
    return LAYOUTS[("g1" if joints == 29 else "unitree-23") + ending].joints
