"""The `handumi` block of meta/info.json."""

from typing import Any

import msgspec

from reenact.datasets.lerobot.files import convert
from reenact.errors import InputError

LAYOUT = {
    "tracking_schema": "controller_raw_compact",
    "capture_schema": "synchronized_sources",
    "state_semantics": "workspace_controller_pose7_plus_gripper_widths",
}


class TcpSnapshot(msgspec.Struct, frozen=True):
    """The controller-to-TCP calibration that was in use while recording."""

    schema_version: int = 0
    sha256: str | None = None
    applied_to_state: bool = False
    controller_to_gripper_tcp: Any = None
    source_robot: str | None = None
    source_gripper: str | None = None
    tracking_device: str | None = None
    controller_mount: str | None = None

    @property
    def identified(self) -> bool:
        """Whether the snapshot identifies its robot, gripper, device and mount."""
        identity = (self.source_robot, self.source_gripper, self.tracking_device, self.controller_mount)
        return self.schema_version >= 2 and all(part and part.strip() for part in identity)


class TargetRobot(msgspec.Struct, frozen=True):
    name: str | None = None


class HandUmiInfo(msgspec.Struct, frozen=True):
    tracking_workspace: str | None = None
    recording_device: str | None = None
    controller_tcp_calibration: TcpSnapshot | None = None
    target_robot: TargetRobot | None = None


def read_handumi_info(info: dict[str, Any], where: str) -> HandUmiInfo:
    block = info.get("handumi")
    if not isinstance(block, dict):
        raise InputError(f"{where} has no `handumi` block, so its layout is unknown. Record with `handumi record`.")
    for key, known in LAYOUT.items():
        if block.get(key) != known:
            raise InputError(
                f"{where}: unknown HandUMI layout: {key} is {block.get(key)!r}, and only {known!r} is read. "
                "Record it again with the current `handumi record`."
            )
    return convert(block, HandUmiInfo, f"{where}, in handumi")
