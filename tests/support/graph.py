"""A launched graph, seen from outside."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from reenact.errors import InputError
from reenact.ros.isolation import dds_environment, free_domain
from reenact.ros.runtime import ros_environment
from reenact.trace import Trace
from support.commands import REENACT, reenact, wait_until

PEERS = Path(__file__).parent / "peers"


def own_domain(logs, domain=None):
    """The variables that keep a test's ROS processes, and their logs, apart from all others."""
    return {"ROS_DOMAIN_ID": str(domain or free_domain()), "ROS_LOG_DIR": str(logs)}


def peer_environment(variables):
    """For a plain rclpy program: the ROS runtime with these variables, held to loopback."""
    environment = ros_environment() | variables
    return environment | dds_environment(environment, None)


def freezing(node, moment="import rclpy"):
    """The variables with which a node stops itself at a moment, as in peers/stop_at. A test's signal may come late."""
    path = os.pathsep.join(filter(None, [str(PEERS / "stop_at"), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, "STOP_NODE": node, "STOP_AT": moment, "STOP_SIGNALS": "SIGSTOP"}


class Graph:
    def __init__(self, parent, *arguments, file="replay.launch.py", env=None, domain=None):
        folder = Path(tempfile.mkdtemp(dir=parent))
        self.out, self._log = folder / "out", folder / "log"
        self.env = own_domain(folder, domain) | (env or {})
        if not any(argument.startswith("out:=") for argument in arguments):
            arguments = (*arguments, f"out:={self.out}")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*REENACT, "ros2", "launch", *([file] if isinstance(file, Path) else ["reenact", file]), *arguments],
                stdout=log,
                stderr=log,
                env=os.environ | self.env | {"PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
        self._peers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (*self._peers, self.process):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.communicate()

    @property
    def output(self):
        return self._log.read_text()

    @property
    def episode(self):
        return self.out / "episode_0"

    @property
    def pids(self):
        return {name: int(pid) for name, pid in re.findall(r"\[(\w+)-\d+\]: .* pid \[(\d+)\]", self.output)}

    def survivors(self):
        alive = []
        for name, pid in self.pids.items():
            with contextlib.suppress(psutil.NoSuchProcess):
                if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    alive.append(name)
        return alive

    @contextlib.contextmanager
    def frozen(self, node):
        """For a graph that was started with `freezing(node)`. The node goes on after the block."""
        process = psutil.Process(wait_until(lambda: self.pids.get(node), explain=lambda: self.output))
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED, explain=lambda: self.output)
        yield
        process.resume()

    def finish(self, status=0, seconds=240):
        wait_until(lambda: self.process.poll() is not None, seconds, lambda: self.output)
        assert status is None or self.process.returncode == status, self.output
        assert self.survivors() == []
        return self

    def recorded(self):
        try:
            return Trace(self.episode).contents.states
        except (InputError, FileNotFoundError):
            return 0

    def wait_for_ticks(self, count):
        wait_until(lambda: self.recorded() >= count or self.process.poll() is not None, explain=lambda: self.output)
        assert self.recorded() >= count, self.output
        return self

    def wait_for_line(self, text):
        wait_until(lambda: text in self.output, explain=lambda: self.output)
        return self

    def ros2(self, *arguments):
        result = reenact("ros2", *arguments, env=self.env, timeout=60)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def peer(self, script, *arguments):
        """Start one of the plain rclpy programs in support/peers."""
        return self.beside([sys.executable, PEERS / script, *map(str, arguments)])

    def beside(self, command):
        environment = peer_environment(self.env | {"PYTHONUNBUFFERED": "1"})
        peer = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True)
        self._peers.append(peer)
        return peer
