"""A controller written with Unitree's own message types and CRC. It echoes what it hears, then commands the knee."""

import json
import sys
import time
import types

folder, domain = sys.argv[1], int(sys.argv[2])
# The package's top __init__ imports parts that its wheel lacks.
for name in ("unitree_sdk2py", "unitree_sdk2py.utils"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [f"{folder}/{name.replace('.', '/')}"]

import ctypes  # noqa: E402
from unittest import mock  # noqa: E402

from cyclonedds.domain import Domain, DomainParticipant  # noqa: E402
from cyclonedds.pub import DataWriter  # noqa: E402
from cyclonedds.sub import DataReader  # noqa: E402
from cyclonedds.topic import Topic  # noqa: E402
from unitree_sdk2py.idl import default  # noqa: E402
from unitree_sdk2py.idl.unitree_hg.msg import dds_ as hg  # noqa: E402
from unitree_sdk2py.utils.crc import CRC  # noqa: E402

with mock.patch.object(ctypes, "CDLL"):
    crc = CRC()
crc.platform = "pure Python"
loopback = Domain(
    domain,
    """<CycloneDDS><Domain><General><Interfaces><NetworkInterface name="lo"/></Interfaces>
    <AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>""",
)
participant = DomainParticipant(domain)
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
