"""Checks a rehearsed episode and, if told to move, runs it on the real robot."""

import shlex
import signal
import time
from typing import Any

from std_srvs.srv import Trigger

from reenact.errors import INTERRUPTED, ReenactError
from reenact.hardware.arms import ArmsRun
from reenact.hardware.checks import Rehearsal
from reenact.hardware.g1 import G1Run
from reenact.interrupts import STOP_SIGNALS
from reenact.pipeline.output import check_free, output_folder
from reenact.ros.arms import RosArms
from reenact.ros.node import Node
from reenact.settings import HardwareSettings
from reenact.trace.folders import episode_folder
from reenact.wire.unitree.link import Link

_CTRL_C, _SERVICE = "interrupted", "robot/stop was called"


def serve(node: Node[HardwareSettings]) -> int:
    settings, asked = node.settings, list[str]()
    rehearsal = Rehearsal(settings)
    print(*(checks := list(rehearsal.checks())), sep="\n", flush=True)
    rehearsal.require(checks)
    if not settings.move:
        print("Dry run: nothing was sent. To move the robot, add --move and --network INTERFACE.")
        return 0

    def stop_asked() -> str | None:
        return asked[0] if asked else None

    def on_stop(_: Any, response: Any) -> Any:
        asked.append(_SERVICE)
        response.success = True
        return response

    node.rclpy.create_service(Trigger, "robot/stop", on_stop)
    run: ArmsRun | G1Run
    if rehearsal.is_g1:
        run = G1Run(rehearsal, Link(rehearsal.hardware.domain, settings.network), stop_asked)
    else:
        run = ArmsRun(rehearsal, RosArms(node.rclpy, rehearsal.hardware), stop_asked)
    print(*(checks := run.checks()), sep="\n", flush=True)
    rehearsal.require(checks)
    out = output_folder(settings.out)
    check_free(out, [episode_folder(out, rehearsal.reference.episode)])

    # From here a signal only sets a flag, so that no exception can interrupt the stopping of the robot.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: asked.append(_CTRL_C))
    folder, stopped_by = run.run(out)
    if stopped_by == _SERVICE:  # The service's caller hangs if this process exits before the response arrives.
        time.sleep(1)
    compare = shlex.join(["reenact", "compare", settings.trace, str(folder)])
    print(f"{folder}\nTo plot it against the rehearsal: {compare}")
    if stopped_by not in (None, _CTRL_C):
        raise ReenactError(f"Stopped: {stopped_by}.")
    return INTERRUPTED if stopped_by else 0
