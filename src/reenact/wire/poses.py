"""`/joint_states` and `/tf` from states, by patching prepared bytes: building them as objects takes 2 ms."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import PHYSICS_HZ, Array, Layout, State
from reenact.geometry.poses import compose, invert
from reenact.scenes.urdf import link_names
from reenact.wire.cdr import CdrWriter, nanoseconds

POSES_HZ = 25
_TO_XYZW = [0, 1, 2, 4, 5, 6, 3]


def poses_due(state: State) -> bool:
    return state.step % (PHYSICS_HZ // POSES_HZ) == 0


def encode_transforms(seconds: float, parent: str, poses: dict[str, Array]) -> bytes:
    """A `TFMessage` of the named poses in the frame `parent`."""
    writer = CdrWriter()
    writer.uint32(len(poses))
    for child, pose in poses.items():
        writer.header(seconds, parent)
        writer.string(child)
        writer.float64s(pose[_TO_XYZW])
    return bytes(writer)


class _Template:
    """A message in which only time stamps and runs of float64 change."""

    def __init__(self, writer: CdrWriter, stamps: Sequence[int], runs: Sequence[int], run_length: int) -> None:
        self._bytes = np.frombuffer(bytes(writer), np.uint8)
        self._stamps = np.add.outer(np.array(stamps, dtype=int), np.arange(8))
        self._values = np.add.outer(np.array(runs, dtype=int), np.arange(8 * run_length)).ravel()

    def fill(self, stamps: NDArray[np.int32], values: Array) -> list[bytes]:
        messages = np.tile(self._bytes, (len(stamps), 1))
        messages[:, self._stamps] = stamps.view(np.uint8)[:, None]
        messages[:, self._values] = np.ascontiguousarray(values).reshape(len(stamps), -1).view(np.uint8)
        return [message.tobytes() for message in messages]


class PoseMessages:
    """Each body's transform is from its parent's frame, as robot_state_publisher would give it."""

    def __init__(self, model: mujoco.MjModel, layout: Layout, frame_prefix: str = "") -> None:
        self._model, self._data, self._layout = model, mujoco.MjData(model), layout
        self._parents = model.body_parentid[1:].copy()
        frames = [frame_prefix + name for name in link_names(model)]

        writer = CdrWriter()
        stamp = writer.header(0, "")
        writer.strings(layout.joint_names)
        runs = [writer.float64_sequence(np.zeros(len(layout.joint_names))) for _ in ("position", "velocity")]
        writer.float64_sequence(())
        self._joint_states = _Template(writer, [stamp], runs, len(layout.joint_names))

        writer, stamps, runs = CdrWriter(), [], []
        writer.uint32(len(self._parents))
        for child, parent in zip(frames[1:], self._parents, strict=True):
            stamps.append(writer.header(0, frames[parent]))
            writer.string(child)
            runs.append(writer.float64s(np.zeros(7)))
        self._tf = _Template(writer, stamps, runs, 7)

    def encode(self, states: Sequence[State]) -> list[tuple[bytes, bytes]]:
        """The `JointState` and the `TFMessage` of each state. Many at once cost much less each."""
        if not states:
            return []
        qpos, position, rotation = self._data.qpos, self._data.xpos, self._data.xquat
        world_from_body = np.empty((len(states), self._model.nbody, 7))
        for poses, state in zip(world_from_body, states, strict=True):
            qpos[:] = state.qpos
            mujoco.mj_kinematics(self._model, self._data)
            poses[:, :3], poses[:, 3:] = position, rotation
        parent_from_body = compose(invert(world_from_body[:, self._parents]), world_from_body[:, 1:])
        stamps = np.array([divmod(nanoseconds(state.time), 10**9) for state in states], dtype="<i4")
        joints = np.array([(state.joint_pos, state.joint_vel) for state in states])
        joint_states = self._joint_states.fill(stamps, joints)
        return list(zip(joint_states, self._tf.fill(stamps, parent_from_body[..., _TO_XYZW]), strict=True))
