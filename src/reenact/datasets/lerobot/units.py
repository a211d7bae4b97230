"""The units of a LeRobot dataset's columns. They are decided only here, separately for each episode."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reenact.data import Array, ColumnUnit
from reenact.data.column_unit import DEGREES, RAD_PER_DEG
from reenact.datasets import aloha
from reenact.datasets.lerobot.motors import are_normalised, servo_units, with_like_steps
from reenact.datasets.lerobot.piper import normalised_piper_units
from reenact.datasets.lerobot.robot_types import is_own_follower, is_servo_arm, robot_of_type
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.roles import is_gripper
from reenact.datasets.units import joint_units
from reenact.errors import InputError
from reenact.settings import NO_EFFECT

NOT_DEGREES = (
    "Warning: these values have the steps of -100 to 100 over each motor's range, which is not degrees. "
    "Give each joint its `scale` in --columns."
)
_SAMPLED_EPISODES = 12
_PERCENT = ColumnUnit("opening", 0.01)
_OPENARM_GRIPPER = ColumnUnit("opening", -1 / 65)
"""An OpenArm's gripper motor is at 0° when closed, and at -65° when open."""
# The largest plausible joint angle of a YAM in radians, and the largest plausible opening on a scale of 0 to 1.
_MOST_YAM_RADIANS, _MOST_OPENING = 3.8, 1.5


class Units:
    def __init__(self, store: LeRobotStore) -> None:
        self._store, self._settings, self._type = store, store.settings, store.metadata.info.robot_type
        self._robot, self._samples = robot_of_type(self._type, ()), dict[tuple[str, int], list[Array]]()

    def sample(self, feature: str, width: int) -> list[Array]:
        """Return the finite rows of each of the first episodes that can be read."""
        if (feature, width) not in self._samples:
            rows = []
            for index in self._store.episodes:
                with contextlib.suppress(InputError):  # That episode is refused when it is played.
                    self._store.hold_rows_near(index, self._store.float_features)
                    rows.append(self._store.rows(index, [feature], [])[1][feature])
                if len(rows) == _SAMPLED_EPISODES:
                    break
            finite = (_finite(each) for each in rows if each.shape[1] == width)
            self._samples[feature, width] = [each for each in finite if len(each)]
        return self._samples[feature, width]

    def of(
        self, where: str, feature: str, values: Array, names: dict[int, str], notes: list[str]
    ) -> dict[str, ColumnUnit]:
        """Return the units by name for a feature's `values` (T, N). `names` holds its position columns by index."""
        places, named = list(names), list(names.values())
        own = _finite(values)[:, places]

        def others() -> list[Array]:
            return [each[:, places] for each in self.sample(feature, values.shape[1])]

        if not len(own):
            own = np.vstack([*others(), np.zeros((0, len(places)))])[:1]
        if len(own) and (units := self._by_steps(where, named, own, others, notes)):
            return units
        if self._settings.motor_calibration and not is_servo_arm(named):
            notes.append(f"--motor-calibration {NO_EFFECT}: these are not the motor values of an SO or Koch arm.")
        if is_own_follower(self._type, named) and not self._settings.angle_unit:
            return self._of_own_follower(named, own, notes)
        units = dict.fromkeys(named, ColumnUnit()) | joint_units(named, self._settings, notes)
        notes += [NOT_DEGREES] * (DEGREES in units.values() and len(own) > 0 and are_normalised(own))
        for place, name in enumerate(named):
            if is_gripper(name):
                seen = np.concatenate([own[:, place], *(each[:, place] for each in others())])
                units[name] = self._of_gripper(name, units[name], seen, notes)
        return units

    def _by_steps(
        self, where: str, names: list[str], own: Array, others: Callable[[], list[Array]], notes: list[str]
    ) -> dict[str, ColumnUnit] | None:
        if is_servo_arm(names):
            state = with_like_steps(own, others())
            return servo_units(where, names, state, self._settings, notes, is_koch=self._robot == "koch")
        if self._robot not in ("piper", "piper_single"):
            return None
        units = normalised_piper_units(names, np.vstack([own, *others()]), notes)
        if units := units or normalised_piper_units(names, own, notes):
            reason = "the steps between the values show their unit"
            notes += self._settings.no_effect_notes(reason, "angle_unit", "motor_calibration")
        return units

    def _of_own_follower(self, names: Sequence[str], own: Array, notes: list[str]) -> dict[str, ColumnUnit]:
        """LeRobot records an OpenArm in degrees. It records a YAM in degrees and percent, or in radians and 0 to 1."""
        most = np.where(list(map(is_gripper, names)), _MOST_OPENING, _MOST_YAM_RADIANS)
        if self._robot == "yam" and not (np.abs(own) > most).any():
            notes.append("Motor units: radians and openings from 0 to 1, as no value passes a YAM's range in those.")
            joint, gripper = ColumnUnit("rad"), ColumnUnit("opening")
        else:
            notes.append(f"Motor units: degrees, as LeRobot records a {self._type}.")
            joint, gripper = ColumnUnit("rad", RAD_PER_DEG), _PERCENT if self._robot == "yam" else _OPENARM_GRIPPER
        return {name: gripper if is_gripper(name) else joint for name in names}

    def _of_gripper(self, name: str, stated: ColumnUnit, seen: Array, notes: list[str]) -> ColumnUnit:
        """Return a gripper's unit. If the dataset does not settle it, keep the range for the retargeter."""
        least, most = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        if stated == DEGREES and self._robot == "openarmv1" and is_own_follower(self._type, [name]):
            return _OPENARM_GRIPPER
        if stated == DEGREES and least >= -1 and _MOST_OPENING < most <= 101:
            notes.append(f"{name} is taken as 0 to 100 over its travel (--columns to change).")
            return _PERCENT
        if self._robot == "aloha" and not aloha.could_be_widths(least, most):
            return ColumnUnit("opening")
        return replace(stated, extent=(least, most))


def _finite(rows: Array) -> Array:
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])
