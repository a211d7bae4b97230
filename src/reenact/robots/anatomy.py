"""Inferring a hand's fingers, finger pads, palm and side from its model."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.rotations import from_matrix, lengths, unit
from reenact.robots.couplings import Couplings, joints_above, with_followers
from reenact.robots.specs import posed
from reenact.robots.surfaces import SurfacePoints, surface_points

FINGER_NAMES = ("thumb", "index", "middle", "ring", "pinky")
_SPACING_M, _PAD_BEHIND_TIP_M, _THUMB_ASIDE_M = 0.003, 0.009, 0.008


class Finger(NamedTuple):
    """One finger. Its points and directions (3,) are in the frame of its last link."""

    link: str
    tip: Array
    pad: Array
    normal: Array
    """The outward normal of the pad."""


@dataclass(frozen=True)
class Anatomy:
    fingers: tuple[Finger, ...]
    """From the thumb to the little finger. One jaw of a gripper counts as its thumb."""
    link_from_palm: Array
    """(7,) the palm frame, at the wrist end of the hand. X is along the fingers, and Z is on the thumb's side."""
    side: str | None
    """None if the thumb is centred. A right hand's palm faces +Y, and a left hand's faces -Y."""


def palm_of(model: mujoco.MjModel, where: str) -> int:
    """Return the body from which all fingers branch."""
    if len(ends := _finger_ends(model)) < 2:
        raise InputError(f"{where} has no moving finger, and a grasp needs one. Give a hand with --hands.")
    bodies = set(ends)
    while len(bodies) > 1:
        bodies = bodies - {last := max(bodies)} | {int(model.body_parentid[last])}
    if not (palm := bodies.pop()):
        raise InputError(f"{where}: its fingers have no link in common, so it is not one hand.")
    return palm


def anatomy_of(model: mujoco.MjModel, couplings: Couplings, side: str, where: str) -> Anatomy:
    """Infer the anatomy from a model of the hand alone, whose first body is at the origin.

    `side` is used if the hand's shape does not show its side.
    """
    solid = _links(model)[model.geom_bodyid[(model.geom_contype | model.geom_conaffinity) != 0]]
    if np.isin(_finger_ends(model), solid).sum() < 2:
        raise InputError(f"{where}: its fingertips have no collision shapes, so it cannot hold anything. Add some.")
    lower, upper = np.where(model.jnt_limited[:, None], model.jnt_range, (-1.0, 1.0)).T
    if model.njnt - len(couplings) <= 2:
        return _gripper(model, [_posed(model, couplings, end) for end in (lower, upper)], side)
    # A finger bends further towards the palm than away from it.
    bending, flat = np.where(lower + upper >= 0, 1, -1), _posed(model, couplings, np.clip(0, lower, upper))
    surface = surface_points(model, flat, range(1, model.nbody), _SPACING_M)
    ends = sorted(set(_finger_ends(model)) & set(solid.tolist()), key=lambda end: -len(joints_above(model, end)))
    chains = [set(joints_above(model, end)) for end in ends]
    # A link that branches off a longer finger by one joint is part of its linkage.
    ends = [end for n, end in enumerate(ends) if len(chains[n].difference(*chains[:n])) >= min(2, len(chains[n]))]
    skins = [surface.points[_links(model)[surface.bodies] == end] for end in ends]
    last, first = ([joints_above(model, end)[n] for end in ends] for n in (-1, 0))
    axes, bases, along = (
        flat.xaxis[last],
        flat.xanchor[first],
        [skin.mean(axis=0) for skin in skins] - flat.xanchor[last],
    )
    along = unit(along - axes * (along * axes).sum(axis=1, keepdims=True))  # An anchor may be anywhere on its axis.
    tips = np.array([_outermost(skin, each) for skin, each in zip(skins, along, strict=True)])
    thumb = int(lengths(tips - np.median(tips, axis=0)).argmax())
    others = np.delete(np.arange(len(ends)), thumb)
    x = unit(np.mean([along[each] for each in others], axis=0))
    normals = unit(np.cross(bending[last, None] * axes, along))
    facing = normals[others].mean(axis=0)
    facing = unit(facing - (facing @ x) * x)
    aside = float((tips[thumb] + bases[thumb] - 2 * tips[others].mean(axis=0)) @ np.cross(x, facing)) / 2
    is_round = np.ptp(lengths(tips - np.roll(tips, 1, axis=0))) < _THUMB_ASIDE_M
    shown = None if is_round or abs(aside) < _THUMB_ASIDE_M else "right" if aside > 0 else "left"
    y = facing if (shown or side) == "right" else -facing
    order = (thumb, *others[np.argsort(-tips[others] @ np.cross(x, y))])
    fingers = [_finger(model, flat, ends[each], skins[each], along[each], normals[each]) for each in order]
    return Anatomy(tuple(fingers[: len(FINGER_NAMES)]), _palm_pose(surface, x, y, bases[others].mean(axis=0)), shown)


