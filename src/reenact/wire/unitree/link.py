"""Unitree's topics over Cyclone DDS, carrying the bytes of `codec`."""

import socket
from functools import cache
from typing import Any

from reenact.errors import UnknownNameError, require

TYPES = {
    "rt/lowstate": "LowState_",
    "rt/secondary_imu": "IMUState_",
    "rt/lowcmd": "LowCmd_",
    "rt/dex3/left/state": "HandState_",
    "rt/dex3/right/state": "HandState_",
    "rt/dex3/left/cmd": "HandCmd_",
    "rt/dex3/right/cmd": "HandCmd_",
}
# A real G1 listens on these very topics. A configuration given here overrides the user's CYCLONEDDS_URI.
_LOOPBACK = """<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
<MaxAutoParticipantIndex>32</MaxAutoParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>"""


def require_packages() -> None:
    require("Unitree's DDS interface", "external", "cyclonedds", "zmq")


class Link:
    """A DDS participant, of which a process may have one per domain. It uses loopback unless `interface` is given."""

    def __init__(self, domain: int, interface: str | None = None) -> None:
        require_packages()
        from cyclonedds.domain import Domain, DomainParticipant

        config = _LOOPBACK
        if interface and interface != "lo":
            if interface not in (names := [name for _, name in socket.if_nameindex()]):
                raise UnknownNameError("network interface", interface, names)
            config = f'<General><Interfaces><NetworkInterface name="{interface}"/></Interfaces></General>'
        self._domain = Domain(domain, f"<CycloneDDS><Domain>{config}</Domain></CycloneDDS>")
        self.participant = DomainParticipant(domain)
        self._topics: dict[str, Any] = {}
        self._writers: dict[str, Any] = {}
        self._readers: dict[str, Any] = {}

    def send(self, topic: str, data: bytes) -> None:
        if topic not in self._writers:
            from cyclonedds.core import Policy, Qos
            from cyclonedds.pub import DataWriter

            # Reliable, so that any reader matches; with one sample kept, it never waits for them.
            qos = Qos(Policy.Reliability.Reliable(0), Policy.History.KeepLast(1))
            self._writers[topic] = DataWriter(self.participant, self._topic(topic), qos)
        self._writers[topic].write(_message_types()[TYPES[topic]].deserialize(data))

    def newest(self, topic: str) -> bytes | None:
        """Return the newest message since the previous call, or None."""
        return next((sample.data for sample in self._reader(topic).take() if hasattr(sample, "data")), None)

    def _reader(self, topic: str) -> Any:
        if topic not in self._readers:
            from cyclonedds.sub import DataReader

            self._readers[topic] = DataReader(self.participant, self._topic(topic))
        return self._readers[topic]

    def _topic(self, name: str) -> Any:
        from cyclonedds.topic import Topic

        if name not in self._topics:
            self._topics[name] = Topic(self.participant, name, _message_types()[TYPES[name]])
        return self._topics[name]


def final_struct(package: str, name: str, fields: dict[str, Any]) -> Any:
    """Return a DDS struct type that is final with sequential ids, like all in Unitree's IDL."""
    from cyclonedds.idl import make_idl_struct

    kind: Any = make_idl_struct(name, f"{package}.msg.dds_.{name}", fields, dataclassify=True)
    kind.__idl_annotations__.update(extensibility="final", autoid="sequential")
    return kind


@cache
def _message_types() -> dict[str, Any]:
    """Return the DDS types by name. Their fields serve only to match peers; instances hold serialised bytes."""
    from cyclonedds.idl import types

    array: Any = types.array
    sequence: Any = types.sequence
    u8, u32, f32, made = types.uint8, types.uint32, types.float32, dict[str, Any]()

    def holding(kind: Any, data: bytes, **_: object) -> Any:
        sample = object.__new__(kind)
        sample.data = data
        return sample

    def declare(name: str, **fields: Any) -> Any:
        made[name] = kind = final_struct("unitree_hg", name, fields)
        kind.serialize, kind.deserialize = lambda self, **_: self.data, classmethod(holding)
        return kind

    def floats(*names: str) -> dict[str, Any]:
        return dict.fromkeys(names, f32)

    vectors = dict.fromkeys(("gyroscope", "accelerometer", "rpy"), array[f32, 3])
    imu = declare("IMUState_", quaternion=array[f32, 4], **vectors, temperature=types.int16)
    motor_command = declare("MotorCmd_", mode=u8, **floats("q", "dq", "tau", "kp", "kd"), reserve=u32)
    modes, spare = {"mode_pr": u8, "mode_machine": u8}, array[u32, 4]
    health = {"temperature": array[types.int16, 2], "vol": f32, "sensor": array[u32, 2], "motorstate": u32}
    motor_state = declare("MotorState_", mode=u8, **floats("q", "dq", "ddq", "tau_est"), **health, reserve=spare)
    pressure = declare("PressSensorState_", pressure=array[f32, 12], temperature=array[f32, 12], lost=u32, reserve=u32)
    declare("LowCmd_", **modes, motor_cmd=array[motor_command, 35], reserve=spare, crc=u32)
    body = {"imu_state": imu, "motor_state": array[motor_state, 35], "wireless_remote": array[u8, 40]}
    declare("LowState_", version=array[u32, 2], **modes, tick=u32, **body, reserve=spare, crc=u32)
    declare("HandCmd_", motor_cmd=sequence[motor_command], reserve=spare)
    hand = {"motor_state": sequence[motor_state], "press_sensor_state": sequence[pressure], "imu_state": imu}
    power = floats("power_v", "power_a", "system_v", "device_v")
    declare("HandState_", **hand, **power, error=array[u32, 2], reserve=array[u32, 2])
    return made
