"""Converting an episode's columns to a robot's joint positions, according to each joint's type."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reenact.data import Array, ColumnUnit, Episode
from reenact.data.column_unit import RAD_PER_DEG
from reenact.errors import InputError
from reenact.retarget.names import gripper_roles, plain_name
from reenact.robots import EndEffector, Robot, with_followers
from reenact.robots.urdf_limits import LOCKED_PLAY

NOTED_EXCESS = 0.05
# Retargeted motion overshoots by a few degrees. Nothing but wrong units or columns overshoots by a right angle.
REFUSED_EXCESS = np.pi / 2
_NOT_DEGREES_EXCESS = 0.3
# A real gripper exceeds its calibrated ends by up to this fraction of its travel.
_SLACK = 0.25
# A column that always stays further below 0 than this fraction is not an opening.
_CLOSED = 0.05
# Measured from 0.5. A leader's trigger moves beyond the follower's ends, so actions overshoot more than states.
_FARTHEST_OPENING = 1.25


class Rule(NamedTuple):
    """Converts a column to a joint position: `scale × value + offset`, where `value` is `unit.of(column)`."""

    column: str
    unit: ColumnUnit
    scale: float = 1.0
    offset: float = 0.0

    @property
    def slope(self) -> float:
        """The factor that converts the column's velocities."""
        return self.scale * self.unit.scale


class JointColumns:
    """Applies each column's unit. That happens only here, because only the robot knows each joint's type."""

    def __init__(self, episode: Episode, robot: Robot, columns: Mapping[str, int], notes: list[str]) -> None:
        self._robot, self._notes = robot, notes
        self.rules: dict[str, Rule] = {}
        """The conversion rule of each joint."""
        self._is_opening: dict[str, tuple[float, float]] = {}
        aliases = {plain_name(name): alias for name, alias in robot.config.aliases.items()}
        for joint, place in columns.items():
            unit = episode.units.get(name := episode.joint_names[place], ColumnUnit())
            values = unit.of(episode.joint_pos[:, place])
            alias = None if name == joint else aliases.get(plain_name(name))
            arm = next((arm for arm in robot.arms.values() if joint in arm.gripper), None)
            turns = unit.kind == "deg" and not robot.slides[robot.index([joint])[0]]
            if unit.kind == "deg" and not turns:
                notes.append(f"{joint} slides, so its column is not taken as degrees.")
            seen = np.r_[values.min(), values.max(), unit.extent]
            if share := self._share(name, joint, unit.kind, seen, RAD_PER_DEG if turns else 1.0, arm):
                _check_opening(episode.source, name, share * values)
                self._add_opening(Rule(name, unit, share), joint, arm)
                continue
            rule = Rule(name, replace(unit, kind="rad", scale=unit.scale * RAD_PER_DEG) if turns else unit)
            if alias is not None and not isinstance(alias, str):
                rule = rule._replace(scale=alias.sign, offset=float(np.radians(alias.offset_deg)))
            self.rules[joint] = rule

    @property
    def bounds(self) -> dict[str, Array]:
        """The lower and upper bound (2,) of each joint whose column has bounds."""
        rules = {joint: rule for joint, rule in self.rules.items() if rule.unit.bounds}
        ends = {
            joint: rule.scale * rule.unit.of(np.array(rule.unit.bounds)) + rule.offset for joint, rule in rules.items()
        }
        return {joint: np.sort(each) for joint, each in ends.items()}

    def positions(self, columns: Mapping[str, Array]) -> dict[str, Array]:
        """Return the positions by joint, for the given columns and for the joints that are coupled to them."""
        joints = {}
        for joint, (name, unit, scale, offset) in self.rules.items():
            if name in columns:
                values = ColumnUnit(scale=scale, offset=offset).of(unit.of(columns[name]))
                ends = self._is_opening.get(joint)
                joints[joint] = values.clip(min(ends), max(ends)) if ends else self._unwrapped(joint, values)
        return with_followers(joints, self._robot.couplings)

    def _share(
        self, name: str, joint: str, kind: str, values: Array, to_joint: float, arm: EndEffector | None
    ) -> float | None:
        """Return the factor from a gripper's values to its opening; None if `to_joint` gives the joint's position."""
        if kind == "opening":
            return 1.0
        if not arm or kind == "rad":
            return None
        is_role = plain_name(name) != plain_name(joint) and plain_name(name) in gripper_roles(self._robot)
        if kind == "m":
            return 1 / arm.width_m if is_role else None
        (low, high), least, most = sorted(arm.gripper[joint]), values.min(), values.max()
        slack = _SLACK * (high - low)
        if not is_role and low - slack <= to_joint * least and to_joint * most <= high + slack:
            return None
        guesses = {"its width in metres": arm.width_m, "0 to 1 over its travel": 1, "0 to 100 over its travel": 100}
        for meaning, full in list(guesses.items())[not is_role :]:
            if -_SLACK * full <= least and -_CLOSED * full <= most <= (1 + _SLACK) * full:
                self._notes.append(f"{name} is taken as {meaning}, with 0 closed (--columns to change).")
                return 1 / full
        return None

    def _add_opening(self, rule: Rule, joint: str, arm: EndEffector | None) -> None:
        travel = arm.gripper if arm else {joint: tuple(self._robot.limits[self._robot.index([joint])[0]])}
        for finger, (closed, opened) in travel.items():
            if not abs(opened - closed) < 2 * np.pi - 0.01:  # Some URDFs give every servo a whole turn or two.
                raise InputError(
                    f"{rule.column} is a fraction of a travel, but {finger} of {self._robot.name} has no limits, "
                    "or makes a full turn. Give its closed and open positions under `arms.NAME.gripper` in a robot's "
                    "YAML file."
                )
            self.rules[finger] = rule._replace(scale=rule.scale * (opened - closed), offset=closed)
            self._is_opening[finger] = closed, opened

    def _unwrapped(self, joint: str, values: Array) -> Array:
        """Unwrap a continuous joint that was logged within one turn, as resampling would spin it back at each wrap."""
        place = self._robot.index([joint])[0]
        low, high = self._robot.limits[place]
        if self._robot.slides[place] or high - low < 2 * np.pi - 0.01 or np.ptp(values) > 2 * np.pi + 0.01:
            return values
        whole = np.unwrap(values)
        if np.abs(whole - values).max() < 1 or whole.min() < low or whole.max() > high:
            return values
        if (note := f"{joint} is logged within one turn, and is unwrapped.") not in self._notes:
            self._notes.append(note)
        return whole


