"""Which controller-to-TCP calibration applies."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reenact.assets import resolve
from reenact.data import Array
from reenact.datasets.handumi.metadata import HandUmiInfo, TcpSnapshot
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.robots import load_robot
from reenact.robots.calibration import pose_in, read_mapping
from reenact.settings import DatasetSettings

SIDES = ("left", "right")
DEVICES = ("pico", "meta")


@dataclass(frozen=True)
class Tcp:
    controller_from_tcp: dict[str, Array]
    origin: str
    sha256: str | None


def identity_of(block: HandUmiInfo, settings: DatasetSettings, where: str) -> dict[str, str]:
    """Return the robot, gripper, device and mount of the tool that was held."""
    snapshot, asked = block.controller_tcp_calibration or TcpSnapshot(), settings.controller_device
    if asked and snapshot.identified and asked != snapshot.tracking_device:
        raise InputError(f"{where} was recorded with {snapshot.tracking_device}. Leave out --controller-device.")
    identity = {
        "robot": snapshot.source_robot or (block.target_robot and block.target_robot.name),
        "gripper": snapshot.source_gripper,
        "device": asked or snapshot.tracking_device or block.recording_device,
        "mount": snapshot.controller_mount,
    }
    return {key: value or "unknown" for key, value in identity.items()}


def choose_tcp(block: HandUmiInfo, identity: dict[str, str], settings: DatasetSettings, where: str) -> Tcp:
    """Choose as HandUMI does: a given file, an identified snapshot, the robot's, any snapshot, then the device's."""
    snapshot, given = block.controller_tcp_calibration, settings.controller_tcp_calibration
    if given and settings.use_dataset_tcp_calibration:
        raise InputError("Give --controller-tcp-calibration or --use-dataset-tcp-calibration, not both.")
    if snapshot and snapshot.applied_to_state:
        if given:
            raise InputError(f"{where}: the poses are the TCP's already. Leave out --controller-tcp-calibration.")
        unmoved = {side: np.array([0.0, 0, 0, 1, 0, 0, 0]) for side in SIDES}
        return Tcp(unmoved, "none, as it was applied while recording", snapshot.sha256)
    if given:
        return _from_file(Path(given).expanduser(), f"the given file {given}")
    if snapshot and (snapshot.identified or settings.use_dataset_tcp_calibration):
        return _from_snapshot(snapshot, where)
    if settings.use_dataset_tcp_calibration:
        raise InputError(f"{where} has no controller-to-TCP snapshot. Give --controller-tcp-calibration FILE.")
    device = identity["device"]
    if configured := _configured(identity["robot"], device):
        return _from_file(configured, f"that of the robot {identity['robot']} for {device}")
    if snapshot:
        return _from_snapshot(snapshot, where)
    if device not in DEVICES:
        raise InputError(
            f"{where} has no controller-to-TCP snapshot, and its tracking device is {device}. "
            "Give --controller-tcp-calibration FILE, or --controller-device pico or meta."
        )
    return _from_file(resolve(f"asset:handumi-tools/{device}_controller_tcp.yaml"), f"HandUMI's default for {device}")


def _configured(name: str, device: str) -> Path | None:
    # The name comes from the dataset, which must not choose a file.
    if not name.isidentifier():
        return None
    try:
        robot = load_robot(name)
    except UnknownNameError:
        return None
    file = robot.config.controller_tcp.get(device)
    return resolve(file, robot.path.parent) if file else None


def _from_snapshot(snapshot: TcpSnapshot, where: str) -> Tcp:
    poses = {
        side: pose_in(snapshot.controller_to_gripper_tcp, side, f"{where}, controller_to_gripper_tcp") for side in SIDES
    }
    return Tcp(poses, f"the dataset's {'' if snapshot.identified else 'unidentified '}snapshot", snapshot.sha256)


def _from_file(path: Path, origin: str) -> Tcp:
    content = read_mapping(path)
    for key in ("calibration", "controller_to_gripper_tcp"):
        content = content[key] if isinstance(content.get(key), dict) else content
    return Tcp({side: pose_in(content, side, str(path)) for side in SIDES}, origin, sha256_of(path))
