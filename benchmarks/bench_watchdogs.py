"""From a fault of the simulated robot until it is told to stop, over real DDS."""

import os
import sys
import tempfile
from pathlib import Path

from harness import show

import reenact

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rig import Lab

RECORDING = Path(os.environ.get("REENACT_SAMPLES", "")) / "handumi_derived"


def reaction(lab: Lab, robot: str, rehearsal: Path, fault: str) -> float:
    out = lab.folder / f"{robot}_{fault}"
    move = ("--move", "--network", "lo", "--orientation", "relative-start", "--out", out)
    with (
        lab.simulated(robot, "--fault", fault, "--fault-after", 0.3) as log,
        lab.start("run", "robot", rehearsal, *move) as (run, said),
    ):
        assert run.wait() == 1 and ("old" if fault == "silence" else "following") in said.read_text(), said.read_text()
    events = {}
    for seconds, _, what in (line.partition(" ") for line in log.read_text().splitlines() if line[0].isdigit()):
        events.setdefault(what.split()[0], float(seconds))
    return events.get("hold", events.get("damping")) - events[fault]


def main(folder: Path) -> None:
    lab = Lab(folder, max_state_age_s=0.06).measure_table()
    [arms] = reenact.replay(RECORDING, robot="piper", controller="pd", rig=lab.rig, duration=2, out=folder / "pd")
    [g1] = reenact.replay("sample:dance", controller="tracker", duration=3, out=folder / "g1")
    for robot, rehearsal in (("piper", arms), ("g1", g1)):
        for fault, what in (("silence", "its states stop"), ("jam", "its joints are knocked aside")):
            seconds = reaction(lab, robot, rehearsal, fault)
            show(f"{robot}: stopped after {what}", f"{1000 * seconds:.0f} ms", "100 ms", seconds <= 0.1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
