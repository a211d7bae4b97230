"""From a fault of the simulated robot until it is told to stop, over real DDS."""

import os
import sys
import tempfile
import time
from pathlib import Path

from harness import show

import reenact
from reenact.hardware.rig import read_hardware
from reenact.settings.hardware import FAULTS
from reenact.wire.unitree.link import Link

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rig import Lab

RECORDING = Path(os.environ.get("REENACT_SAMPLES", "")) / "handumi_derived"
REASONS = {
    "silence": "old",
    "jam": "following",
    "runaway": "following",
    "overspeed": "joint speed",
    "spin": "body rate",
}
REASONS |= {"hot-casing": "casing", "hot-winding": "winding", "motor-fault": "motor fault"}


def reaction(lab: Lab, robot: str, rehearsal: Path, fault: str) -> float:
    out = lab.folder / f"{robot}_{fault}"
    move = ("--move", "--network", "lo", "--orientation", "relative-start", "--out", out)
    with (
        lab.simulated(robot, "--fault", fault, "--fault-after", 0.3) as log,
        lab.start("run", "robot", rehearsal, *move) as (run, said),
    ):
        assert run.wait() == 1 and REASONS[fault] in said.read_text(), said.read_text()
    events = {}
    for seconds, _, what in (line.partition(" ") for line in log.read_text().splitlines() if line[0].isdigit()):
        events.setdefault(what.split()[0], float(seconds))
    return events.get("hold", events.get("damping")) - events[fault]


def command_rate(lab: Lab, rehearsal: Path) -> float:
    """As another DDS participant hears it, over a whole run."""
    link, heard = Link(read_hardware(str(lab.rig), reenact.load_robot("g1")).domain), []
    move = ("--move", "--network", "lo", "--out", lab.folder / "whole")
    with lab.simulated("g1"), lab.start("run", "robot", rehearsal, *move) as (run, said):
        while run.poll() is None:
            heard += [time.monotonic()] * bool(link.newest("rt/lowcmd"))
            time.sleep(0.0002)
        assert not run.returncode, said.read_text()
    return (len(heard) - 1) / (heard[-1] - heard[0])


def main(folder: Path) -> None:
    lab = Lab(folder, max_state_age_s=0.06).measure_table()
    [arms] = reenact.replay(RECORDING, robot="piper", controller="pd", rig=lab.rig, duration=2, out=folder / "pd")
    [g1] = reenact.replay("sample:dance", controller="tracker", duration=3, out=folder / "g1")
    for robot, rehearsal in (("piper", arms), ("g1", g1)):
        for fault in REASONS if robot == "g1" else FAULTS:
            seconds = reaction(lab, robot, rehearsal, fault)
            show(f"{robot}: stopped after the fault {fault}", f"{1000 * seconds:.0f} ms", "100 ms", seconds <= 0.1)
    rate = command_rate(lab, g1)
    show("g1: commands a second", f"{rate:.0f}", "500", abs(rate - 500) < 25)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
