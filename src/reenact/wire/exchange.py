"""The per-tick messages `/sim/state` and `/sim/command`, and `/sim/ticks`, which batches both for the recorder.

A batch is a `UInt8MultiArray` of concatenated messages. `layout.dim` labels each as `command` or `state`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reenact.data import DEFAULT_RATES, Action, Command, GiveUp, Layout, Rates, State, Teleport
from reenact.wire.batch import decode_batch, encode_batch
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.segments import decode_segments, encode_tick, number, whole_number

_SIGNAL, _GIVE_UP = "signal/", "give_up/"
_WHEN = ("episode", "tick", "step")
_STATE = (*_WHEN, "time", "qpos", "qvel")
_COMMAND: tuple[str, ...] = (*_WHEN, "position", "kp", "kd")


@dataclass(frozen=True, slots=True)
class StampedAction:
    """A command, and the state that it answers."""

    episode: int
    tick: int
    action: Action


def encode_state(state: State) -> bytes:
    when = state.episode, state.tick, state.step, state.time
    if state.effort is not None:
        return encode_tick((*_STATE, "effort"), when, state.qpos, state.qvel, state.effort)
    return encode_tick(_STATE, when, state.qpos, state.qvel)


def decode_state(data: bytes, layout: Layout, rates: Rates = DEFAULT_RATES) -> State:
    parts = decode_segments(data)
    if (len(parts.get("qpos", ())), len(parts.get("qvel", ()))) != (layout.nq, layout.nv) or "qvel" not in parts:
        raise MalformedMessageError(f"The state lacks a qpos of {layout.nq} and a qvel of {layout.nv} numbers.")
    episode, tick, step = whole_number(parts, "episode"), whole_number(parts, "tick"), whole_number(parts, "step")
    if (effort := parts.get("effort")) is not None and len(effort) != len(layout.joint_names):
        raise MalformedMessageError(f"The state's effort does not have {len(layout.joint_names)} numbers.")
    return State(episode, tick, step, number(parts, "time"), parts["qpos"], parts["qvel"], layout, rates, effort)


def episode_of(data: bytes) -> int:
    """Return the episode number of an encoded state or command. This needs no scene."""
    return whole_number(decode_segments(data), "episode")


def encode_command(state: State, action: Action) -> bytes:
    """Encode the action that answers `state`. It takes effect at that state's physics step."""
    when = state.episode, state.tick, state.step
    if isinstance(action, Teleport):
        return encode_tick((*_WHEN, "qpos", "qvel"), when, action.qpos, action.qvel)
    if isinstance(action, GiveUp):
        return encode_tick((*_WHEN, _GIVE_UP + action.reason), when, ())
    labels, arrays = _COMMAND, [action.position, action.kp, action.kd]
    if action.velocity is not None or action.torque is not None or action.signals:
        more = {"velocity": action.velocity, "torque": action.torque}
        more |= {_SIGNAL + name: signal for name, signal in action.signals.items()}
        labels += tuple(name for name, values in more.items() if values is not None)
        arrays += [values for values in more.values() if values is not None]
    return encode_tick(labels, when, *arrays)


def decode_command(data: bytes) -> StampedAction:
    parts = decode_segments(data)
    action: Action
    try:
        if reasons := [name.removeprefix(_GIVE_UP) for name in parts if name.startswith(_GIVE_UP)]:
            action = GiveUp(reasons[0])
        elif "qpos" in parts:
            action = Teleport(parts["qpos"], parts["qvel"])
        else:
            action = Command(
                position=parts["position"],
                kp=parts["kp"],
                kd=parts["kd"],
                velocity=parts.get("velocity"),
                torque=parts.get("torque"),
                signals={name[len(_SIGNAL) :]: part for name, part in parts.items() if name.startswith(_SIGNAL)},
            )
    except KeyError as missing:
        raise MalformedMessageError(f"The command has no {missing} in its layout.dim.") from None
    return StampedAction(whole_number(parts, "episode"), whole_number(parts, "tick"), action)


type Tick = tuple[bytes | None, bytes]
"""The command that led to a state, if any, and the state."""


def encode_ticks(ticks: Sequence[Tick]) -> bytes:
    labels = ("command", "state")
    return encode_batch([(label, data) for tick in ticks for label, data in zip(labels, tick, strict=True) if data])


def decode_ticks(data: bytes) -> Iterator[Tick]:
    command = None
    for label, message in decode_batch(data):
        if label == "state":
            yield command, message
        command = message if label == "command" else None
