"""A bag's joint states as one series for each joint, on a clock that can be trusted."""

import itertools
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.wire.bags.storage import Bag

JOINTS, TF = "sensor_msgs/msg/JointState", "tf2_msgs/msg/TFMessage"
_CONTROLLER = "control_msgs/msg/JointTrajectoryControllerState"
_MOST_VALUES = 100_000_000
_SECOND = 10**9
# Arms' drivers send at up to 1 kHz, and legged robots' at 2.
_FASTEST_DRIVER_HZ = 2500
# Radians or metres by which two publishers of one joint may differ and still be taken for the same.
_AGREEMENT = 0.05


@dataclass(frozen=True)
class JointSeries:
    time: Array
    """(N,) seconds from the bag's first joint state, rising."""
    position: Array
    velocity: Array
    effort: Array
    """Position, velocity and effort are each (N,). The last two are NaN where they were not sent."""


@dataclass(frozen=True)
class JointLog:
    topic: str
    joints: dict[str, JointSeries]
    time: Array
    """(T,) every time at which any joint was sent."""
    logged: np.ndarray
    """(T,) the bag's own time of each, in nanoseconds."""
    urdf: str
    """The text on /robot_description, if any."""
    notes: list[str]
    has_clock: bool = True
    """False if the messages were written in one burst and have no usable stamps."""

    def no_clock(self, bag: Bag) -> str:
        return (
            f"{bag.path}: the {len(self.time)} messages on {self.topic} were written within {self.time[-1]:.3g} s, and "
            "their stamps give no other times."
        )


class _Publisher:
    """The messages that list the same joints in the same order."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names, self._clocks, self._values = list(names), array("q"), array("d")

    def add(self, logged: int, message: Any) -> None:
        self._clocks.extend((int(message.header.stamp.sec) * _SECOND + int(message.header.stamp.nanosec), logged))
        for part in (message.position, message.velocity, message.effort):
            self._values.extend(part[: len(self.names)] if len(part) >= len(self.names) else [np.nan] * len(self.names))

    def finish(self) -> None:
        self.stamps, self.logged = np.array(self._clocks).reshape(-1, 2).T
        self.values = np.frombuffer(self._values).reshape(-1, 3, len(self.names))

    def keep(self, rows: Any) -> None:
        self.stamps, self.logged, self.values = self.stamps[rows], self.logged[rows], self.values[rows]


def read_joint_log(bag: Bag, topic: str | None, flag: str = "--topic") -> JointLog:
    """Read the joint states on `topic`. `flag` is the option that named it, for error messages.

    If `topic` carries a trajectory controller's state, its desired positions are read.
    """
    by_topic, texts, count = defaultdict[str, dict[tuple[str, ...], _Publisher]](dict), {}, 0
    unnamed = Counter[str]()
    asked = topic and _rooted(topic)

    def wanted(name: str, kind: str) -> bool:
        is_description = kind == "std_msgs/msg/String" and name.endswith("/robot_description")
        is_controller = kind == _CONTROLLER and asked == _rooted(name)
        return is_description or is_controller or (kind == JOINTS and asked in (None, _rooted(name)))

    for name, logged, message in bag.messages(wanted):
        try:
            if bag.topics[name] == _CONTROLLER:
                message = _aim_of(message)
            if bag.topics[name] not in (JOINTS, _CONTROLLER):
                texts[name] = message.data
            elif names := tuple(message.name[: len(message.position)]):
                publishers = by_topic[name]
                (publishers.get(names) or publishers.setdefault(names, _Publisher(names))).add(logged, message)
                count += len(names)
            elif len(message.position):
                unnamed[name] += 1
        except (AttributeError, TypeError, OverflowError) as error:  # A bag has its own definitions of its types.
            raise InputError(f"{bag.path}: the type of {name} is not as ROS defines it. Copy the bag again.") from error
        if count > _MOST_VALUES:
            raise InputError(f"{bag.path} has more than {_MOST_VALUES:,} joint positions, the limit. Split it.")
    if unnamed and not by_topic:
        raise InputError(
            f"{bag.path}: the messages on {', '.join(sorted(unnamed))} have positions, but name no joints. "
            "Record them again with their `name` filled in, or save the positions as a CSV file for --columns."
        )
    chosen, notes = _choose_topic(bag, list(by_topic), asked, flag), bag.notes
    if unnamed[chosen]:
        notes.append(f"Warning: {unnamed[chosen]} messages on {chosen} name no joints, and are left out.")
    publishers_of_topic = list(by_topic[chosen].values())
    urdf = texts.get(chosen.rpartition("/")[0] + "/robot_description") or next(iter(texts.values()), "")
    joints, time, logged = _merged(chosen, publishers_of_topic, notes)
    is_bags_clock = np.allclose(time, (logged - logged[0]) / _SECOND, rtol=0, atol=1e-9)
    steps = max((len(series.time) - 1 for series in joints.values()), default=0)
    is_burst = is_bags_clock and steps > _FASTEST_DRIVER_HZ * time[-1]
    return JointLog(chosen, joints, time, logged, urdf, notes, has_clock=not is_burst)


def _aim_of(state: Any) -> Any:
    """Return a controller's desired positions as a joint state. ROS 2 has renamed `desired` to `reference`."""
    aim = state.reference if hasattr(state, "reference") else state.desired
    return SimpleNamespace(header=state.header, name=state.joint_names, position=aim.positions, velocity=(), effort=())


