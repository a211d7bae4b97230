"""What the hand-written codec and rclpy's private calls save in a tick, against `rosbags` and rclpy's executor."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable

import numpy as np
from harness import REENACT, show

from reenact.data import Command, State
from reenact.robots import load_robot
from reenact.ros.isolation import free_domain
from reenact.wire import topics
from reenact.wire.displays import encode_transforms, jazzy_types
from reenact.wire.exchange import decode_command, decode_state, encode_command, encode_state
from reenact.wire.poses import PoseMessages

EXCHANGES = 3000
ROBOT = load_robot("g1")
STATE = State(0, 1, 4, 0.02, ROBOT.model.qpos0, np.zeros(ROBOT.layout.nv), ROBOT.layout)
COMMAND = Command(position=ROBOT.home, kp=ROBOT.home, kd=ROBOT.home)


def microseconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=300, repeat=5)) / 300 * 1e6


def compare(what: str, ours: float, peer: float) -> None:
    show(what, f"{ours:.0f} against {peer:.0f} µs, {peer / ours:.1f}× faster")


def by_rosbags(data: bytes) -> Callable[[], object]:
    """Build the message from its arrays, serialise it, and take it apart again."""
    types, kind = jazzy_types(), topics.STATE.type
    example = types.deserialize_cdr(data, kind)
    sizes = {dimension.label: dimension.size for dimension in example.layout.dim}
    arrays = np.split(example.data, np.cumsum(list(sizes.values()))[:-1])

    def work() -> object:
        dimensions = [type(example.layout.dim[0])(label, size, size) for label, size in sizes.items()]
        message = type(example)(type(example.layout)(dimensions, 0), np.concatenate(arrays))
        taken, start, parts = types.deserialize_cdr(bytes(types.serialize_cdr(message, kind)), kind), 0, {}
        for dimension in taken.layout.dim:
            parts[dimension.label] = taken.data[start : (start := start + dimension.size)]
        return parts

    return work


def codecs() -> None:
    ours = microseconds(lambda: decode_state(encode_state(STATE), STATE.layout))
    ours += microseconds(lambda: decode_command(encode_command(STATE, COMMAND)))
    peer = sum(microseconds(by_rosbags(data)) for data in (encode_state(STATE), encode_command(STATE, COMMAND)))
    compare("a state and a command, against rosbags", ours, peer)
    messages, poses = (
        PoseMessages(ROBOT.model, ROBOT.layout),
        {f"link_{n}": np.eye(7)[3] for n in range(ROBOT.model.nbody - 1)},
    )
    ours = microseconds(lambda: messages.encode([STATE] * 50)) / 50
    compare(
        "/tf and /joint_states, against /tf alone by rosbags",
        ours,
        microseconds(lambda: encode_transforms(0, "a", poses)),
    )


def exchange(role: str, way: str) -> None:
    """One end of a lock-step exchange. The one that asks prints the microseconds of a round trip."""
    import rclpy
    from std_msgs.msg import Float64MultiArray

    from reenact.ros.polling import PolledSubscription

    rclpy.init()
    node, data, heard = rclpy.create_node(role), encode_state(STATE), list[bytes]()
    own, other = ("ask", "answer") if role == "ask" else ("answer", "ask")
    publisher = node.create_publisher(Float64MultiArray, own, 10)
    if way == "polled":
        take = PolledSubscription(node, Float64MultiArray, other, 10).expect
    else:
        node.create_subscription(Float64MultiArray, other, heard.append, 10, raw=True)
        (executor := rclpy.executors.SingleThreadedExecutor()).add_node(node)

        def take() -> bytes | None:
            executor.spin_once(0.02)
            return heard.pop() if heard else None

    deadline, times = time.monotonic() + 60, []
    while len(times) < EXCHANGES and time.monotonic() < deadline:
        began = time.perf_counter()
        if role == "ask":
            publisher.publish(data)
        if take():
            times += [time.perf_counter() - began] * (role == "ask")
            if role == "answer":
                publisher.publish(data)
    print(np.median(times) * 1e6)


def round_trip(way: str) -> float:
    environment = os.environ | {"ROS_DOMAIN_ID": str(free_domain())}
    command = [*REENACT, "ros2", "python", __file__]
    with subprocess.Popen([*command, "answer", way], env=environment) as answering:
        try:
            return float(subprocess.check_output([*command, "ask", way], env=environment))
        finally:
            answering.kill()


if __name__ == "__main__" and sys.argv[1:]:
    exchange(*sys.argv[1:])
elif __name__ == "__main__":
    codecs()
    compare("a round trip over DDS, against the executor", round_trip("polled"), round_trip("executor"))
