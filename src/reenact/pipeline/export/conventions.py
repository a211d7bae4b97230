"""How a real robot's datasets are written: their `robot_type`, rate, and the names and units of their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reenact.config import built_in
from reenact.data import Array, ColumnUnit, Episode, Reference
from reenact.datasets import load_episode, open_reader
from reenact.datasets.lerobot.joints import COLUMNS, LeRobotJoints
from reenact.datasets.lerobot.motors import TICK_DEG, step_of
from reenact.datasets.lerobot.robot_types import servo_names
from reenact.errors import InputError, ReenactError
from reenact.pipeline.export.judging import source_settings
from reenact.pipeline.replay.models import ModelCache
from reenact.progress import say
from reenact.retarget.columns import JointColumns
from reenact.retarget.names import match_joints
from reenact.robots import Robot, robot_name, runs_xacro
from reenact.robots.couplings import joints_above
from reenact.robots.robot import arm_joints
from reenact.settings import ReplaySettings
from reenact.trace import Trace

USUAL_FPS, _LEROBOTS_FPS = 25, 30
_LEROBOTS_TYPES = {
    "so100": "so100_follower",
    "so101": "so101_follower",
    "so101_bimanual": "bi_so_follower",
    "koch": "koch_follower",
}


@dataclass(frozen=True)
class Column:
    """joint = scale × column + offset."""

    name: str
    joint: str
    scale: float = 1.0
    offset: float = 0.0
    steps: tuple[float, float] | None = None
    """The resolution of the real sensor, and one value that it gives."""
    bounds: tuple[float, ...] = ()
    """The range to which the real motor's driver clips its values."""

    def of(self, positions: Array) -> Array:
        values = (positions - self.offset) / self.scale
        if self.steps:
            step, known = self.steps
            values = known + step * np.rint((values - known) / step)
        return values.clip(min(self.bounds), max(self.bounds)) if self.bounds else values


@dataclass(frozen=True)
class Convention:
    robot_type: str | None
    fps: float
    features: Mapping[str, Sequence[Column]]
    """The columns of the state, and then those of the action."""
    declared: Mapping[str, Any] = field(default_factory=dict)
    """The `features` entries of the real dataset that this convention comes from, if any."""

    def written(self, joints: Sequence[str], state: Array, action: Array) -> dict[str, Array]:
        """Return each feature's rows, from the positions (T, J) of `joints`."""
        return {
            key: np.column_stack([column.of(rows[:, joints.index(column.joint)]) for column in columns])
            for (key, columns), rows in zip(self.features.items(), (state, action), strict=True)
        }


def convention_of(trace: Trace, moved_to: str | None) -> Convention:
    """Return the convention of the run's LeRobot dataset if it is of the same arm, or else the robot's own."""
    header, reference = trace.header, trace.reference()
    robot = _fixed_robot(trace, reference) if reference and not header.layout.root else None
    if not (robot and reference):
        return _alike(header.robot, USUAL_FPS, [Column(name, name) for name in header.layout.joint_names])
    origin = reference.origin
    is_same_kind = robot_name(origin.robot) == robot.kind if origin.robot else not reference.ik
    if is_same_kind and origin.feature and (origin.robot_type or "meta/info.json" in reference.inputs):
        try:
            return _recorded(trace, robot, moved_to or origin.dataset)
        except InputError as error:
            if moved_to:
                raise
            say(f"Warning: the columns are {robot.kind}'s own, and not those of the run's dataset. {error}")
    return _own(robot)


def _fixed_robot(trace: Trace, reference: Reference) -> Robot | None:
    """Return the run's fixed-base robot, or None if it cannot be loaded as it was in the run."""
    settings = ReplaySettings.picked_from(trace.header.settings)
    name, hands = settings.model.robot_for(reference.origin.robot), settings.model.hands or reference.hands
    if reference.is_hand_clip or hands not in (None, "none", *built_in("hand")):
        return None
    try:
        if runs_xacro(name):  # A trace may come from anyone.
            raise InputError(f"{name} leads to a xacro file, which is a program.")
        if (robot := ModelCache(settings).robot(reference)).joint_names != trace.header.layout.joint_names:
            raise InputError(f"{name} has different joints than it had in the run.")
    except ReenactError as error:
        say(f"Warning: every joint gets a column, since the run's robot is not loaded. {error}")
        return None
    return robot