def _check_opening(source: str, name: str, openings: Array) -> None:
    """Refuse a column that is not an opening, which clipping to the gripper's travel would otherwise hide."""
    if np.abs(openings - 0.5).max() > _FARTHEST_OPENING:
        raise InputError(
            f"{source}: {name} is read as a gripper's opening from 0 to 1, but runs from {openings.min():.3g} to "
            f"{openings.max():.3g}. Check --robot, or give its `scale` and `offset` in --columns."
        )


def check_ranges(episode: Episode, robot: Robot, joints: Mapping[str, Array], names: Mapping[str, str]) -> list[str]:
    """Refuse values far outside the joints' ranges, and note those slightly outside. `names` maps joints to columns."""
    if not joints:
        return []
    places = robot.index(joints)
    # A locked joint's range says nothing of the unit, so its motion is left to the verdict.
    stops = robot.stops[places]
    lower, upper = np.where(np.diff(stops) < 3 * LOCKED_PLAY, (-np.inf, np.inf), stops).T
    least, most = np.array([(values.min(), values.max()) for values in joints.values()]).T
    excess = np.maximum(lower - least, most - upper)
    # A joint that follows another has no column to name.
    worst = int(np.where([joint in names for joint in joints], excess, -np.inf).argmax())
    if excess[worst] > REFUSED_EXCESS:
        joint, values = list(joints.items())[worst]
        frame = int(np.maximum(lower[worst] - values, values - upper[worst]).argmax())
        are_hinges = ~robot.slides[places] & [name not in robot.fingers for name in joints]
        as_degrees = np.maximum(lower - np.radians(least), np.radians(most) - upper)[~robot.slides[places]]
        if not are_hinges[worst] and excess[are_hinges].max(initial=0) <= REFUSED_EXCESS:
            remedy = "This joint slides: convert its column to metres, or give its `unit` in --columns."
            if joint in robot.fingers:
                remedy = "Give this gripper a `scale` to 0 to 1, and `unit: opening`, in --columns."
        elif "columns" in episode.inputs:
            remedy = "Correct its `unit`, `scale` or `offset` in the column map."
        elif episode.units.get(names[joint], ColumnUnit()).kind != "unknown":
            remedy = "That is in radians. Check that --robot has the recording's zeros, or convert it with --columns."
        elif (
            as_degrees.max() >= _NOT_DEGREES_EXCESS
            and max(-least.min(), most.max()) <= 100
            and episode.origin.robot_type
        ):
            remedy = (
                "If the values are -100 to 100 over each joint's range, give each its `scale` and `offset` in "
                "--columns. If they are degrees, pass --angle-unit deg."
            )
        elif as_degrees.max() < REFUSED_EXCESS:
            remedy = "If the angles are in degrees, pass --angle-unit deg."
        else:
            remedy = "Angles must be in radians, or in degrees with --angle-unit deg."
        raise InputError(
            f"{episode.source}, frame {frame}: {names[joint]} is {values[frame]:.4g}, far "
            f"outside its range on {robot.name} ({lower[worst]:.3g} to {upper[worst]:.3g}). {remedy}"
        )
    beyond = [f"{joint} by {by:.2f}" for joint, by in zip(joints, excess, strict=True) if by > NOTED_EXCESS]
    return [f"These joints exceed their range, and are not clipped: {', '.join(beyond)}."] if beyond else []
