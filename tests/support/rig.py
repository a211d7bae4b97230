"""A lab: its rig.yaml, its measured table, and a simulated robot in a domain of its own."""

import contextlib
import os
import subprocess

import yaml

from reenact.paths import config_dir
from reenact.ros.isolation import free_domain
from support.commands import REENACT, wait_until


class Lab:
    def __init__(self, folder, **changes):
        """Changes apply to every robot. The default age is generous, since tests share their cores."""
        self.folder, self.rig, self.env = folder, folder / "rig.yaml", {"ROS_DOMAIN_ID": str(free_domain())}
        content = yaml.safe_load((config_dir() / "rig.example.yaml").read_text())
        for robot in content["hardware"].values():
            robot |= {"max_state_age_s": 1.0, "domain": free_domain()} | changes
        self.rig.write_text(yaml.safe_dump(content))
        self.table = folder / "calibration/table/local/piper.yaml"

    def measure_table(self, **changes):
        content = yaml.safe_load((config_dir() / "calibration/table/sim/piper.yaml").read_text())
        self.table.parent.mkdir(parents=True, exist_ok=True)
        self.table.write_text(
            yaml.safe_dump(content | {"scope": "physical", "verified": True, "lab": "my_lab"} | changes)
        )
        return self

    @contextlib.contextmanager
    def start(self, name, *arguments):
        """Gives the process and the file of its output."""
        log = self.folder / f"{name}.log"
        command = [*REENACT, *map(str, arguments), "--rig", self.rig]
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | self.env) as process,
        ):
            try:
                yield process, log
            finally:
                process.kill()

    @contextlib.contextmanager
    def simulated(self, robot, *arguments):
        with self.start("simulated", "robot", "simulate", "--robot", robot, *arguments) as (_, log):
            wait_until(lambda: "is ready" in log.read_text(), explain=log.read_text)
            yield log
