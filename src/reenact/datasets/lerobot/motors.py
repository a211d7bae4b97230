"""The units of LeRobot's SO-100, SO-101 and Koch arms, which its metadata does not state.

The servos have 4096 ticks a turn, so the step between a state column's distinct values gives the unit away.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reenact.data import Array, ColumnUnit
from reenact.data.column_unit import RAD_PER_DEG
from reenact.datasets.lerobot.calibration import Calibration, read_calibrations, unsided
from reenact.errors import InputError
from reenact.settings import DatasetSettings

TICK_DEG, _OLD_TICK_DEG = 360 / 4095, 360 / 4096
# Ranges in ticks from several labs' calibrations, for a joint that moves too little to show its own.
_USUAL_SPANS = {"shoulder_pan": 2650, "shoulder_lift": 2360, "elbow_flex": 2205, "wrist_flex": 2320, "wrist_roll": 4095}
# LeRobot calibrates these two of a Koch as whole turns.
_KOCH_SPANS = {"shoulder_pan": 4095, "wrist_roll": 4095}
_NEAR_MIDDLE = 2.0
"""Within this distance of 0, on the scale of ±100, the width of a range changes an angle by at most about 1°."""
_PASS_CALIBRATION = (
    "Pass the follower's calibration as --motor-calibration; "
    "LeRobot keeps it under ~/.cache/huggingface/lerobot/calibration/robots."
)
# LeRobot's migration table: new degrees = sign × old degrees + offset.
_FROM_OLD = {"shoulder_lift": (-1, 90), "elbow_flex": (1, -90)}
_FEWEST_VALUES, _MOST_RADIANS = 6, 3.5


def motor_name(column: str) -> str:
    return column.removeprefix("main_").removeprefix("arm_").removesuffix(".pos")


def servo_units(
    where: str,
    names: Sequence[str],
    state: Array,
    settings: DatasetSettings,
    notes: list[str],
    *,
    is_koch: bool = False,
) -> dict[str, ColumnUnit] | None:
    """Return each column's unit, from the state (T, N) of episodes with one calibration; None if it is in radians.

    Angles are measured from the middle of each joint's travel.
    """
    motors = [motor_name(name) for name in names]
    columns = {motor: column[np.isfinite(column)] for motor, column in zip(motors, state.T, strict=True)}
    joints = {motor: column for motor, column in columns.items() if "gripper" not in motor}
    largest = max(np.abs(column).max(initial=0) for column in joints.values())
    steps = {joint: step for joint, column in joints.items() if (step := step_of(column))}
    has_old_names = names[0].startswith("main_")
    calibration = read_calibrations(settings.motor_calibration, motors, notes)
    if not (kind := _convention(steps, largest, has_old_names)):
        kind = _convention_by_flags(where, largest, bool(calibration), settings, has_old_names)
    elif settings.angle_unit and (settings.angle_unit, kind) not in (("deg", "degrees"), ("deg", "old degrees")):
        notes.append(f"--angle-unit {settings.angle_unit} is not used: the steps between the values contradict it.")
    # A Koch's Dynamixel servos reverse themselves. LeRobot reverses the others when it normalises them, and only then.
    backwards = [motor for motor, own in calibration.items() if own.drive_mode and not is_koch]
    backwards = [motor for motor in backwards if kind == "ticks" or (kind == "degrees" and motor in joints)]
    if calibration and kind in ("degrees", "old degrees", "radians") and not backwards:
        notes.append(f"--motor-calibration is not needed for values in {kind}.")
    if kind == "radians":
        return None
    arm = _Arm(where, joints, steps, calibration, _KOCH_SPANS if is_koch else _USUAL_SPANS)
    rules, bounds = _DEGREES[kind](arm, notes), (-100.0, 100.0) if kind == "normalised" else ()
    units = {joint: ColumnUnit("rad", RAD_PER_DEG * a, RAD_PER_DEG * b, (), bounds) for joint, (a, b) in rules.items()}
    for gripper in columns.keys() - joints.keys():
        own = calibration[gripper] if kind == "ticks" else Calibration(0, 100)
        units[gripper] = ColumnUnit("opening", 1 / own.span, -own.range_min / own.span)
    for motor in backwards:
        unit = units[motor]
        units[motor] = ColumnUnit(unit.kind, -unit.scale, (unit.kind == "opening") - unit.offset)
    notes += [f"These are reversed, as their `drive_mode` is 1: {', '.join(backwards)}."] * bool(backwards)
    notes.append("Gripper values are read as a fraction of the full opening.")
    return {name: units[motor] for name, motor in zip(names, motors, strict=True)}


def with_like_steps(own: Array, others: Sequence[Array]) -> Array:
    """Return an episode's state (T, N), stacked with those of the `others` that have the same unit and calibration.

    A dataset that was merged from several may have more than one.
    """
    pooled, steps = np.vstack([own, *others]), _steps(own)
    if all(of_all := _steps(pooled)) and _keep(steps, of_all):
        return pooled
    pooled, is_small = own, np.abs(own).max() < _MOST_RADIANS
    for other in others:
        of_both = _steps(joined := np.vstack([pooled, other]))
        is_alike = _keep([a or b for a, b in zip(steps, _steps(other), strict=True)], of_both)
        if is_alike and (any(of_both) or is_small == (np.abs(other).max() < _MOST_RADIANS)):
            pooled, steps = joined, of_both
    return pooled


def _steps(state: Array) -> list[float | None]:
    return [step_of(column) for column in state.T]


def _keep(before: Sequence[float | None], after: Sequence[float | None]) -> bool:
    """Return whether every column that had a step before has the same step after."""
    return all(not old or (new and abs(new / old - 1) < 1e-4) for old, new in zip(before, after, strict=True))


def are_normalised(values: Array) -> bool:
    """Return whether columns (T, N) of any name have the steps of -100 to 100 over a servo's range."""
    return _shown_convention(values) == "normalised"


