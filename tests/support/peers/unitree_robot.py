"""A G1 written with Unitree's own types. Its joints follow at once, and after 40 new commands a knee has a fault."""

import json
import time

from cyclonedds.core import Policy, Qos
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk import crc, participant
from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_api.msg import dds_ as api
from unitree_sdk2py.idl.unitree_hg.msg import dds_ as hg


def topic(name, kind):
    return participant, Topic(participant, name, kind)


states = DataWriter(*topic("rt/lowstate", hg.LowState_))
commands = DataReader(*topic("rt/lowcmd", hg.LowCmd_), Qos(Policy.History.KeepLast(2000)))
requests = DataReader(*topic("rt/api/motion_switcher/request", api.Request_))
responses = DataWriter(*topic("rt/api/motion_switcher/response", api.Response_))
low = default.unitree_hg_msg_dds__LowState_()
low.mode_machine, low.imu_state.quaternion = 15, [1.0, 0, 0, 0]
for number, motor in enumerate(low.motor_state):
    motor.tau_est, motor.temperature = float(number), [84, 119]
low.motor_state[16].q, low.motor_state[23].q = 0.3, -0.3
print("ready", flush=True)

heard, deadline = [], time.monotonic() + 60
while time.monotonic() < deadline:
    for request in requests.take():
        if isinstance(request, api.Request_) and request.header.identity.api_id == 1001:
            header = api.ResponseHeader_(request.header.identity, api.ResponseStatus_(0))
            responses.write(api.Response_(header, '{"form":"0","name":""}', []))
    heard += [each for each in commands.take(2000) if isinstance(each, hg.LowCmd_)]
    if heard and not heard[-1].motor_cmd[0].kp:
        break
    for motor, wanted in zip(low.motor_state, heard[-1].motor_cmd if heard else (), strict=False):
        motor.q = wanted.q
    low.motor_state[3].motorstate = 0x200 * (len({each.crc for each in heard}) > 40)
    low.tick += 7
    low.crc = crc.Crc(low)
    states.write(low)
    time.sleep(0.002)
held = [each for each in heard if each.motor_cmd[0].kp]
summary = {"kp": [motor.kp for motor in held[0].motor_cmd[:29]], "machine": held[0].mode_machine}
print(json.dumps(summary | {"repeats": len(held) / len({each.crc for each in held})}), flush=True)
