"""Unitree's messages as bytes. Building one field by field in Python would take a millisecond."""

import struct
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.robots.g1 import MUJOCO_ORDER
from reenact.wire.cdr import MalformedMessageError

BODY_MOTORS = MUJOCO_ORDER
_THUMB, _INDEX, _MIDDLE = ("thumb_0", "thumb_1", "thumb_2"), ("index_0", "index_1"), ("middle_0", "middle_1")
# The two hands number their fingers differently (xr_teleoperate, robot_hand_unitree.py).
HAND_MOTORS = {
    "left": tuple(f"left_hand_{part}_joint" for part in (*_THUMB, *_MIDDLE, *_INDEX)),
    "right": tuple(f"right_hand_{part}_joint" for part in (*_THUMB, *_INDEX, *_MIDDLE)),
}

_CDR = b"\x00\x01\x00\x00"
_SLOTS = 35
# The memory layout of the C structs, which is what the CRC covers.
_MOTOR_COMMAND = np.dtype([("mode", "u1"), ("", "V3"), ("values", "<f4", 5), ("", "V4")])
_HEALTH = [("effort", "<f4"), ("temperature", "<i2", 2), ("", "V12"), ("fault", "<u4")]
_MOTOR_STATE = np.dtype([("mode", "u1"), ("", "V3"), ("values", "<f4", 2), ("", "V4"), *_HEALTH, ("", "V16")])
_IMU = struct.Struct("<4f3f3f3fh")
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class Imu:
    quaternion: Array
    gyroscope: Array


@dataclass(frozen=True)
class LowState:
    milliseconds: int
    imu: Imu
    motors: Array
    """(29, 2): position and velocity."""
    machine: int = 0
    """`mode_machine`, the variant of the G1."""
    efforts: Array = field(default_factory=lambda: np.zeros(len(BODY_MOTORS)))
    temperatures: Array = field(default_factory=lambda: np.zeros((len(BODY_MOTORS), 2)))
    """(29, 2) in °C: of the casing, and of the winding."""
    faults: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(len(BODY_MOTORS), np.uint32))
    """`motorstate`: 0 for a healthy motor."""


def crc32(memory: bytes) -> int:
    """Return Unitree's CRC: polynomial 0x04C11DB7 over 32-bit words, highest bit first (zlib's, bit-reversed)."""
    mirrored = np.frombuffer(memory, "<u4").byteswap().tobytes().translate(_REVERSED)
    return int.from_bytes((zlib.crc32(mirrored) ^ 0xFFFFFFFF).to_bytes(4, "little").translate(_REVERSED), "big")


def encode_low_state(state: LowState) -> bytes:
    head = struct.pack("<8xxB2xI", state.machine, state.milliseconds % 2**32) + encode_imu(state.imu)[4:]
    health = {"effort": state.efforts, "temperature": state.temperatures, "fault": state.faults}
    return _sealed(head, _motors(_MOTOR_STATE, state.motors, _SLOTS, **health) + bytes(40 + 16))


def decode_low_state(data: bytes) -> LowState:
    head, motors = _unsealed(data, 16 + _IMU.size, _MOTOR_STATE, 40 + 16)
    machine, milliseconds = struct.unpack_from("<9xB2xI", head)
    values = np.array(_IMU.unpack_from(head, 16))
    joints, efforts, heat = (motors[name].astype(np.float64) for name in ("values", "effort", "temperature"))
    return LowState(milliseconds, Imu(values[:4], values[4:7]), joints, machine, efforts, heat, motors["fault"])


def encode_low_command(motors: Array, machine: int = 0) -> bytes:
    """Encode `motors` (29, 5): position, velocity, torque, kp and kd."""
    return _sealed(bytes([0, machine]), _motors(_MOTOR_COMMAND, motors, _SLOTS) + bytes(16))


def decode_low_command(data: bytes) -> Array:
    return np.asarray(_unsealed(data, 2, _MOTOR_COMMAND, 16)[1]["values"], np.float64)


def encode_imu(imu: Imu) -> bytes:
    return _CDR + _IMU.pack(*imu.quaternion, *imu.gyroscope, *[0.0] * 6, 0)


def encode_hand_state(motors: Array) -> bytes:
    """Encode `motors` (7, 2): position and velocity."""
    no_pressure_sensors, imu, power_and_errors = bytes(4), bytes(_IMU.size + 2), bytes(32)
    return _CDR + struct.pack("<I", 7) + _motors(_MOTOR_STATE, motors, 7) + no_pressure_sensors + imu + power_and_errors


def decode_hand_state(data: bytes) -> Array:
    """Return the position and velocity of each motor, shape (7, 2)."""
    return _hand_motors(data, _MOTOR_STATE)


def encode_hand_command(motors: Array) -> bytes:
    """Encode `motors` (7, 5), as for the body. A Dex3 motor's mode is its number, with bit 4 for "driven"."""
    return _CDR + struct.pack("<I", 7) + _motors(_MOTOR_COMMAND, motors, 7, mode=np.arange(7) | 0x10) + bytes(16)


def decode_hand_command(data: bytes) -> Array:
    return _hand_motors(data, _MOTOR_COMMAND)


def _hand_motors(data: bytes, kind: np.dtype[np.void]) -> Array:
    if len(data) < 8 + 7 * kind.itemsize or data[4:8] != struct.pack("<I", 7):
        raise MalformedMessageError("The hand's message does not have seven motors.")
    return np.frombuffer(data, kind, 7, 8)["values"].astype(np.float64)


def _motors(kind: np.dtype[np.void], values: Array, slots: int, **fields: object) -> bytes:
    motors = np.zeros(slots, kind)
    for name, each in ({"mode": 1, "values": values} | fields).items():
        motors[name][: len(values)] = each
    return motors.tobytes()


def _sealed(head: bytes, rest: bytes) -> bytes:
    """Return CDR with a CRC. The C struct has two padding bytes after `head`; CDR has them after the first mode."""
    return _CDR + head + rest[:2] + rest[4:] + struct.pack("<I", crc32(head + bytes(2) + rest))


def _unsealed(data: bytes, head_size: int, kind: np.dtype[np.void], tail_size: int) -> tuple[bytes, NDArray[Any]]:
    end = 4 + head_size + _SLOTS * kind.itemsize - 2 + tail_size
    if len(data) < end + 4 or not data[1] & 1:
        raise MalformedMessageError("The message is too short, or not little-endian.")
    head = bytearray(data[4 : 4 + head_size])
    head[10:12] = bytes(len(head[10:12]))
    rest = bytearray(data[4 + head_size : 6 + head_size] + bytes(2) + data[6 + head_size : end])
    # Padding is zero in the sender's struct, but arbitrary on the wire.
    np.frombuffer(rest, np.uint8, _SLOTS * kind.itemsize).reshape(_SLOTS, -1)[:, 1:4] = 0
    if crc32(bytes(head) + bytes(2) + rest) != struct.unpack_from("<I", data, end)[0]:
        raise MalformedMessageError("The message fails its CRC.")
    return bytes(head), np.frombuffer(rest, kind, len(BODY_MOTORS))
