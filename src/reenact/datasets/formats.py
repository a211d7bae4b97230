"""The table of formats, and choosing among them."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reenact.datasets.dataset import Dataset
from reenact.datasets.limits import MAX_METADATA_BYTES
from reenact.datasets.locate import locate
from reenact.datasets.location import Location
from reenact.errors import InputError
from reenact.plugins import load_plugin
from reenact.settings import DatasetSettings
from reenact.settings.scope import NO_EFFECT


@dataclass(frozen=True)
class Format:
    reader: str
    """`module:Class`, imported only when used."""
    flags: tuple[str, ...]
    """The settings that it heeds, beside those that all readers do."""
    suffixes: tuple[str, ...] = ()
    is_folder_of: Callable[[Location], bool] = lambda folder: False
    is_file_of: Callable[[Path], bool] = lambda file: True


def _mentions(path: Path, word: bytes, *, first_line: bool = False) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return word in (file.readline if first_line else file.read)(MAX_METADATA_BYTES)


def _metadata(folder: Location, name: str) -> Path:
    """From the hub, the file is fetched first."""
    return folder.file(f"meta/{name}")


def _is_lerobot(folder: Location) -> bool:
    return (folder.path / "meta").is_dir()


def _is_policy(folder: Location) -> bool:
    return (folder.path / "params/deploy.yaml").is_file()


def _is_simple(folder: Location) -> bool:
    return _mentions(_metadata(folder, "episodes.jsonl"), b"environment_config", first_line=True)


def _is_sonic(folder: Location) -> bool:
    return (folder.path / "joint_pos.csv").is_file() or any(folder.path.glob("*/joint_pos.csv"))


def _is_handumi(folder: Location) -> bool:
    return _mentions(_metadata(folder, "info.json"), b'"handumi_raw"')


def _is_clip(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.startswith(("hand_keypoints", "finger_joints.")) for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False  # The reader of motions then says what is wrong with it.


_ALWAYS = ("dataset", "episode", "duration", "format")
_RATE = ("source_fps",)
_UNITS = (*_RATE, "quat_order", "angle_unit", "length_unit")
_CLIP = (*_UNITS, "clip_keys", "object", "collision")
_HANDUMI = (*_RATE, "source", "controller_tcp_calibration", "use_dataset_tcp_calibration", "controller_device")

# The first that fits is taken, so a special kind of folder goes above the general one.
FORMATS = {
    "csv": Format("reenact.datasets.motion_csv:MotionCsv", _UNITS, (".csv", ".tsv")),
    "clip": Format("reenact.datasets.clip:HandClip", _CLIP, (".npz",), is_file_of=_is_clip),
    "npz": Format("reenact.datasets.motion_npz:MotionNpz", _UNITS, (".npz",)),
    "pickle": Format("reenact.datasets.motion_pickle:MotionPickle", _UNITS, (".pkl", ".pickle")),
    "onnx": Format("reenact.datasets.tracker_clip:TrackerClip", _RATE, (".onnx",)),
    "keyframes": Format("reenact.datasets.keyframes:Keyframes", (), (".yaml", ".yml")),
    "handumi": Format(
        "reenact.datasets.handumi.recording:HandUmiRecording", (*_HANDUMI, "max_gap_seconds"), (), _is_handumi
    ),
    "simple": Format("reenact.datasets.simple:SimpleRecording", _RATE, (), _is_simple),
    "sonic": Format("reenact.datasets.sonic_motion:SonicMotions", _RATE, (), _is_sonic),
    "lerobot": Format(
        "reenact.datasets.lerobot.joints:LeRobotJoints", (*_RATE, "source", "angle_unit"), (), _is_lerobot
    ),
    "policy": Format("reenact.datasets.policy_folder:PolicyFolder", _UNITS, (), _is_policy),
    "folder": Format("reenact.datasets.motion_folder:MotionFolder", _CLIP, (), lambda folder: True),
}
READERS = {name: format.reader for name, format in FORMATS.items()}
SUFFIXES = tuple(dict.fromkeys(suffix for format in FORMATS.values() for suffix in format.suffixes))


def open_reader(settings: DatasetSettings, flat: DatasetSettings | None = None) -> Dataset:
    """Of the dataset that the settings name. No episode is read yet. A user's own reader is given `flat`."""
    location = locate(settings.dataset, SUFFIXES)
    try:
        return open_location(location, flat if flat and ":" in str(settings.format) else settings, settings.format)
    except OSError as error:
        raise InputError(f"Cannot read {location.name}: {error.strerror}. Check its permissions.") from error


def open_location(location: Location, settings: DatasetSettings, format: str | None = None) -> Dataset:
    if not format and settings.clip_keys and location.path.suffix.lower() == ".npz":
        format = "clip"
    dataset: Dataset = load_plugin("format", format or _detect(location), READERS)(location, settings)
    return dataset


def format_of(dataset: Dataset) -> str:
    """Its name in the table, or `module:Class`."""
    reader = f"{type(dataset).__module__}:{type(dataset).__name__}"
    return next((name for name, known in READERS.items() if known == reader), reader)


def unused_notes(dataset: Dataset, settings: DatasetSettings) -> list[str]:
    """On the settings that a built-in reader does not heed."""
    if (name := format_of(dataset)) not in FORMATS:
        return []
    unused = [each for each in settings.changed() if each.name not in (*_ALWAYS, *FORMATS[name].flags)]
    return [f"{each.flag} {NO_EFFECT}: the {name} format does not use it." for each in unused]


def _detect(location: Location) -> str:
    path = location.path
    for name, format in FORMATS.items():
        if (
            format.is_folder_of(location)
            if path.is_dir()
            else path.suffix.lower() in format.suffixes and format.is_file_of(path)
        ):
            return name
    raise InputError(
        f"{location.name}: cannot tell its format from its name. Give a file that ends in {', '.join(SUFFIXES)}, "
        f"or the top folder of a LeRobot dataset, or pass --format ({', '.join(FORMATS)} or my_package:Class)."
    )
