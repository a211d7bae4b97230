"""Motions as tables: Kimodo's and LAFAN1's qpos, BONES-SEED, and named columns."""

import math

import numpy as np

from reenact.data import Array, Episode
from reenact.datasets import units
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.columns import Columns, clock_columns, find_columns
from reenact.datasets.layouts import Motion
from reenact.datasets.quat_order import infer_quat_order
from reenact.datasets.robot_motion import RobotMotionFile
from reenact.datasets.table import read_table
from reenact.datasets.timing import from_timestamps
from reenact.errors import InputError

QPOS_FPS = 30
BONES_SEED_FPS = 120


class MotionCsv(RobotMotionFile):
    def _read(self, index: int) -> Episode:
        table = read_table(self.path, self.source)
        values, notes = table.values, list(table.notes)
        if len(values) < 2:
            raise InputError(f"{table.cut or self.source + ':'} A motion needs at least two whole frames.")
        if self.settings.columns:
            return self._mapped(table.header or (), values, table.cut, notes)
        beside = 0 if self.settings.joint_layout else len(self.sidecar.joint_names)
        columns = find_columns(self.source, table.header, values, beside, notes)
        time = self._time(values, columns, notes)
        if table.cut:
            self._allow_cut(table.cut, float(time[-1]), notes)
        stored, usual = values[:, columns.joints], "deg" if columns.euler else "rad"
        joint_pos = units.radians(stored, self.settings, notes, usual)  # To tell the layout and the quaternion order.
        if not (names := self.given_names(columns.joint_names, len(columns.joints), notes)) and columns.joints:
            position = units.metres(values[:, columns.position], self.settings, [])
            turn = values[:, columns.quaternion] if columns.quaternion else np.tile((1.0, 0, 0, 0), (len(time), 1))
            names = self.inferred_names(Motion(time, joint_pos, np.hstack([position, turn])), notes)
        joints = dict(zip(names, joint_pos.T, strict=True))
        root_pose = self._root_pose(values, columns, time, joints, notes) if columns.position else None
        of_joints = units.joint_units(names, self.settings, notes, usual)
        return self.episode(time, names, stored, notes, root_pose=root_pose, units=of_joints)

    def _mapped(self, header: tuple[str, ...], values: Array, cut: str | None, notes: list[str]) -> Episode:
        """Read the table through a column map, which names a column by its header or as `row[3]`."""
        table = {"row": values} | {name: values[:, [place]] for place, name in enumerate(header)}
        mapped = MappedColumns(self.settings, dict.fromkeys(table, ()) | {"row": header})
        if twice := [name for name in mapped.features if header.count(name) > 1]:
            raise InputError(f"{self.source} has several columns named {twice[0]!r}. Map one by its number: row[N].")
        reason = "the column map says what each column is"
        notes += self.settings.no_effect_notes(reason, "quat_order", "length_unit", "joint_layout")
        time = self._time(values, clock_columns(header), notes)
        if cut:
            self._allow_cut(cut, float(time[-1]), notes)
        return mapped.fill(self.episode(time, (), np.empty((len(time), 0)), notes), table)

    def _time(self, values: Array, columns: Columns, notes: list[str]) -> Array:
        if columns.time is not None:
            return from_timestamps(
                self.source, values[:, columns.time] / columns.ticks_per_second, self.settings, notes
            )
        fps = self.rate(None, notes, BONES_SEED_FPS if columns.euler else QPOS_FPS)
        if columns.frame is None:
            return np.arange(len(values)) / fps
        numbers = values[:, columns.frame]
        steps = np.diff(numbers)
        if not (steps > 0).all():
            row = int((steps > 0).argmin())
            raise InputError(
                f"{self.source}: frame number {numbers[row + 1]:g} follows {numbers[row]:g}. "
                "Sort the lines by it, and keep one motion in a file."
            )
        if missing := steps.sum() - len(steps):
            notes.append(f"The frame numbers skip {missing:g} frames, which are interpolated.")
        return (numbers - numbers[0]) / fps

    def _allow_cut(self, problem: str, whole: float, notes: list[str]) -> None:
        if self.settings.duration is None or self.settings.duration > whole:
            seconds = math.floor(whole * 1000) / 1000
            raise InputError(f"{problem} The file looks cut off; pass --duration {seconds} to replay the whole part.")
        notes.append(f"The file is cut off after {whole:.2f} s, beyond the part that is played.")

    def _root_pose(
        self, values: Array, columns: Columns, time: Array, joints: dict[str, Array], notes: list[str]
    ) -> Array:
        settings = self.settings
        position = units.metres(values[:, columns.position], settings, notes, "cm" if columns.euler else "m")
        if columns.euler:
            from scipy.spatial.transform import Rotation

            angles = units.radians(values[:, columns.euler], settings, notes, "deg")
            quaternion = Rotation.from_euler("xyz", np.nan_to_num(angles)).as_quat(scalar_first=True)
            quaternion[~np.isfinite(angles).all(axis=1)] = np.nan
            return np.hstack([position, quaternion])
        quaternion = values[:, columns.quaternion]
        if settings.quat_order and columns.quat_order:
            notes.append("--quat-order is not used: the header names the quaternion's columns.")
        elif settings.quat_order:
            notes.append(f"Quaternions read as {settings.quat_order}, as --quat-order says.")
        order = columns.quat_order or settings.quat_order
        if order is None and (order := self.sidecar.quat_order):
            notes.append(f"Quaternions read as {order}, as {self.sidecar.name} says.")
        if order is None:
            units.check_root_height(self.source, position, settings)
            order = infer_quat_order(self.source, time, position, quaternion, joints, notes)
        return np.hstack([position, units.wxyz(quaternion, order)])
