"""An episode's columns as positions of a robot's joints, each converted as that joint's type asks."""

from collections.abc import Mapping

import numpy as np

from reenact.data import Array, Episode
from reenact.errors import InputError
from reenact.retarget.names import gripper_roles, plain_name
from reenact.robots import EndEffector, Robot, with_followers
from reenact.robots.urdf_limits import LOCKED_PLAY

NOTED_EXCESS = 0.05
# Retargeted motion overshoots by a few degrees. Nothing but wrong units or columns overshoots by a right angle.
REFUSED_EXCESS = np.pi / 2
_NOT_DEGREES_EXCESS = 0.3
# A real gripper passes its calibrated ends by about this share.
_SLACK = 0.25
# A column that always stays further below 0 than this share is no opening.
_CLOSED = 0.05


class JointColumns:
    """Each joint is given by `scale × column + offset`, so that velocities and a second series convert alike."""

    def __init__(self, episode: Episode, robot: Robot, columns: Mapping[str, int], notes: list[str]) -> None:
        self._robot, self._notes = robot, notes
        self.rules: dict[str, tuple[str, float, float]] = {}
        """By joint: the column's name, the scale and the offset."""
        self._is_opening: dict[str, tuple[float, float]] = {}
        aliases = {plain_name(name): alias for name, alias in robot.config.aliases.items()}
        for joint, place in columns.items():
            name, values = episode.joint_names[place], episode.joint_pos[:, place]
            unit, alias = episode.origin.units.get(name), None if name == joint else aliases.get(plain_name(name))
            arm = next((arm for arm in robot.arms.values() if joint in arm.gripper), None)
            slides = robot.slides[robot.index([joint])[0]]
            undone = 180 / np.pi if unit == "deg" and slides else 1.0
            if undone != 1:
                notes.append(f"{joint} slides, so its column is not taken as degrees.")
            seen = undone * np.r_[values.min(), values.max(), episode.origin.extents.get(name, ())]
            if share := self._share(episode, name, joint, seen, arm):
                self._add_opening(name, joint, undone * share, arm)
            elif alias is None or isinstance(alias, str):
                self.rules[joint] = name, undone, 0.0
            else:
                self.rules[joint] = name, alias.sign * undone, float(np.radians(alias.offset_deg))

    def positions(self, columns: Mapping[str, Array]) -> dict[str, Array]:
        """By joint, for those of the episode's columns that are given, and for the joints that follow those."""
        joints = {}
        for joint, (name, scale, offset) in self.rules.items():
            if name in columns:
                values = columns[name] if (scale, offset) == (1, 0) else scale * columns[name] + offset
                ends = self._is_opening.get(joint)
                joints[joint] = values.clip(min(ends), max(ends)) if ends else self._unwrapped(joint, values)
        return with_followers(joints, self._robot.couplings)

    def _share(self, episode: Episode, name: str, joint: str, values: Array, arm: EndEffector | None) -> float | None:
        """What turns a gripper's column into its opening; None if the column is that joint's own position."""
        if (unit := episode.origin.units.get(name)) == "opening":
            return 1.0
        if not arm:
            return None
        is_role = plain_name(name) != plain_name(joint) and plain_name(name) in gripper_roles(self._robot)
        if unit in ("m", "cm", "mm"):
            return 1 / arm.width_m if is_role else None
        is_degrees = unit == "deg" and not self._robot.slides[self._robot.index([joint])[0]]
        if unit == "rad" or (is_degrees and "columns" in episode.inputs):
            return None
        # --angle-unit is for a whole file, and does not make an angle of the gripper's opening.
        undone = 180 / np.pi if is_degrees and is_role else 1.0
        (low, high), least, most = sorted(arm.gripper[joint]), undone * values.min(), undone * values.max()
        if not is_role and low - _SLACK * (high - low) <= least and most <= high + _SLACK * (high - low):
            return None
        guesses = {"its width in metres": arm.width_m, "0 to 1 over its travel": 1, "0 to 100 over its travel": 100}
        for meaning, full in list(guesses.items())[not is_role :]:
            if -_SLACK * full <= least and -_CLOSED * full <= most <= (1 + _SLACK) * full:
                self._notes.append(f"{name} is taken as {meaning}, with 0 closed (--columns to change).")
                return undone / full
        return None

    def _add_opening(self, name: str, joint: str, share: float, arm: EndEffector | None) -> None:
        travel = arm.gripper if arm else {joint: tuple(self._robot.limits[self._robot.index([joint])[0]])}
        for finger, (closed, opened) in travel.items():
            if not abs(opened - closed) < 2 * np.pi - 0.01:  # Some URDFs give every servo a whole turn or two.
                raise InputError(
                    f"{name} is a share of a travel, but {finger} of {self._robot.name} has no limits, or turns right "
                    "round. Give its closed and open positions under `arms.NAME.gripper` in the robot's YAML file."
                )
            self.rules[finger], self._is_opening[finger] = (name, share * (opened - closed), closed), (closed, opened)

    def _unwrapped(self, joint: str, values: Array) -> Array:
        """A joint that can turn right round may be logged within one turn. Resampling would spin it back."""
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


def check_ranges(episode: Episode, robot: Robot, joints: Mapping[str, Array], names: Mapping[str, str]) -> list[str]:
    """Refuse values far outside the joints' ranges, and note those a little outside. `names` are their columns'."""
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
        elif names[joint] in episode.origin.units:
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
    return [f"These joints pass their range, and are not clipped: {', '.join(beyond)}."] if beyond else []
