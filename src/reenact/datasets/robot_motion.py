"""What the readers of robot motions share: finding the rate and the joints' names that a file leaves out."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from reenact.data import Array, Episode
from reenact.datasets.dataset import MotionFile
from reenact.datasets.layouts import Motion, infer_layout, named_layout
from reenact.datasets.sidecar import Sidecar, read_sidecar
from reenact.datasets.timing import frame_rate
from reenact.errors import InputError
from reenact.robots.layouts import HUMANOIDS, LAYOUTS, robot_with_joints


class RobotMotionFile(MotionFile):
    _first: Episode | None = None
    """Episode 0, cached by `robot` until the next `read`."""

    @cached_property
    def sidecar(self) -> Sidecar:
        return read_sidecar(self.path)

    def robot(self) -> str | None:
        with contextlib.suppress(InputError):  # The episode is refused when it is played.
            self._first = self.read(0)
            return self._first.origin.robot
        return None

    def read(self, index: int) -> Episode:
        first, self._first = self._first, None
        return first if first and index == 0 else self._read(index)

    def _read(self, index: int) -> Episode:
        raise NotImplementedError

    def rate(self, stated: float | None, notes: list[str], usual: float | None = None) -> float:
        if stated is None and (stated := self.sidecar.fps) is not None and not self.settings.source_fps:
            notes.append(f"Read at {stated:g} frames a second, as {self.sidecar.name} says (--source-fps to change).")
        return frame_rate(self.source, stated, self.settings, notes, usual)

    def given_names(self, stated: tuple[str, ...], count: int, notes: list[str]) -> tuple[str, ...]:
        """Return the joint names from the file, --joint-layout or the sidecar file; empty if none of them has any."""
        layout = self.settings.joint_layout
        if stated:
            notes += self.settings.no_effect_notes("the file names its joints", "joint_layout")
            return stated
        if layout:
            return LAYOUTS[named_layout(self.source, layout, count, notes)].joints
        if names := self.sidecar.joint_names:
            if len(names) != count:
                raise InputError(
                    f"{self.source} has {count} joints, but {self.sidecar.name} beside it names {len(names)}. "
                    "Correct that file, or pass --joint-layout."
                )
            notes.append(f"The joints' names are from {self.sidecar.name}.")
        return names

    def inferred_names(self, motion: Motion, notes: list[str], ruled_out: Sequence[str] = ()) -> tuple[str, ...]:
        if self.path.with_name("deploy.yaml").is_file():  # Unitree's training code has no robot like GMT's.
            ruled_out = (*ruled_out, "gmt")
        return LAYOUTS[infer_layout(self.source, motion, notes, ruled_out)].joints

    def episode(
        self, time: Array, names: Sequence[str], joint_pos: Array, notes: Iterable[str], **more: Any
    ) -> Episode:
        more["inputs"] = more.get("inputs", {}) | (self.sidecar.inputs if "sidecar" in vars(self) else {})
        episode = super().episode(time, names, joint_pos, notes, **more)
        own = [robot for robot, joints in HUMANOIDS.items() if robot != "g1" and names and set(names) <= set(joints)]
        robot = own[0] if own and episode.root_pose is not None else robot_with_joints(names)
        return replace(episode, origin=replace(episode.origin, robot=robot))
