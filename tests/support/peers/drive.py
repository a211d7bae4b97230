"""Pauses physics, steps it three times, resets it and lets it go on. Prints the tick after each."""

import json
import time

import rclpy
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool, Trigger

rclpy.init()
node = rclpy.create_node("driver")
ticks = []
node.create_subscription(Float64MultiArray, "/sim/state", lambda state: ticks.append(int(state.data[1])), 10)
clients = {
    name: node.create_client(SetBool if name == "pause" else Trigger, f"/sim/{name}")
    for name in ("pause", "step", "reset")
}


def spin(seconds, until=lambda: False):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not until():
        rclpy.spin_once(node, timeout_sec=0.02)


def call(name, **request):
    assert clients[name].wait_for_service(30)
    answer = clients[name].call_async(clients[name].srv_type.Request(**request))
    spin(30, answer.done)
    return answer.result().success


spin(60, lambda: len(ticks) > 20)
seen = {"step_while_running": call("step")}
call("pause", data=True)
spin(1)
seen["paused"] = ticks[-1]
for _ in range(3):
    call("step")
spin(30, lambda: ticks[-1] >= seen["paused"] + 3)
spin(0.5)
seen["stepped"] = ticks[-1]
call("reset")
spin(30, lambda: ticks[-1] == 0)
seen["reset"] = ticks[-1]
call("pause", data=False)
print(json.dumps(seen))
