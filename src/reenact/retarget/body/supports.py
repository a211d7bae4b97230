"""Inferring boxes under the places where a body or an object rests above the floor. They stay clear of the body."""

from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from reenact.data import Array, Skeleton
from reenact.data.skeleton import BONES
from reenact.geometry.rotations import about_z, rotate
from reenact.retarget.body.rests import RAISED_M, SEAT, Rest, Rests
from reenact.scenes.config import FIRM_CONTACT, SUPPORT_RGBA

_SAME_LEVEL_M, _SAME_SUPPORT_M = 0.045, 0.9
_MARGIN_M, _GROWTH_M, _ROOM_M, _BELOW_M = 0.16, 0.02, 0.06, 0.07
_EDGE_M = 0.05
"""A shin that hangs from an edge may seem to be this far inside it."""
_SLAB_M = 0.04
_YAWS = np.radians(np.arange(0, 90, 5))


class Box(NamedTuple):
    centre: Array
    half: Array
    """(2,) the half extents. `centre` is (2,) too."""
    yaw: float
    top: float
    kind: str
    intrusions: int
    """How many points of the body are inside the box even at its smallest size."""

    def carries(self, rest: Rest) -> bool:
        local = rotate(about_z(-self.yaw), np.r_[rest.outline[0] - self.centre, 0])[:2]
        return bool((np.abs(local) < self.half).all() and abs(rest.level - self.top) < 2 * _SAME_LEVEL_M)

    @property
    def keys(self) -> dict[str, Any]:
        """The box as the keys of a scene file. A step reaches the floor, and the other kinds are a slab on legs."""
        height = self.top / 2 if self.kind == "step" else min(self.top, _SLAB_M) / 2
        numbers = {"size": (*self.half, height), "position": (*self.centre, self.top - height)}
        numbers["quaternion"] = tuple(about_z(self.yaw))
        rounded = {key: (np.round(values, 4) + 0.0).tolist() for key, values in numbers.items()}
        return (
            rounded
            | {"legs": self.kind != "step", "rgba": [*SUPPORT_RGBA]}
            | {k: list(v) for k, v in FIRM_CONTACT.items()}
        )


def body_cloud(skeleton: Skeleton) -> Array:
    """Return points (N, 3) along the skeleton's bones, from every second frame."""
    ends = [(skeleton.points[a][::2], skeleton.points[b][::2]) for a, b in BONES if b in skeleton.points]
    return np.vstack([a + share * (b - a) for a, b in ends for share in (0, 0.5, 1)])


def infer_supports(rests: Rests, cloud: Array, scale: float) -> list[Box]:
    """Return boxes under the raised rests, scaled like the robot's motion. `cloud` holds the body's points."""
    raised, boxes = [rest for rest in rests.each if rest.level > RAISED_M], list[Box]()
    if not raised:
        return []
    places = np.array([(*rest.outline.mean(axis=0), rest.level) for rest in raised])
    is_joined = cdist(places[:, :2], places[:, :2]) < _SAME_SUPPORT_M
    is_bearing = np.array([rest.bears for rest in raised])
    is_joined &= (np.abs(places[:, 2, None] - places[:, 2]) < _SAME_LEVEL_M) & (is_bearing | is_bearing[:, None])
    groups, labels = connected_components(is_joined)
    for label in range(groups):
        group = [rest for rest, own in zip(raised, labels, strict=True) if own == label]
        if bearing := [rest for rest in group if rest.bears]:
            surest = [rest for rest in bearing if rest.kind == "foot"] or bearing
            boxes += _boxes(group, float(np.median([rest.level for rest in surest])), cloud)
    return [box._replace(centre=scale * box.centre, half=scale * box.half, top=scale * box.top) for box in boxes]


def _boxes(rests: list[Rest], top: float, cloud: Array) -> list[Box]:
    """Return one box under all the rests or, if none fits, split the rests in two and recurse."""
    if not (bearing := [rest for rest in rests if rest.bears]):
        return []
    kind = "seat" if all(rest.part == SEAT for rest in bearing) else "step"
    levels = [rest.level for rest in bearing if rest.kind != "knee"] or [top]  # A knee's thickness is a guess.
    if np.ptp(levels) < 2 * _SAME_LEVEL_M < abs(np.median(levels) - top):
        top = float(np.median(levels))  # The group is on a slope.
    for chosen in (rests if kind == "step" else bearing, bearing) * bool(np.ptp(levels) < 2 * _SAME_LEVEL_M):
        if not (box := box_under(np.vstack([rest.outline for rest in chosen]), top, cloud, kind)).intrusions:
            return [box]
    if len(bearing) == 1:
        box = box_under(bearing[0].outline[:1], top, cloud, kind)
        return [] if box.intrusions else [box]
    places = np.array([rest.outline[0] for rest in rests])
    order = np.argsort(places[:, np.ptp(places, axis=0).argmax()])
    boxes: list[Box] = []
    for half in np.array_split(order, 2):
        boxes += _boxes([rests[n] for n in half if not any(box.carries(rests[n]) for box in boxes)], top, cloud)
    return boxes


def box_under(places: Array, top: float, cloud: Array, kind: str) -> Box:
    """Return a box around `places` (N, 2), widened on each side as far as the `cloud` (M, 3) leaves room."""
    bottom = -np.inf if kind == "step" else top - _SLAB_M - _BELOW_M
    reach = np.ptp(places, axis=0).max() + 2 * (_MARGIN_M + _ROOM_M)
    is_near = np.abs(cloud[:, :2] - places.mean(axis=0)).max(axis=1) < reach
    below, found = cloud[is_near & (cloud[:, 2] < top - _BELOW_M * (kind != "stand")) & (cloud[:, 2] > bottom), :2], []
    for yaw in _YAWS:
        axes = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
        # Each side's distance from the origin, outwards.
        own, others = (np.c_[each @ axes, -each @ axes] for each in (places, below))
        least = sides = own.max(axis=0) + _GROWTH_M
        intrusions = int((others < sides - _EDGE_M).all(axis=1).sum())
        for _ in range(round(_MARGIN_M / _GROWTH_M)):
            for side in np.eye(4):
                is_added = (others < sides + _ROOM_M + side * _GROWTH_M).all(axis=1) & (others @ side >= sides @ side)
                sides = sides + side * _GROWTH_M * (not is_added.any())
        box = Box(axes @ (sides[:2] - sides[2:]) / 2, (sides[:2] + sides[2:]) / 2, float(yaw), top, kind, intrusions)
        found.append(((intrusions, -round(float((sides - least).sum()), 6), float(np.prod(box.half))), box))
    return min(found, key=lambda each: each[0])[1]


def named(boxes: list[Box], taken: set[str]) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Return the boxes as scene objects with unused names, and a note."""
    objects, listed = dict[str, dict[str, Any]](), []
    for box in boxes:
        name = next(each for each in (f"{box.kind}_{n}" for n in count(1)) if each not in {*taken, *objects})
        objects[name] = box.keys
        listed.append(f"{name}, {box.top:.2f} m high at x {box.centre[0]:z.2f}, y {box.centre[1]:z.2f}")
    note = f"Added what the motion rests on: {'; '.join(listed)}. "
    note += "To change that, edit the episode's supports.yaml and give it as --scene."
    return objects, [note] * bool(boxes)
