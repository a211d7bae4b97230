"""The units of LeRobot's SO-100, SO-101 and Koch arms, which its metadata does not state.

The servos have 4096 ticks a turn, so the step between a state column's distinct values gives the unit away.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.datasets.lerobot.calibration import Calibration, read_calibrations, unsided
from reenact.errors import InputError
from reenact.settings import DatasetSettings

_TICK_DEG, _OLD_TICK_DEG = 360 / 4095, 360 / 4096
# Of the calibrations of several labs, for a joint that moves too little to show its own.
_USUAL_SPANS = {"shoulder_pan": 2650, "shoulder_lift": 2360, "elbow_flex": 2205, "wrist_flex": 2320, "wrist_roll": 4095}
# LeRobot's migration table: new degrees = sign × old degrees + offset.
_FROM_OLD = {"shoulder_lift": (-1, 90), "elbow_flex": (1, -90)}
_FEWEST_VALUES, _MOST_RADIANS = 6, 3.5


@dataclass(frozen=True)
class MotorUnits:
    scale: Array
    offset: Array
    """(N,) scale × value + offset is in radians about the middle of the travel, or is a gripper's opening."""
    notes: list[str]


def motor_name(column: str) -> str:
    return column.removeprefix("main_").removeprefix("arm_").removesuffix(".pos")


def infer_units(where: str, names: Sequence[str], state: Array, settings: DatasetSettings) -> MotorUnits | None:
    """From the state (T, N) of many episodes. None if it is in radians already."""
    motors = [motor_name(name) for name in names]
    columns = {motor: column[np.isfinite(column)] for motor, column in zip(motors, state.T, strict=True)}
    joints = [motor for motor in motors if "gripper" not in motor]
    largest = max(np.abs(columns[joint]).max(initial=0) for joint in joints)
    steps = {joint: step for joint in joints if (step := step_of(columns[joint]))}
    notes, has_old_names = list[str](), names[0].startswith("main_")
    calibration = read_calibrations(settings.motor_calibration, motors, notes)
    if not (kind := _convention(steps, largest, has_old_names)):
        kind = _convention_by_flags(where, largest, bool(calibration), settings, has_old_names)
    elif settings.angle_unit and (settings.angle_unit, kind) not in (("deg", "degrees"), ("deg", "old degrees")):
        notes.append(f"--angle-unit {settings.angle_unit} is not used: the steps between the values contradict it.")
    if calibration and kind in ("degrees", "old degrees", "radians"):
        notes.append(f"--motor-calibration is not needed for values in {kind}.")
    if kind == "radians":
        return None
    degrees = _DEGREES[kind](where, joints, steps, calibration, notes)
    rules = {joint: np.radians(rule) for joint, rule in degrees.items()}
    for gripper in set(motors) - set(joints):
        own = calibration[gripper] if kind == "ticks" else Calibration(0, 100)
        rules[gripper] = np.array([1, -own.range_min]) / own.span
    scale, offset = np.array([rules[motor] for motor in motors]).T
    return MotorUnits(scale, offset, [*notes, "The gripper is a share of its travel."])


def are_normalised(values: Array) -> bool:
    """Whether columns (T, N) of any name have the steps of -100 to 100 over a servo's range."""
    return _shown_convention(values) == "normalised"


def has_servo_steps(values: Array) -> bool:
    """Whether columns (T, N) of any name have the steps of one of the conventions."""
    return _shown_convention(values) is not None


def _shown_convention(values: Array) -> str | None:
    steps = {str(place): step for place, column in enumerate(values.T) if (step := step_of(column))}
    return _convention(steps, np.abs(values).max(), has_old_names=False) if len(steps) > 2 else None


def step_of(values: Array) -> float | None:
    """The spacing of the lattice on which the values lie; None if they lie on none, or are too few to tell."""
    gaps = np.diff(np.unique(values))
    if len(gaps := gaps[gaps > 1e-3]) < _FEWEST_VALUES - 1:
        return None
    near = gaps[gaps < 20 * gaps.min()]
    ticks = np.rint(near / gaps.min())
    step = near.sum() / ticks.sum()
    is_lattice = np.abs(gaps / step - np.rint(gaps / step)).max() < 0.05
    return float(gaps.sum() / np.rint(gaps / step).sum()) if is_lattice and (ticks == 1).sum() > 1 else None


def _convention(steps: Mapping[str, float], largest: float, has_old_names: bool) -> str | None:
    """A span of 2275 ticks has the step of degrees, so most joints must agree."""
    for kind, tick in (("degrees", _TICK_DEG), ("old degrees", _OLD_TICK_DEG), ("ticks", 1.0)):
        if 2 * sum(abs(step / tick - 1) < 1e-4 for step in steps.values()) > len(steps):
            return kind if kind != "ticks" or largest > 360 else None
    spans = [200 / step for step in steps.values()]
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


type _Rules = dict[str, tuple[float, float]]
"""By joint, the scale and offset that give degrees."""
type _Calibrations = Mapping[str, Calibration]


def _degrees(where: str, joints: list[str], steps: object, calibration: object, notes: list[str]) -> _Rules:
    notes.append("Motor units: degrees about the middle of each range.")
    return dict.fromkeys(joints, (1, 0))


def _old_degrees(where: str, joints: list[str], steps: object, calibration: object, notes: list[str]) -> _Rules:
    notes.append("Motor units: LeRobot's old degrees, converted by its migration table.")
    return {joint: _FROM_OLD.get(unsided(joint), (1, 0)) for joint in joints}


def _ticks(where: str, joints: list[str], steps: object, calibration: _Calibrations, notes: list[str]) -> _Rules:
    if not calibration:
        raise InputError(
            f"{where}: the arm's values are raw motor ticks. Pass the follower's calibration as --motor-calibration; "
            "LeRobot keeps it under ~/.cache/huggingface/lerobot/calibration/robots."
        )
    notes.append("Motor units: raw ticks, about the middle of each calibrated range.")
    middles = {joint: (calibration[joint].range_min + calibration[joint].range_max) / 2 for joint in joints}
    return {joint: (_TICK_DEG, -middle * _TICK_DEG) for joint, middle in middles.items()}


def _normalised(
    where: str, joints: list[str], steps: Mapping[str, float], calibration: _Calibrations, notes: list[str]
) -> _Rules:
    shown = {joint: round(200 / step) for joint, step in steps.items()}
    stated = {joint: calibration[joint].span for joint in joints if calibration}
    spans = {joint: shown.get(joint) or stated.get(joint) or _USUAL_SPANS[unsided(joint)] for joint in joints}
    notes.append(f"Motor units: -100 to 100 over ranges of {', '.join(map(str, spans.values()))} ticks.")
    if wrong := [joint for joint in stated if abs(stated[joint] - spans[joint]) > 1]:
        notes.append(f"Warning: the calibration is another arm's. The data's own ranges are used: {', '.join(wrong)}.")
    if guessed := [joint for joint in joints if joint not in shown and joint not in stated]:
        notes.append(f"These move too little to show their range, so the usual one is taken: {', '.join(guessed)}.")
    return {joint: (span / 200 * _TICK_DEG, 0) for joint, span in spans.items()}


_DEGREES = {"degrees": _degrees, "old degrees": _old_degrees, "ticks": _ticks, "normalised": _normalised}
