"""`/clock`, `/joint_states` and `/tf` from states, by patching prepared bytes. `rosbags` is too slow for a tick."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Layout, State
from reenact.geometry.rotations import conjugate, into, matrices, multiply
from reenact.scenes.urdf import link_names
from reenact.wire.cdr import CdrWriter, nanoseconds

POSES_HZ = 25
_TO_XYZW = [0, 1, 2, 4, 5, 6, 3]


def poses_due(state: State) -> bool:
    return state.step % max(1, state.rates.physics_hz // POSES_HZ) == 0


# (16, 4): maps the pairwise products of the components of quaternions a and b to a⁻¹ b.
_QUOTIENT = multiply(conjugate(np.eye(4))[:, None], np.eye(4)).reshape(16, 4)


def _relative(origin_a: Array, turn_a: Array, origin_b: Array, turn_b: Array) -> Array:
    """Return a_from_b (..., 7), like `compose(invert(a), b)` but in a few large array operations."""
    a, b = turn_a.reshape(-1, 4), turn_b.reshape(-1, 4)
    position = into(matrices(a), (origin_b - origin_a).reshape(-1, 3))
    return np.hstack([position, (a[:, :, None] * b[:, None]).reshape(-1, 16) @ _QUOTIENT]).reshape(len(turn_a), -1, 7)


class _Template:
    """A message in which only time stamps and runs of float64 change."""

    def __init__(self, writer: CdrWriter, stamps: Sequence[int], runs: Sequence[int], run_length: int) -> None:
        # Index by 4-byte words, to which all these fields are aligned. That is four times faster than by bytes.
        self._size = len(message := bytes(writer))
        self._words = np.frombuffer(message + bytes(-self._size % 4), np.uint32)
        self._stamps = np.add.outer(np.array(stamps, dtype=int) // 4, np.arange(2))
        self._values = np.add.outer(np.array(runs, dtype=int) // 4, np.arange(2 * run_length)).ravel()

    def fill(self, stamps: NDArray[np.int32], values: Array) -> list[bytes]:
        messages = np.tile(self._words, (len(stamps), 1))
        messages[:, self._stamps] = stamps.view(np.uint32)[:, None]
        messages[:, self._values] = np.ascontiguousarray(values).reshape(len(stamps), -1).view(np.uint32)
        whole = messages.tobytes()
        return [whole[start : start + self._size] for start in range(0, len(whole), self._words.nbytes)]


def _joint_state_template(names: Sequence[str], series: int) -> _Template:
    """Return a `JointState` template with positions and velocities, and with efforts if `series` is 3."""
    writer = CdrWriter()
    stamp = writer.header(0, "")
    writer.strings(names)
    runs = [writer.float64_sequence(np.zeros(len(names) * (number < series))) for number in range(3)]
    return _Template(writer, [stamp], runs[:series], len(names))


class PoseMessages:
    """Encodes joint states and transforms. Each body is relative to its parent, as in robot_state_publisher."""

    def __init__(self, model: mujoco.MjModel, layout: Layout, frame_prefix: str = "") -> None:
        self._model, self._data, self._layout = model, mujoco.MjData(model), layout
        self._parents = model.body_parentid[1:].copy()
        frames = [frame_prefix + name for name in link_names(model)]

        self._joint_states = [_joint_state_template(layout.joint_names, series) for series in (2, 3)]

        writer, stamps, runs = CdrWriter(), [], []
        writer.uint32(len(self._parents))
        for child, parent in zip(frames[1:], self._parents, strict=True):
            stamps.append(writer.header(0, frames[parent]))
            writer.string(child)
            runs.append(writer.float64s(np.zeros(7)))
        self._tf = _Template(writer, stamps, runs, 7)

    def encode(self, states: Sequence[State]) -> list[tuple[bytes, bytes]]:
        """Return the `JointState` and the `TFMessage` of each state. Batches are much faster per state."""
        if not states:
            return []
        model, data, layout, parents = self._model, self._data, self._layout, self._parents
        qpos, qvel = np.array([state.qpos for state in states]), np.array([state.qvel for state in states])
        origins, turns = np.empty((len(states), model.nbody, 3)), np.empty((len(states), model.nbody, 4))
        own_qpos, xpos, xquat = data.qpos, data.xpos, data.xquat
        for row, origin, turn in zip(qpos, origins, turns, strict=True):
            own_qpos[:] = row
            mujoco.mj_kinematics(model, data)
            origin[:], turn[:] = xpos, xquat
        parent_from_body = _relative(origins[:, parents], turns[:, parents], origins[:, 1:], turns[:, 1:])
        stamps = np.array([divmod(nanoseconds(state.time), 10**9) for state in states], dtype="<i4")
        efforts = [np.array([state.effort for state in states])] if states[0].effort is not None else []
        joints = np.hstack([qpos[:, layout.qpos_index], qvel[:, layout.qvel_index], *efforts])
        joint_states = self._joint_states[len(efforts)].fill(stamps, joints)
        return list(zip(joint_states, self._tf.fill(stamps, parent_from_body[..., _TO_XYZW]), strict=True))


def encode_clock(seconds: float) -> bytes:
    writer = CdrWriter()
    writer.time(seconds)
    return bytes(writer)
