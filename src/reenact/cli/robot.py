"""`reenact robot`."""

from pathlib import Path

from reenact.cli.verb import argument, verb
from reenact.errors import InputError
from reenact.settings import HardwareSettings, SimulatedRobotSettings

ACTIONS = ("run", "calibrate", "simulate")


@verb("robot", "check a rehearsed episode, and run it on a real robot", "robot runs/pd/episode_0")
def _robot() -> None:
    raise InputError("Name a rehearsed episode, or `calibrate` or `simulate`. See `reenact robot --help`.")


@verb(
    "robot run",
    "print the checks and, with --move, run; `run` may be left out",
    "robot runs/pd/episode_0 --orientation relative-start",
    "robot runs/pd/episode_0 --move --network eth0",
    positional="trace",
)
def _run(settings: HardwareSettings) -> None:
    from reenact.ros.runtime import exec_node

    exec_node("robot", settings)


@verb(
    "robot simulate",
    "simulate the robot's hardware interface, in real time on loopback",
    "robot simulate",
    leave_out=["network"],
)
def _simulate(settings: SimulatedRobotSettings) -> None:
    from reenact.ros.runtime import exec_node

    exec_node("simulated_robot", settings)


@argument("touches", "a YAML list of {table, arm, joints}", path="file")
@argument("--robot", "a built-in robot, or a YAML file", path="file")
@argument("--rig", "the lab's rig.yaml (default: config/rig.yaml)", path="file")
@argument("--out", "file to write (default: the robot's local calibration beside rig.yaml)", path="output")
@verb(
    "robot calibrate",
    "calibrate the table's pose from points that the arms have touched",
    "robot calibrate touches.yaml --robot piper",
    required=["robot"],
)
def _calibrate(touches: Path, robot: str, rig: str | None, out: Path | None) -> None:
    from reenact.hardware.calibrate import calibrate
    from reenact.robots import load_robot

    print(calibrate(load_robot(robot), touches, rig, out))
