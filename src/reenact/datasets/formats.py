"""The table of formats, and choosing among them."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reenact.datasets.dataset import Dataset, Location
from reenact.datasets.limits import MAX_METADATA_BYTES
from reenact.datasets.locate import locate_dataset
from reenact.datasets.unsupported import refuse_unsupported
from reenact.errors import InputError
from reenact.files import open_hdf5
from reenact.plugins import load_plugin
from reenact.settings import DatasetSettings
from reenact.wire.bags import ROS2_SUFFIXES, is_ros2_storage


@dataclass(frozen=True)
class Format:
    reader: str
    """`module:Class` in this package, imported only when used."""
    flags: tuple[str, ...]
    """The settings that the reader uses, besides those that all readers use."""
    suffixes: tuple[str, ...] = ()
    is_folder_of: Callable[[Location], bool] = lambda folder: False
    is_file_of: Callable[[Path], bool] = lambda file: True


def mentions(path: Path, word: bytes, *, first_line: bool = False) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return word in (file.readline if first_line else file.read)(MAX_METADATA_BYTES)


def _is_simple(folder: Location) -> bool:
    return mentions(folder.file("meta/episodes.jsonl"), b"environment_config", first_line=True)


def _is_handumi(folder: Location) -> bool:
    return mentions(folder.file("meta/info.json"), b'"handumi_raw"')


def _has(name: str) -> Callable[[Location], bool]:
    return lambda folder: (folder.path / name).exists()


def _is_sonic(folder: Location) -> bool:
    return (folder.path / "joint_pos.csv").is_file() or any(folder.path.glob("*/joint_pos.csv"))


def _is_bag(folder: Location) -> bool:
    return any(is_ros2_storage(path.name) for path in folder.path.iterdir())


def _is_clip(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.startswith("finger_joints.") or "hand_keypoints" in name for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False  # The reader of motions then says what is wrong with it.


def _holds_demos(file: Path) -> bool:
    try:
        with open_hdf5(file) as opened:
            return any(re.fullmatch(r"demo_\d+", name) for name in opened.get("data", ()) if isinstance(name, str))
    except (ImportError, OSError, TypeError, KeyError, RuntimeError):
        return False  # The reader of other HDF5 files then says what is wrong.


_ALWAYS = ("dataset", "episode", "start", "duration", "format")
_RATE = ("source_fps",)
_UNITS = (*_RATE, "quat_order", "angle_unit", "length_unit")
_TABLE = (*_RATE, "source", "angle_unit", "columns")
_OBJECT = ("object", "object_mass", "collision")
_MOTION = (*_UNITS, *_OBJECT, "joint_layout", "skeleton")
_CLIP = (*_UNITS, *_OBJECT, "clip_keys")
_BAG = ("topic", "command_topic", "assets")
_HANDUMI = (*_RATE, "source", "controller_tcp_calibration", "use_dataset_tcp_calibration", "controller_device")

# The first that fits is taken, so a special kind of folder goes above the general one.
FORMATS = {
    "csv": Format("motion_csv:MotionCsv", (*_UNITS, "joint_layout", "columns"), (".csv", ".tsv")),
    "clip": Format("clip:HandClip", _CLIP, (".npz",), is_file_of=_is_clip),
    "npz": Format("motion_npz:MotionNpz", _MOTION, (".npz",)),
    "npy": Format("motion_npy:MotionNpy", (*_RATE, "length_unit", "skeleton"), (".npy",)),
    "pickle": Format("motion_pickle:MotionPickle", _MOTION, (".pkl", ".pickle", ".joblib", ".pt", ".motion")),
    "bvh": Format("human.bvh:Bvh", (*_RATE, "length_unit", "skeleton"), (".bvh",)),
    "onnx": Format("tracker_clip:TrackerClip", _RATE, (".onnx",)),
    "keyframes": Format("keyframes:Keyframes", (), (".yaml", ".yml")),
    "robosuite": Format(
        "robosuite:RobosuiteDemos", (*_RATE, "assets"), (".hdf5", ".h5"), _has("demo.hdf5"), _holds_demos
    ),
    "hdf5": Format("hdf5:JointsHdf5", _TABLE, (".hdf5", ".h5")),
    "bag": Format("bag:JointStateBag", (*_RATE, *_BAG, "source", "columns"), (".bag", *ROS2_SUFFIXES), _is_bag),
    "handumi": Format("handumi.recording:HandUmiRecording", (*_HANDUMI, "max_gap_seconds"), (), _is_handumi),
    "simple": Format("simple:SimpleRecording", _RATE, (), _is_simple),
    "sonic": Format("sonic_motion:SonicMotions", _RATE, (), _is_sonic),
    "lerobot": Format("lerobot.joints:LeRobotJoints", (*_TABLE, "motor_calibration"), (), _has("meta")),
    "policy": Format("motion_folder:PolicyFolder", (*_UNITS, "joint_layout"), (), _has("params/deploy.yaml")),
    "folder": Format("motion_folder:MotionFolder", (*_CLIP, *_MOTION, *_TABLE, *_BAG), (), lambda folder: True),
}
READERS = {name: f"reenact.datasets.{format.reader}" for name, format in FORMATS.items()}
SUFFIXES = tuple(dict.fromkeys(suffix for format in FORMATS.values() for suffix in format.suffixes))


def open_reader(settings: DatasetSettings) -> Dataset:
    """Open the reader for the dataset that the settings name. No episode is read yet."""
    location = locate_dataset(settings.dataset, SUFFIXES)
    if settings.start and settings.duration:  # A reader begins at 0, and may stop at `duration`.
        settings = settings.updated(duration=settings.start + settings.duration)
    try:
        return open_location(location, settings, settings.format)
    except OSError as error:
        raise InputError(f"Cannot read {location.name}: {error.strerror}. Check its permissions.") from error


def open_location(location: Location, settings: DatasetSettings, format: str | None = None) -> Dataset:
    if not format and settings.clip_keys and location.path.suffix.lower() == ".npz":
        format = "clip"
    dataset: Dataset = load_plugin("format", format or _detect(location), READERS)(location, settings)
    return dataset


def format_of(dataset: Dataset) -> str:
    """Return the reader's name in FORMATS, or else `module:Class`."""
    reader = f"{type(dataset).__module__}:{type(dataset).__name__}"
    return next((name for name, known in READERS.items() if known == reader), reader)


def unused_notes(dataset: Dataset, settings: DatasetSettings) -> list[str]:
    """Return notes on the given settings that a built-in reader does not use."""
    known = FORMATS.get(name := format_of(dataset))
    if not known and not name.startswith(f"{__package__}."):
        return []
    unused = settings.values().keys() - {*_ALWAYS, *(known.flags if known else ())}
    reason = f"the {name} format does not use it" if known else "the episode has been read already"
    return settings.no_effect_notes(reason, *unused)


def _detect(location: Location) -> str:
    path = location.path
    for name, format in FORMATS.items():
        is_its_file = not path.is_dir() and path.name.lower().endswith(format.suffixes) and format.is_file_of(path)
        if is_its_file or (path.is_dir() and format.is_folder_of(location)):
            return name
    refuse_unsupported(location.name, path)
    if path.suffix.lower() in (".urdf", ".xacro", ".mjcf"):
        raise InputError(f"{location.name} is a robot's model, not a motion. Give it as --robot, with a recording.")
    raise InputError(
        f"{location.name}: cannot tell its format from its name. Give a file that ends in {', '.join(SUFFIXES)}, "
        f"or the top folder of a LeRobot dataset, or pass --format ({', '.join(FORMATS)} or my_package:Class)."
    )
