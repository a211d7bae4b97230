"""The files of --motor-calibration, as lerobot-calibrate writes them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from reenact.config import convert_config
from reenact.datasets.json_files import read_json
from reenact.errors import InputError

_MOST_BYTES = 1 << 20


class Calibration(msgspec.Struct, frozen=True):
    range_min: int
    range_max: int
    drive_mode: int = 0
    """1 if the motor turns against its joint."""

    def __post_init__(self) -> None:
        if not 0 < self.range_max - self.range_min <= 8192:
            raise ValueError("range_max must be above range_min, by at most two turns")

    @property
    def span(self) -> int:
        return self.range_max - self.range_min


def unsided(motor: str) -> str:
    return motor.removeprefix("left_").removeprefix("right_")


def read_calibrations(given: str | None, motors: Sequence[str], notes: list[str]) -> dict[str, Calibration]:
    """Return each motor's calibration. `given` is one file for all motors, or `LEFT,RIGHT` for two arms."""
    if not given:
        return {}
    paths = [Path(name.strip()).expanduser() for name in given.split(",")]
    is_pair = len(set(map(unsided, motors))) < len(motors)
    if len(paths) > 1 + is_pair:
        raise InputError(f"--motor-calibration names {len(paths)} files. Give one for each arm of the dataset.")
    files, found = [_read(path) for path in paths], {}
    for motor in motors:
        place = -1 if motor.startswith("right_") else 0
        if not (own := files[place].get(motor) or files[place].get(unsided(motor))):
            raise InputError(f"{paths[place]} has no motor {motor!r}. Give the calibration of this arm.")
        found[motor] = own
    if is_pair and len(files) == 1 and motors[0] not in files[0]:
        notes.append(f"Warning: {paths[0].name} is taken for both arms. Give each its own, as LEFT.json,RIGHT.json.")
    return found


def _read(path: Path) -> dict[str, Calibration]:
    content = read_json(path, _MOST_BYTES, "Give --motor-calibration the file that lerobot-calibrate wrote.")
    if isinstance(content, dict) and "motor_names" in content:
        raise InputError(f"{path} is in LeRobot's old format, whose datasets are in degrees. Leave it out.")
    # LeKiwi's motors are `arm_shoulder_pan` and so on.
    return {
        motor.removeprefix("arm_"): convert_config(ranges, Calibration, f"{path}, motor {motor}")
        for motor, ranges in convert_config(content, dict[str, object], str(path)).items()
    }
