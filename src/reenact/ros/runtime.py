"""The environment in which ROS 2 runs: a sourced Jazzy, or else the fetched runtime."""

import compileall
import hashlib
import importlib.util
import os
import shlex
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from reenact.assets.store import fetch, folder_of
from reenact.errors import ReenactError
from reenact.files import staged
from reenact.interrupts import BLOCK_CTRL_C
from reenact.paths import cache_dir, share_dir
from reenact.progress import say
from reenact.ros.executables import EXECUTABLES, ros_arguments
from reenact.ros.isolation import announce_domain, claim_domain, dds_environment
from reenact.settings import GraphSettings

RUNTIME = "ros2-runtime"
_SEARCH_PATHS = ("AMENT_PREFIX_PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
_LIBPYTHON = "libpython3.12.so.1.0"


def is_sourced() -> bool:
    return os.environ.get("ROS_DISTRO") == "jazzy" and importlib.util.find_spec("rclpy") is not None


def has_ros() -> bool:
    return is_sourced() or folder_of(RUNTIME).is_dir()


def ros_environment() -> dict[str, str]:
    environment, overlay = dict(os.environ), _overlay()
    paths = {name: [each for each in environment.get(name, "").split(os.pathsep) if each] for name in _SEARCH_PATHS}
    if not is_sourced():
        if distribution := environment.get("ROS_DISTRO"):
            say(f"The sourced ROS 2 ({distribution}) is not a Jazzy for this Python, so reenact uses its own runtime.")
            prefixes = paths["AMENT_PREFIX_PATH"]
            for name, entries in paths.items():
                paths[name] = [each for each in entries if not any(map(Path(each).is_relative_to, prefixes))]
        runtime = fetch(RUNTIME)
        # Compile once, as pip does. Under PYTHONDONTWRITEBYTECODE, every node would otherwise do it at each start.
        if os.access(runtime, os.W_OK) and not (runtime / "rclpy/visualization_msgs/msg/__pycache__").exists():
            with warnings.catch_warnings(action="ignore"):
                compileall.compile_dir(runtime / "rclpy", quiet=2)
        for name, folder in zip(_SEARCH_PATHS, (runtime, runtime / "rclpy", runtime / "lib"), strict=True):
            paths[name].insert(0, str(folder))
        environment |= {"ROS_DISTRO": "jazzy", "ROS_VERSION": "2", "ROS_PYTHON_VERSION": "3"}
    paths["AMENT_PREFIX_PATH"].insert(0, str(overlay))
    paths["LD_LIBRARY_PATH"].append(str(overlay / "lib"))
    return environment | {name: os.pathsep.join(entries) for name, entries in paths.items() if entries}


def node_command(name: str) -> list[str]:
    """Return the command that starts a node. -P stops files in the working folder from shadowing modules."""
    return [*BLOCK_CTRL_C, sys.executable, "-Pm", "reenact.ros.nodes", name]


def exec_in_runtime(command: Sequence[str], network: str | None) -> NoReturn:
    """Replace this process with one that has ROS 2, on loopback unless a `network` is named."""
    environment = ros_environment()
    os.execve(command[0], list(command), environment | dds_environment(environment, network))


def exec_node(name: str, settings: GraphSettings, *, own_domain: bool = False) -> NoReturn:
    if own_domain:
        os.environ["ROS_DOMAIN_ID"] = str(announce_domain(settings.network))
    arguments = ["--ros-args", "-r", f"__ns:=/{settings.namespace.strip('/')}", *ros_arguments(settings)]
    exec_in_runtime([*node_command(name), *arguments], settings.dds_network)


def probe_ros() -> str:
    """Start a node in a child process, and return a description of the ROS 2 that ran it."""
    environment = ros_environment()
    environment |= dds_environment(environment, None) | {"ROS_DOMAIN_ID": str(claim_domain())}
    script = (
        "import launch, rclpy; rclpy.init(args=['', '--ros-args', '--disable-external-lib-logs']); "
        "rclpy.create_node('doctor'); print(rclpy.get_rmw_implementation_identifier())"
    )
    child = subprocess.run(
        [sys.executable, "-Pc", script], env=environment, capture_output=True, text=True, timeout=120
    )
    if child.returncode:
        cause = next((line for line in reversed(child.stderr.splitlines()) if "Error" in line), child.stderr.strip())
        raise ReenactError(
            f"A node does not start ({cause}). It needs glibc 2.35, OpenSSL 3 and a Python with {_LIBPYTHON}; "
            "conda-forge's has it, and `make setup` in a checkout finds or installs one."
        )
    return f"{'the sourced Jazzy' if is_sourced() else 'Jazzy from the fetched runtime'}, with {child.stdout.strip()}"


def _overlay() -> Path:
    """Return a cached ament prefix with this package, its node executables and this Python's shared library."""
    key = f"{share_dir()}\n{sys.executable}\n{sys.base_prefix}\n{[*map(node_command, EXECUTABLES)]}"
    overlay = cache_dir() / "ament" / hashlib.sha256(key.encode()).hexdigest()[:12]
    if overlay.is_dir():
        return overlay
    try:
        with staged(overlay) as draft:
            index = draft / "share" / "ament_index" / "resource_index" / "packages"
            index.mkdir(parents=True)
            (index / "reenact").touch()
            (draft / "share" / "reenact").mkdir()
            for name in ("package.xml", "launch", "config", "urdf"):
                (draft / "share" / "reenact" / name).symlink_to(share_dir() / name)
            (draft / "lib" / "reenact").mkdir(parents=True)
            for name in EXECUTABLES:
                script = draft / "lib" / "reenact" / name
                script.write_text(f'#!/bin/sh\nexec {shlex.join(node_command(name))} "$@"\n', encoding="utf-8")
                script.chmod(0o755)
            # Link only this library, because its folder may hold a whole distribution's libraries.
            folders = (Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR") or "/"))
            if library := next((each / _LIBPYTHON for each in folders if (each / _LIBPYTHON).exists()), None):
                (draft / "lib" / _LIBPYTHON).symlink_to(library)
    except OSError:
        if not overlay.is_dir():  # If it exists, another process made it first.
            raise
    return overlay
