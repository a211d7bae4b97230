"""A URDF's joint limits, read as urdfdom and ros2_control read them."""

import math
import xml.etree.ElementTree as ET
from typing import NamedTuple

LOCKED_PLAY = 1e-4
"""How far a locked joint can move to each side, in rad or m. MuJoCo takes an empty range for no limit."""


class Rating(NamedTuple):
    """The limits of a joint that its controller enforces, and that physics does not."""

    lower: float = -math.inf
    upper: float = math.inf
    speed: float = math.inf


def read_ratings(robot: ET.Element) -> dict[str, Rating]:
    """Return each joint's soft limits and velocity limit. Exporters write 0 for a value that was not set."""
    ratings = {}
    for joint in robot.findall("joint"):
        limit, safety = joint.find("limit"), joint.find("safety_controller")
        rating = Rating(speed=abs(_number(limit, "velocity", 0.0)) or math.inf)
        lower, upper = _number(safety, "soft_lower_limit", -math.inf), _number(safety, "soft_upper_limit", math.inf)
        if _has_stops(joint) and lower < upper:
            rating = rating._replace(lower=lower, upper=upper)
        ratings[joint.get("name", "")] = rating
    return ratings


def locked_joints(robot: ET.Element) -> list[str]:
    """Return the joints whose lower and upper limits are equal."""
    ranges = {joint.get("name", ""): _range(joint) for joint in robot.findall("joint")}
    return [name for name, ends in ranges.items() if ends and ends[0] == ends[1]]


def state_ranges(robot: ET.Element) -> None:
    """Rewrite each `<limit>` so that MuJoCo reads the range that ROS does."""
    for joint in robot.findall("joint"):
        ends = _range(joint)
        for limit in joint.findall("limit"):
            limit.attrib = {key: value for key, value in limit.attrib.items() if key not in ("lower", "upper")}
            if ends:
                play = LOCKED_PLAY * (ends[0] == ends[1])
                limit.attrib |= {"lower": repr(ends[0] - play), "upper": repr(ends[1] + play)}


def _range(joint: ET.Element) -> tuple[float, float] | None:
    """Return a joint's range, where a missing end is 0. A mimic joint with an empty range is unlimited."""
    if (limit := joint.find("limit")) is None or not _has_stops(joint):
        return None
    lower, upper = _number(limit, "lower", 0.0), _number(limit, "upper", 0.0)
    if lower >= upper and joint.find("mimic") is not None:
        return None
    if not lower <= upper:
        raise ValueError(f"the joint {joint.get('name')} has the lower limit {lower:g} and the upper limit {upper:g}")
    return lower, upper


def _has_stops(joint: ET.Element) -> bool:
    return joint.get("type") in ("revolute", "prismatic")


def _number(element: ET.Element | None, key: str, default: float) -> float:
    return default if element is None else float(element.get(key, default))