def _rooted(topic: str) -> str:
    """Return the name with a leading slash, which ROS 1 bags may omit."""
    return "/" + topic.lstrip("/")


def _choose_topic(bag: Bag, heard: list[str], asked: str | None, flag: str) -> str:
    if usual := heard if len(heard) == 1 else [name for name in heard if _rooted(name) == "/joint_states"]:
        return usual[0]
    kinds = (JOINTS, _CONTROLLER) if asked else (JOINTS,)
    others = [name for name, kind in bag.topics.items() if kind in kinds and _rooted(name) != asked]
    if others and (heard or asked):
        raise InputError(f"{bag.path} has joint states on {', '.join(others)}. Choose one with {flag}.")
    listed = ", ".join(f"{name} ({kind})" for name, kind in sorted(bag.topics.items()))
    needs = f"It needs messages on /joint_states ({JOINTS}), and /robot_description or --robot."
    raise InputError(" ".join([f"{bag.path} holds no robot state. Its topics: {listed}. {needs}", *bag.notes]))


def _merged(topic: str, publishers: list[_Publisher], notes: list[str]) -> tuple[dict[str, JointSeries], Array, Any]:
    for publisher in publishers:
        publisher.finish()
        _drop_idle_rival(topic, publisher, notes)
    for pair in itertools.combinations(publishers[:20], 2):
        _settle_rivals(topic, *pair, notes)
    publishers = [each for each in publishers if any(each.names)]
    if fault := _fault_of_stamps(publishers):
        notes.append(f"The stamps of {topic} {fault}, so the bag's times are used.")
    clocks = [each.logged if fault else each.stamps for each in publishers]
    times, first = np.unique(np.concatenate(clocks), return_index=True)
    parts = defaultdict(list)
    for publisher, clock in zip(publishers, clocks, strict=True):
        for column, name in enumerate(publisher.names):
            rows = np.column_stack([(clock - times[0]) / _SECOND, publisher.values[:, :, column]])
            parts[name].append(rows[np.isfinite(rows[:, 1])])
    joints = {}
    for name, rows in ((name, np.vstack(each)[::-1]) for name, each in parts.items() if name):
        if len(rows):  # Of several messages with one time, the last is kept.
            joints[name] = JointSeries(*rows[np.unique(rows[:, 0], return_index=True)[1]].T)
    return joints, (times - times[0]) / _SECOND, np.concatenate([each.logged for each in publishers])[first]


def _fault_of_stamps(publishers: list[_Publisher]) -> str | None:
    """Return why the header stamps are unusable, or None. Simulated time that drifts or pauses is still usable."""
    for each in publishers:
        steps, waits = np.diff(each.stamps), np.diff(each.logged)
        if not each.stamps.any() or (steps < 0).any():
            return "are unset or out of order"
        moved = np.abs(np.diff(each.values[:, 0], axis=0)).max(axis=1, initial=0) > 0
        if len(steps) and (not steps.any() or ((steps == 0) & moved & (waits > 0)).mean() > 0.05):
            return "stand still"
        if (steps > _SECOND + 20.0 * waits).any() and steps.max() > 20 * np.median(steps):
            return "jump"
    lags = [np.median(each.logged - each.stamps) for each in publishers]
    spread = max(np.ptp(each.logged - each.stamps) for each in publishers)
    return "come from different clocks" if np.ptp(lags) > _SECOND + spread else None


def _settle_rivals(topic: str, first: _Publisher, second: _Publisher, notes: list[str]) -> None:
    """If two publishers disagree about the same joints at the same time, keep the one that moves more."""
    shared = [name for name in first.names if name and name in second.names]
    during = (first.logged >= second.logged.min()) & (first.logged <= second.logged.max())
    if not shared or during.sum() < 3:
        return
    ours, theirs = (each.values[:, 0, [each.names.index(name) for name in shared]] for each in (first, second))
    between = np.column_stack([np.interp(first.logged[during], second.logged, column) for column in theirs.T])
    if np.mean(np.abs(ours[during] - between).max(axis=1) > _AGREEMENT) > 0.2:
        stiller = first if np.ptp(ours, axis=0).sum() < np.ptp(theirs, axis=0).sum() else second
        stiller.names = ["" if name in shared else name for name in stiller.names]
        notes.append(_disagreement(topic, shared))


def _drop_idle_rival(topic: str, publisher: _Publisher, notes: list[str]) -> None:
    """Drop the constant pose that a forgotten joint_state_publisher sends between the real robot's messages."""
    positions = publisher.values[:, 0]
    leaps = np.flatnonzero(np.abs(np.diff(positions, axis=0)).max(axis=1, initial=0) > _AGREEMENT)
    if len(leaps) < 10:
        return
    poses, counts = np.unique(positions[np.union1d(leaps, leaps + 1)], axis=0, return_counts=True)
    is_idle = (positions == poses[counts.argmax()]).all(axis=1)
    moves = np.abs(np.diff(positions[~is_idle], axis=0)).max(axis=1, initial=0)
    if (is_idle[leaps] | is_idle[leaps + 1]).mean() > 0.9 and moves.any():
        publisher.keep(~is_idle)
        notes.append(_disagreement(topic, publisher.names))


def _disagreement(topic: str, joints: list[str]) -> str:
    return f"Warning: two sources on {topic} disagree about {', '.join(joints)}. The one that moves is taken."
