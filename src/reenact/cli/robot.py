"""`reenact robot` and `reenact compare`."""

from argparse import Namespace
from pathlib import Path
from typing import NoReturn

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.cli.graph import exec_node
from reenact.settings.hardware import HardwareSettings, SimulatedRobotSettings

ACTIONS = ("run", "calibrate", "simulate")


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs,
        "robot",
        _run,
        "check a rehearsed episode, and run it on a real robot",
        "robot runs/pd/episode_0 --orientation relative-start",
    )
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    run = add_verb(
        actions,
        "run",
        _run,
        "print the checks and, with --move, run; `run` may be left out",
        "robot runs/pd/episode_0 --move --network eth0",
    )
    add_settings(run, HardwareSettings, positional=["trace"])

    simulate = add_verb(
        actions,
        "simulate",
        _simulate,
        "stand in for the robot, in real time on loopback",
        "robot simulate --robot piper",
    )
    add_settings(simulate, SimulatedRobotSettings, leave_out=["network"])

    calibrate = add_verb(
        actions,
        "calibrate",
        _calibrate,
        "fit and verify the table from touched points",
        "robot calibrate touches.yaml --robot piper",
    )
    calibrate.add_argument("points", metavar="TOUCHES", type=Path, help="a YAML list of {table, arm, joints}")
    calibrate.add_argument("--robot", required=True, help="a built-in robot, or a YAML file")
    calibrate.add_argument("--rig", help="the lab's rig.yaml (default: config/rig.yaml)")
    calibrate.add_argument("--out", type=Path, help="default: the robot's local calibration beside rig.yaml")

    compare = add_verb(
        verbs,
        "compare",
        _compare,
        "plot two traces against each other",
        "compare runs/pd/episode_0 runs/real/episode_0 --out c.png",
    )
    compare.add_argument("traces", metavar="TRACE", type=Path, nargs=2, help="a trace or its episode folder")
    compare.add_argument(
        "--out", type=Path, default=Path("compare.png"), help="a PNG, PDF or SVG (default: compare.png)"
    )


def _run(parsed: Namespace) -> NoReturn:
    settings = settings_from(parsed, HardwareSettings)
    exec_node("robot", settings, settings.network if settings.move else None)


def _simulate(parsed: Namespace) -> NoReturn:
    exec_node("simulated_robot", settings_from(parsed, SimulatedRobotSettings), None)


def _calibrate(parsed: Namespace) -> None:
    from reenact.hardware.calibrate import calibrate
    from reenact.robots import load_robot

    print(calibrate(load_robot(parsed.robot), parsed.points, parsed.rig, parsed.out))


def _compare(parsed: Namespace) -> None:
    from reenact.pipeline.analysis.compare import compare

    print(compare(parsed.traces[0], parsed.traces[1], parsed.out))