def has_servo_steps(values: Array) -> bool:
    """Return whether columns (T, N) of any name have the steps of one of the conventions."""
    return _shown_convention(values) is not None


def _shown_convention(values: Array) -> str | None:
    steps = {str(place): step for place, column in enumerate(values.T) if (step := step_of(column))}
    return _convention(steps, np.abs(values).max(), has_old_names=False) if len(steps) > 2 else None


def step_of(values: Array) -> float | None:
    """Return the quantisation step of the values; None if they have none, or are too few to tell."""
    gaps = np.diff(np.unique(values))
    if len(gaps := gaps[gaps > 1e-3]) < _FEWEST_VALUES - 1:
        return None
    near = gaps[gaps < 20 * gaps.min()]
    ticks = np.rint(near / gaps.min())
    step = near.sum() / ticks.sum()
    is_lattice = np.abs(gaps / step - np.rint(gaps / step)).max() < 0.05
    return float(gaps.sum() / np.rint(gaps / step).sum()) if is_lattice and (ticks == 1).sum() > 1 else None


def _convention(steps: Mapping[str, float], largest: float, has_old_names: bool) -> str | None:
    """Infer the unit from the steps. A span of 2275 ticks has the step of degrees, so most joints must agree."""
    for kind, tick in (("degrees", TICK_DEG), ("old degrees", _OLD_TICK_DEG), ("ticks", 1.0)):
        if 2 * sum(abs(step / tick - 1) < 1e-4 for step in steps.values()) > len(steps):
            return kind if kind != "ticks" or largest > 360 else None
    # Values that were rounded to 0.1, or to a multiple of 0.05, would pass for a span such as 2000 ticks.
    spans = [200 / step for step in steps.values() if abs(20 * step - round(20 * step)) > 1e-4]
    whole = [span for span in spans if 400 < span < 4097 and abs(span - round(span)) < 0.15]
    return "normalised" if 2 * len(whole) > len(steps) and largest <= 100.001 and not has_old_names else None


def _convention_by_flags(where: str, largest: float, calibrated: bool, settings: DatasetSettings, is_old: bool) -> str:
    if settings.angle_unit == "rad" or (not settings.angle_unit and not calibrated and largest < _MOST_RADIANS):
        return "radians"
    if largest > 400:
        return "ticks"
    if settings.angle_unit == "deg" or is_old or largest > 100.001:
        return "old degrees" if is_old else "degrees"
    if calibrated:
        return "normalised"
    raise InputError(
        f"{where}: the arm's values may be degrees, or -100 to 100 over each motor's range, and they show no steps "
        "that would tell. Pass --angle-unit deg, or the follower's calibration as --motor-calibration FILE."
    )


class _Arm(NamedTuple):
    where: str
    joints: Mapping[str, Array]
    """The values of each motor except the grippers."""
    steps: Mapping[str, float]
    calibration: Mapping[str, Calibration]
    usual_spans: Mapping[str, int]


type _Rules = dict[str, tuple[float, float]]
"""By joint, the scale and offset that give degrees."""


def _degrees(arm: _Arm, notes: list[str]) -> _Rules:
    notes.append("Motor units: degrees about the middle of each range.")
    return dict.fromkeys(arm.joints, (1, 0))


def _old_degrees(arm: _Arm, notes: list[str]) -> _Rules:
    notes.append("Motor units: LeRobot's old degrees, converted by its migration table.")
    return {joint: _FROM_OLD.get(unsided(joint), (1, 0)) for joint in arm.joints}


def _ticks(arm: _Arm, notes: list[str]) -> _Rules:
    if not (calibration := arm.calibration):
        raise InputError(f"{arm.where}: the arm's values are raw motor ticks. {_PASS_CALIBRATION}")
    notes.append("Motor units: raw ticks, about the middle of each calibrated range.")
    middles = {joint: (calibration[joint].range_min + calibration[joint].range_max) / 2 for joint in arm.joints}
    return {joint: (TICK_DEG, -middle * TICK_DEG) for joint, middle in middles.items()}


def _normalised(arm: _Arm, notes: list[str]) -> _Rules:
    shown = {joint: round(200 / step) for joint, step in arm.steps.items()}
    stated = {joint: arm.calibration[joint].span for joint in arm.joints if arm.calibration}
    unknown = [joint for joint in arm.joints if joint not in shown and joint not in stated]
    for joint in unknown:
        if unsided(joint) not in arm.usual_spans and np.abs(arm.joints[joint]).max(initial=0) > _NEAR_MIDDLE:
            raise InputError(f"{arm.where}: {joint} moves too little to show its motor's range. {_PASS_CALIBRATION}")
    usual = _USUAL_SPANS | dict(arm.usual_spans)
    spans = {joint: shown.get(joint) or stated.get(joint) or usual[unsided(joint)] for joint in arm.joints}
    notes.append(f"Motor units: -100 to 100 over ranges of {', '.join(map(str, spans.values()))} ticks.")
    if wrong := [joint for joint in stated if abs(stated[joint] - spans[joint]) > 1]:
        notes.append(f"Warning: the calibration is another arm's. The data's own ranges are used: {', '.join(wrong)}.")
    if unknown:
        notes.append(f"These move too little to show their range, so the usual one is taken: {', '.join(unknown)}.")
    return {joint: (span / 200 * TICK_DEG, 0) for joint, span in spans.items()}


_DEGREES = {"degrees": _degrees, "old degrees": _old_degrees, "ticks": _ticks, "normalised": _normalised}
