"""Where the table stands in the robot's world: finding, reading and writing its calibration."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from reenact.assets import resolve
from reenact.config import convert_config
from reenact.data import Array, Placement
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.paths import config_dir
from reenact.robots import Robot
from reenact.robots.calibration import pose_in, pose_mapping, read_mapping, table_yaml
from reenact.settings import RetargetSettings


class _Header(msgspec.Struct, frozen=True):
    robot: str
    scope: Literal["simulation", "physical"] | None = None
    verified: bool = False
    lab: str | None = None


class _Deployment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lab: str | None = None
    table_calibrations: dict[str, str | None] | None = None


class _Rig(msgspec.Struct, frozen=True):
    deployment: _Deployment | None = None


@dataclass(frozen=True, kw_only=True)
class TableCalibration:
    robot_from_table: Array
    profile: str
    """The calibration's source: sim, local, explicit or fitted."""
    file: str
    sha256: str | None = None
    scope: str = "simulation"
    verified: bool = False
    lab: str | None = None

    def report(self) -> dict[str, Any]:
        return vars(self) | {"robot_from_table": pose_mapping(self.robot_from_table)}

    def note(self) -> str:
        state = f"scope={self.scope} verified={str(self.verified).lower()}" + (f" lab={self.lab}" if self.lab else "")
        position = ", ".join(f"{value:.4f}" for value in self.robot_from_table[:3])
        return f"deployment calibration: profile={self.profile} {state} file={self.file}; table at [{position}] m"


def find_table(robot: Robot, settings: RetargetSettings) -> TableCalibration | None:
    """Return the calibration in the given file, else the lab's, else the robot's own; None if there is none."""
    if settings.deployment_calibration:
        return _read(Path(settings.deployment_calibration).expanduser(), robot, "explicit")
    if settings.deployment_profile != "sim" and (local := _local(robot, settings)):
        return local
    return sim_table(robot)


def sim_table(robot: Robot) -> TableCalibration | None:
    return _read(resolve(robot.config.table, robot.path.parent), robot, "sim") if robot.config.table else None


def calibration_text(placement: Placement, dataset: str) -> str:
    """Return a fitted placement as the text of a --deployment-calibration file."""
    about = {"verified": False, "fitted_to": {"dataset": dataset, "episodes": placement.episodes}}
    heading = "# Fitted to one dataset; not a measurement. Metres, and the quaternion as x, y, z, w.\n"
    return heading + table_yaml(placement.robot, placement.robot_from_table, scope="simulation", **about)


def _local(robot: Robot, settings: RetargetSettings) -> TableCalibration | None:
    rig = Path(settings.rig).expanduser().absolute() if settings.rig else config_dir() / "rig.yaml"
    content = read_mapping(rig) if settings.rig or rig.exists() else {}
    deployment = convert_config(content, _Rig, str(rig)).deployment or _Deployment()
    named = (deployment.table_calibrations or {}).get(robot.name)
    # As in HandUMI, whose paths start at the folder that holds configs/.
    path = resolve(named, rig.parent.parent) if named else rig.parent / f"calibration/table/local/{robot.name}.yaml"
    if not path.exists():
        example = config_dir() / "calibration/table/local/example.yaml"
        if named or settings.deployment_profile == "local":
            raise InputError(
                f"The local calibration {path} does not exist. Copy {example} there "
                "and enter your measurement, or pass --deployment-profile sim."
            )
        return None
    table = _read(path, robot, "local")
    if table.scope != "physical":
        raise InputError(
            f"{path} does not have `scope: physical`, and a simulation file cannot stand for a lab. Measure the table "
            "and set the scope, or pass --deployment-profile sim."
        )
    if not deployment.lab or table.lab != deployment.lab:
        raise InputError(
            f"{path} is for the lab {table.lab!r}, but deployment.lab in {rig} is {deployment.lab!r}. "
            "Give both the same name."
        )
    return table


def _read(path: Path, robot: Robot, profile: str) -> TableCalibration:
    content = read_mapping(path)
    header = convert_config(content, _Header, str(path))
    if header.robot != robot.name:
        raise InputError(
            f"{path} is a calibration for {header.robot}, not {robot.name}. "
            f"Give one for {robot.name}, or pass --robot {header.robot}."
        )
    return TableCalibration(
        robot_from_table=pose_in(content.get("calibration", content), "robot_from_table", str(path)),
        profile=profile,
        file=str(path.resolve()),
        sha256=sha256_of(path),
        scope=header.scope or "unstated",
        verified=header.verified,
        lab=header.lab,
    )
