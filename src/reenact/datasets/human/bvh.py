"""BVH files.

The libraries for it either refuse position channels below the root, which many exporters write, or build an object for
every joint in every frame. NumPy parses the numbers here.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TextIO

import numpy as np

from reenact.data import Array, Episode, Skeleton
from reenact.datasets.dataset import MotionFile
from reenact.datasets.human.bones import END_SITE
from reenact.datasets.human.rig import Rig
from reenact.datasets.human.skeleton import take_of_rig
from reenact.datasets.limits import MAX_FRAMES, check_size
from reenact.datasets.timing import frame_rate
from reenact.errors import InputError
from reenact.geometry.rotations import about_axis, multiply

MAX_BONES = 1_000
_MOST_LINES, _LONGEST_LINE = 20 * MAX_BONES, 1 << 16
_SAMPLED_FRAMES = 50
_HEADER = re.compile(r"(.*)\bMOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s*Time\s*:\s*(\S+)\s*", re.DOTALL | re.IGNORECASE)
_TOKEN = re.compile(r"\b(?:ROOT|JOINT)[ \t]+([^{\n]*)|[{}]|[^\s{}]+", re.IGNORECASE)


@dataclass
class _Bone:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[tuple[int, int, bool]] = field(default_factory=list)
    """The column, the axis, and whether it is a rotation."""


class Bvh(MotionFile):
    def read(self, index: int) -> Episode:
        notes: list[str] = []
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            bones, frames, step = self._header(file)
            rate = 1 / step if step else 0.0
            # 0.033333 is a thirtieth of a second, and so is 0.0333.
            rate = round(rate) if 0 < rate < 1e6 and abs(rate - round(rate)) < 0.005 * rate else rate
            fps = frame_rate(self.source, rate, self.settings, notes)
            values = self._values(file, frames, sum(len(bone.channels) for bone in bones), fps, notes)
        rig = _rig(_without_world_positions(bones, values, notes), values)
        skeleton = _without_calibration(take_of_rig(self.source, rig, fps, "y", self.settings, notes).skeleton, notes)
        time = np.arange(len(skeleton.rotations["pelvis"])) / fps
        return self.episode(time, (), np.empty((len(time), 0)), notes, skeleton=skeleton)

    def _header(self, file: TextIO) -> tuple[list[_Bone], int, float]:
        lines = []
        for line in islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _MOST_LINES):
            lines.append(line)
            if re.match(r"\s*Frame\s*Time", line, re.IGNORECASE):
                break
        try:
            if not (parts := _HEADER.fullmatch(" ".join(lines))):
                raise ValueError("it has no HIERARCHY followed by MOTION, Frames and Frame Time")
            return _hierarchy(_TOKEN.finditer(parts[1])), int(parts[2]), float(parts[3])
        except (ValueError, IndexError, StopIteration) as error:
            cause = str(error) if isinstance(error, ValueError) else "its braces or values do not add up"
            raise InputError(f"{self.source} is not a whole BVH file in UTF-8: {cause}. Export it again.") from error

    def _values(self, file: TextIO, stated: int, channels: int, fps: float, notes: list[str]) -> Array:
        # One frame more than is played, as the first may be dropped.
        wanted = min((self.settings.duration or np.inf) * fps + 3, MAX_FRAMES + 1)
        check_size(self.source, int(min(stated, wanted)), channels, 6 * MAX_BONES)
        try:
            with warnings.catch_warnings(action="ignore"):  # NumPy warns of blank lines.
                values = np.loadtxt(file, ndmin=2, max_rows=int(wanted), comments=None)
        except ValueError as error:
            cause = str(error).partition(";")[0].rstrip(".")
            raise InputError(
                f"{self.source}, in its frames: {cause}. It is damaged or cut off; copy it again, or stop earlier "
                "with --duration."
            ) from error
        if len(values) < 2:
            raise InputError(f"{self.source} has {'one frame' if len(values) else 'no frames'}. A motion needs two.")
        if values.shape[1] != channels:
            raise InputError(
                f"{self.source}: {values.shape[1]} values a frame, but {channels} channels. Export it again."
            )
        if len(values) < min(stated - 1, int(wanted)):
            whole = np.floor((len(values) - 3) / fps * 100) / 100
            raise InputError(
                f"{self.source} states {stated} frames and has {len(values)}, so it looks cut off. "
                + (f"Pass --duration {whole:g} to replay the whole part." if whole > 0 else "Copy it again.")
            )
        if len(values) not in (stated, int(wanted)):
            notes.append(f"The file states {stated} frames and has {len(values)}, which are all read.")
        if not (good := (np.abs(values) < 1e9).all(axis=1)).all():
            raise InputError(f"{self.source}, frame {good.argmin()}: a value is NaN or too large. Repair that frame.")
        return values


def _hierarchy(tokens: Iterator[re.Match[str]]) -> list[_Bone]:
    bones: list[_Bone] = []
    stack, columns = [-1], 0
    for token in tokens:
        word = token[0].upper()
        if token[1] is not None or word == "END":
            if bones and stack[-1] < 0:
                raise ValueError("it has more than one ROOT; keep one person in a file")
            if len(bones) == MAX_BONES:
                raise ValueError(f"it has more than {MAX_BONES:,} bones, the limit")
            bones.append(_Bone(bones[stack[-1]].name + END_SITE if word == "END" else token[1].strip(), stack[-1]))
        elif word == "{":
            stack.append(len(bones) - 1)
        elif word == "}":
            stack.pop()
        elif word == "OFFSET":
            bones[-1].offset = [float(next(tokens)[0]) for _ in range(3)]
            if not all(abs(value) < 1e9 for value in bones[-1].offset):
                raise ValueError(f"the OFFSET of {bones[-1].name} is not finite")
        elif word == "CHANNELS":
            for column in range(columns, columns := columns + int(next(tokens)[0])):
                name = next(tokens)[0]
                if not (channel := re.fullmatch(r"([xyz])(position|rotation|scale)", name.lower())):
                    raise ValueError(f"{name!r} is not a channel")
                if channel[2] == "scale":
                    raise ValueError("scale channels are not supported")
                bones[-1].channels.append((column, "xyz".index(channel[1]), channel[2] == "rotation"))
    if stack != [-1] or not bones:
        raise IndexError
    return bones


def _rig(bones: list[_Bone], values: Array) -> Rig:
    names, parents, offsets = zip(*((bone.name, bone.parent, bone.offset) for bone in bones), strict=True)
    return Rig(names, parents, np.array(offsets), lambda bone: _local(bones[bone], values))


def _without_world_positions(bones: list[_Bone], values: Array, notes: list[str]) -> list[_Bone]:
    """Drop the position channels in which some exporters repeat a bone's world position."""
    sample = values[:: 1 + len(values) // _SAMPLED_FRAMES]
    turning = [replace(bone, channels=[each for each in bone.channels if each[2] or bone.parent < 0]) for bone in bones]
    rigid, repeating = _rig(turning, sample), []
    for index, bone in enumerate(bones):
        if len(turning[index].channels) == len(bone.channels):
            continue
        stated = _local(bone, sample)[:, :3]
        from_offset = np.linalg.norm(stated - bone.offset, axis=1).mean()
        is_far = from_offset > np.linalg.norm(bone.offset) / 2
        if is_far and np.linalg.norm(stated - rigid.poses(index)[:, :3], axis=1).mean() < from_offset / 5:
            repeating.append(index)
    if repeating:
        names = ", ".join(bones[index].name for index in repeating)
        notes.append(f"The position channels of {names} hold world positions, so their OFFSETs are used instead.")
    return [turning[index] if index in repeating else bone for index, bone in enumerate(bones)]


def _local(bone: _Bone, values: Array) -> Array:
    """Return a bone's poses (T, 7) in its parent's frame. Position channels replace the offset unless all are zero."""
    poses = np.tile([*bone.offset, 1.0, 0.0, 0.0, 0.0], (len(values), 1))
    moves = any(values[:, column].any() for column, _, turns in bone.channels if not turns)
    for column, axis, turns in bone.channels:
        if turns:
            poses[:, 3:] = multiply(poses[:, 3:], about_axis(axis, np.radians(values[:, column])))
        elif moves:
            poses[:, axis] = values[:, column]
    return poses


def _without_calibration(skeleton: Skeleton, notes: list[str]) -> Skeleton:
    """Drop a first frame that is a calibration T-pose, as in CMU's files."""
    start = np.stack([path[:6] for path in skeleton.points.values()])
    steps = np.linalg.norm(np.diff(start, axis=1), axis=2).T
    if len(steps) < 3 or (steps[0] < 0.1 + 3 * steps[1:].max(axis=0)).all():
        return skeleton
    notes.append(f"The first frame is left out: it is a calibration pose, {steps[0].max():.2f} m from the next.")
    return Skeleton(*({name: series[1:] for name, series in part.items()} for part in vars(skeleton).values()))
