"""A node that is stopped at a forced moment of its start ends, and prints nothing."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reenact.errors import INTERRUPTED
from reenact.paths import share_dir
from reenact.ros.runtime import node_command
from support.commands import REENACT
from support.graph import PEERS, own_domain, peer_environment

SCRIPTS = Path(sys.executable).parent
ENTRY_POINTS = {
    "launch": node_command("retargeter"),
    "colcon": [share_dir() / "nodes/retargeter"],
    "module": [sys.executable, "-m", "reenact.ros.nodes", "retargeter"],
    "script": [SCRIPTS / "reenact-node", "retargeter"],
    "view": [SCRIPTS / "reenact", "view", "--port", "0"],
    "ros2 run": [*REENACT, "ros2", "run", "reenact", "retargeter"],
}


def assert_stops_quietly(command, moment, signals, logs):
    environment = peer_environment(own_domain(logs)) | {"STOP_AT": moment, "STOP_SIGNALS": signals}
    for name, folder in (("PYTHONPATH", PEERS / "stop_at"), ("PATH", SCRIPTS)):
        environment[name] = f"{folder}{os.pathsep}{environment[name]}"
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("stopping\n", "")
    assert result.returncode in (INTERRUPTED, *(-signal.Signals[name] for name in signals.split()))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_every_entry_point_is_quiet_from_its_first_import(entry, name, tmp_path):
    first = "reenact.cli" if entry in ("view", "ros2 run") else "reenact.ros"
    assert_stops_quietly(ENTRY_POINTS[entry], f"import {first}", name, tmp_path)


@pytest.mark.parametrize(
    ("moment", "signals"),
    [
        ("import rclpy", "SIGINT"),
        ("convert check_for_type_support", "SIGINT"),
        ("call Node.add_waitable", "SIGTERM"),
        ("outrun Executor.get_nodes", "SIGINT"),
        ("call Subscription.next", "SIGINT SIGTERM"),
        ("finalise ModelCache.__init__", "SIGINT"),
        ("swallow ModelCache.__init__", "SIGTERM"),
        ("convert ModelCache.__init__", "SIGINT"),
    ],
)
def test_a_starting_node_is_quiet_whatever_becomes_of_the_interrupt(moment, signals, tmp_path):
    assert_stops_quietly(ENTRY_POINTS["launch"], moment, signals, tmp_path)


def test_ros2_run_is_quiet_before_it_has_started_the_node(tmp_path):
    assert_stops_quietly(ENTRY_POINTS["ros2 run"], "call add_subparsers_on_demand", "SIGINT", tmp_path)


def test_a_program_that_imports_reenact_keeps_its_keyboard_interrupt():
    check = "import signal, reenact.ros.nodes; assert signal.getsignal(signal.SIGINT) is signal.default_int_handler"
    assert subprocess.run([sys.executable, "-c", check], timeout=60).returncode == 0
