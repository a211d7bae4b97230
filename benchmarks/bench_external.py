"""A minute under an external controller while the graph renders live: the longest gap in rt/lowstate."""

import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import REENACT, report_of, show

from reenact.ros.isolation import free_domain
from reenact.wire.unitree.link import Link


def main(out: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        domain, port = free_domain(), free.getsockname()[1]
    launch = [*REENACT, "ros2", "launch", "reenact", "replay.launch.py", "dataset:=sample:dance", "duration:=60"]
    launch += [
        "controller:=external",
        "render:=live",
        f"external_domain:={domain}",
        f"external_port:={port}",
        f"out:={out}",
    ]
    serve = [*REENACT, "serve", "--controller=tracker", f"--external-domain={domain}", f"--external-port={port}"]
    quiet, link, heard = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}, Link(domain), []
    with subprocess.Popen(serve, **quiet) as server, subprocess.Popen(launch, **quiet) as graph:
        while graph.poll() is None and not (out / "episode_0/report.json").exists():
            if link.newest("rt/lowstate"):
                heard.append(time.monotonic())
            time.sleep(0.002)
        graph.wait()
        server.kill()
    report, gap = report_of(out), 1000 * np.diff(heard).max()
    show("longest gap in the state stream", f"{gap:.0f} ms", "100 ms", gap < 100)
    show("late ticks", f"{report['late_ticks']} of {report['frames']}")
    show("the dance", report["failure"] or f"stayed up, {report['tracking']['joint_error_mean_rad']:.3f} rad")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