def _gripper(model: mujoco.MjModel, travel: list[mujoco.MjData], side: str) -> Anatomy:
    """Infer a gripper's anatomy from its poses at both ends of its `travel`.

    The jaws are the two branches of the linkage that reach furthest.
    """

    def skins_in(data: mujoco.MjData, ends: list[int]) -> tuple[SurfacePoints, list[Array]]:
        surface = surface_points(model, data, range(1, model.nbody), _SPACING_M)
        return surface, [surface.points[_links(model)[surface.bodies] == end] for end in ends]

    ends = _finger_ends(model)
    reaches = [lengths(skin).max(initial=0) for skin in skins_in(travel[0], ends)[1]]
    ends = sorted(ends[each] for each in np.argsort(reaches)[-2:])
    data = max(travel, key=lambda each: float(lengths(each.xipos[ends[0]] - each.xipos[ends[1]])))
    surface, skins = skins_in(data, ends)
    moves = travel[0].xipos[ends] - travel[1].xipos[ends]
    facing = unit(moves[0] - moves[1])
    facing *= np.sign(facing @ (data.xipos[ends[0]] - data.xipos[ends[1]]))
    middle = np.mean([_outermost(skin, unit(data.xipos[ends].mean(axis=0))) for skin in skins], axis=0)
    x = unit(middle - (middle @ facing) * facing)
    fingers = [_finger(model, data, ends[n], skins[n], x, sign * facing) for n, sign in enumerate((-1, 1))]
    return Anatomy(tuple(fingers), _palm_pose(surface, x, facing if side == "right" else -facing, middle), None)


def _finger_ends(model: mujoco.MjModel) -> list[int]:
    """Return the last moving body of each finger. A single finger is paired with the link that carries it."""
    chains = [joints_above(model, body) for body in range(model.nbody)]
    inner = {joint for chain in chains for joint in chain[:-1]}
    ends = sorted({int(model.jnt_bodyid[chain[-1]]) for chain in chains if chain and chain[-1] not in inner})
    if len(ends) == 1:
        return [int(_links(model)[model.body_parentid[model.jnt_bodyid[chains[ends[0]][0]]]]), *ends]
    return ends


def _links(model: mujoco.MjModel) -> NDArray[np.intp]:
    """Return (nbody,) the first body of the rigid group to which each body belongs."""
    return np.asarray(model.body_weldid.clip(1))


def _posed(model: mujoco.MjModel, couplings: Couplings, positions: Array) -> mujoco.MjData:
    leaders = {name: each for n, each in enumerate(positions) if (name := model.joint(n).name) not in couplings}
    known = with_followers(leaders, couplings)
    return posed(model, np.array([known[model.joint(n).name] for n in range(model.njnt)]))


def _outermost(points: Array, direction: Array) -> Array:
    heights = points @ direction
    return np.asarray(points[heights > heights.max() - _SPACING_M].mean(axis=0))


def _finger(model: mujoco.MjModel, data: mujoco.MjData, end: int, skin: Array, along: Array, normal: Array) -> Finger:
    tip = _outermost(skin, along)
    band = skin[np.abs((skin - tip) @ along + _PAD_BEHIND_TIP_M) < _SPACING_M]
    pad = _outermost(band, normal)
    pad += normal * ((band - pad) @ normal).max()
    axes, origin = data.xmat[end].reshape(3, 3), data.xpos[end]
    return Finger(model.body(end).name, (tip - origin) @ axes, (pad - origin) @ axes, normal @ axes)


def _palm_pose(surface: SurfacePoints, x: Array, y: Array, knuckles: Array) -> Array:
    origin = knuckles + x * ((surface.points - knuckles) @ x).min()
    return np.r_[origin, from_matrix(np.column_stack([x, y, np.cross(x, y)]))]
