"""A controller written with Unitree's own message types and CRC. It echoes what it hears, then commands the knee."""

import json
import time

from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk import crc, participant
from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_hg.msg import dds_ as hg

kinds = {"rt/lowstate": hg.LowState_, "rt/secondary_imu": hg.IMUState_, "rt/dex3/right/state": hg.HandState_}
readers = {name: DataReader(participant, Topic(participant, name, kind)) for name, kind in kinds.items()}
body = DataWriter(participant, Topic(participant, "rt/lowcmd", hg.LowCmd_))
hand = DataWriter(participant, Topic(participant, "rt/dex3/right/cmd", hg.HandCmd_))

heard, deadline = {}, time.monotonic() + 60
while len(heard) < len(readers) and time.monotonic() < deadline:
    heard |= {name: sample for name, reader in readers.items() for sample in reader.take()}
    time.sleep(0.01)
low = heard["rt/lowstate"]
summary = {
    "crc_matches": crc.Crc(low) == low.crc,
    "q": [motor.q for motor in low.motor_state[:29]],
    "pelvis": list(low.imu_state.quaternion),
    "torso": list(heard["rt/secondary_imu"].quaternion),
    "fingers": [motor.q for motor in heard["rt/dex3/right/state"].motor_state],
}
print(json.dumps(summary), flush=True)

command, fingers = default.unitree_hg_msg_dds__LowCmd_(), default.unitree_hg_msg_dds__HandCmd_()
for motor, q in zip(command.motor_cmd, summary["q"], strict=False):
    motor.mode, motor.q, motor.kp, motor.kd = 1, q, 200.0, 4.0
command.motor_cmd[3].tau, command.motor_cmd[3].dq = 1.5, 0.25
command.crc = crc.Crc(command)
fingers.motor_cmd[3].q, fingers.motor_cmd[3].kp = 0.75, 1.5
while time.monotonic() < deadline:
    body.write(command)
    hand.write(fingers)
    time.sleep(0.02)