def _recorded(trace: Trace, robot: Robot, dataset: str) -> Convention:
    settings = source_settings(trace, dataset).updated(start=None, duration=None)
    episodes = []
    for source in COLUMNS:
        try:
            reader = open_reader(own := settings.updated(source=source))
        except InputError as error:
            raise InputError(f"{error} If the dataset has moved, say where with --source-dataset.") from error
        if not isinstance(reader, LeRobotJoints) or settings.columns:
            raise InputError(f"{dataset} is not read by the names of its joints.")
        number = trace.header.episode if trace.header.episode in reader.episodes else reader.episodes[0]
        episodes.append(load_episode(reader, number, own))
        metadata = reader.metadata
    features, declared = {}, dict(metadata.raw_info["features"])
    for episode in episodes:
        key, columns = str(episode.origin.feature), _columns_of(episode, robot)
        if episode is episodes[0]:
            readings = dict(zip(episode.joint_names, episode.joint_pos.T, strict=True))
            columns = [replace(each, steps=_steps_of(readings[each.name])) for each in columns]
        if len(columns) != np.prod(declared[key]["shape"]):
            say(f"Warning: {key} of {dataset} has columns that are not joints of {robot.name}, which are left out.")
            declared[key] = {}
        features[key] = columns
    return Convention(metadata.info.robot_type, settings.source_fps or metadata.info.fps, features, declared)


def _steps_of(readings: Array) -> tuple[float, float] | None:
    return (step, float(readings[0])) if (step := step_of(readings)) else None


def _columns_of(episode: Episode, robot: Robot) -> list[Column]:
    """Return the episode's columns, each inverting the conversion that a replay applies."""
    try:
        joints = match_joints(episode, robot)[0]
    except InputError as error:  # That message suggests a column map, which an export does not accept.
        raise InputError(f"The dataset's {episode.origin.feature} does not name the joints of {robot.name}.") from error
    rules, columns = JointColumns(episode, robot, joints, []).rules, dict[str, Column]()
    for joint, rule in rules.items():
        offset = rule.scale * rule.unit.offset + rule.offset
        columns.setdefault(rule.column, Column(rule.column, joint, rule.slope, offset, bounds=rule.unit.bounds))
    return [columns[name] for name in episode.joint_names if name in columns]


def _own(robot: Robot) -> Convention:
    """Return LeRobot's convention in degrees for an SO or Koch arm, or else radians and an opening from 0 to 1."""
    if (kind := _LEROBOTS_TYPES.get(robot.kind)) and len(motors := servo_names(kind, len(robot.joint_names))):
        degrees, percent = ColumnUnit("rad", np.pi / 180), ColumnUnit("opening", 0.01)
        units = {name: percent if "gripper" in name else degrees for name in motors}
        blank = Episode(time=np.zeros(1), joint_names=motors, joint_pos=np.zeros((1, len(motors))), units=units)
        action = [replace(each, name=f"{each.name}.pos") for each in _columns_of(blank, robot)]
        state = [each if "gripper" in each.name else replace(each, steps=(TICK_DEG, 0.0)) for each in action]
        return Convention(kind, _LEROBOTS_FPS, dict(zip(COLUMNS.values(), (state, action), strict=True)))
    columns, shown = list[Column](), set(robot.couplings)
    for side, arm in robot.arms.items():
        columns += [Column(name, name) for name in arm_joints(robot, side) if name not in shown]
        for joint, (closed, opened) in list(arm.gripper.items())[:1]:
            columns.append(
                Column("gripper" if len(robot.arms) == 1 else f"{side}_gripper", joint, opened - closed, closed)
            )
        shown |= {*arm_joints(robot, side), *(_fingers_of(robot, side) if arm.gripper else ())}
    return _alike(
        robot.kind, USUAL_FPS, columns + [Column(name, name) for name in robot.joint_names if name not in shown]
    )


def _fingers_of(robot: Robot, side: str) -> list[str]:
    """Return every joint beyond an arm's last one, including passive joints of a closed loop."""
    model, own = robot.model, arm_joints(robot, side)
    chains = {name: joints_above(model, model.joint(name).bodyid[0]) for name in robot.joint_names}
    return [name for name, chain in chains.items() if own and model.joint(own[-1]).id in chain]


def _alike(robot_type: str, fps: float, columns: list[Column]) -> Convention:
    return Convention(robot_type, fps, dict.fromkeys(COLUMNS.values(), columns))
