"""The entry point of a node's process: `python -m reenact.ros.nodes NAME [--ros-args ...]`."""

import gc
import importlib
import os
import select
import signal
import sys
import traceback
from contextlib import ExitStack
from typing import NoReturn

from reenact.errors import UnknownNameError, exit_status_of
from reenact.interrupts import signal_at_parent_death, take_ctrl_c
from reenact.ros.executables import NODE_NAMES, PARAMETERS
from reenact.ros.isolation import NETWORK, dds_environment
from reenact.ros.stopping import Stop


def main() -> NoReturn:
    take_ctrl_c()
    # The nodes already compete for the cores, and none uses MuJoCo's own OpenGL, which is slow to load.
    os.environ.update({"OPENBLAS_NUM_THREADS": "1", "MUJOCO_GL": "disable"} | os.environ)
    status = os.EX_SOFTWARE
    try:
        with ExitStack() as leaving:
            status = exit_status_of(lambda: _run("".join(sys.argv[1:2]), leaving))
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        # The interpreter's own exit would race the executor's thread.
        os._exit(status)


def _run(name: str, leaving: ExitStack) -> int | None:
    if name not in PARAMETERS:
        raise UnknownNameError("node", name, PARAMETERS)
    if {"-h", "--help"} & set(sys.argv):
        print(f"Parameters, for --ros-args -p NAME:=VALUE: {', '.join(PARAMETERS[name].options())}")
        return 0
    # Before rclpy is imported, because DDS reads its variables once.
    os.environ.update(dds_environment(os.environ, os.environ.get(NETWORK)))
    gc.disable()  # Imports leave no garbage, and looking for it is a tenth of their time.
    from reenact.ros.node import Node

    serve = importlib.import_module(f"reenact.ros.nodes.{name}").serve
    gc.freeze()
    gc.enable()
    # Until here a signal ends the process at once. From here the node has peers, so it shuts down cleanly.
    _end_with_parent(stop := Stop())
    leaving.callback((node := Node(NODE_NAMES.get(name, name), PARAMETERS[name])).leave)
    # Parameters can be read only from a node. If they name another network or namespace, start again there.
    network, namespace = node.settings.dds_network or os.environ[NETWORK], node.settings.namespace.strip("/")
    is_misplaced = namespace and node.rclpy.get_namespace() == "/"
    if network != os.environ[NETWORK] or is_misplaced:
        from reenact.ros.runtime import node_command

        leaving.close()
        again = [*node_command(name), *sys.argv[2:], "--ros-args", "-r", f"__ns:=/{namespace}"]
        with stop.interruptible():
            os.execve(again[0], again, os.environ | {NETWORK: network})
    with stop.interruptible():
        return serve(node)


def _end_with_parent(stop: Stop) -> None:
    signal_at_parent_death(signal.SIGTERM)
    # If nobody reads stderr, the launcher died before the death signal was set up.
    poller = select.poll()
    poller.register(sys.stderr, 0)
    if poller.poll(0):
        stop.ask()


if __name__ == "__main__":
    main()
