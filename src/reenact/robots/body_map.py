"""Mapping body parts to a humanoid's links. The map is inferred from the limbs, and the YAML file overrides it."""

from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np

from reenact.data import Array
from reenact.data.skeleton import ARM, LEG
from reenact.errors import InputError
from reenact.geometry.rotations import Z, unit
from reenact.robots.limbs import Limb, Limbs, Pair
from reenact.robots.robot import Robot

# A joint twists a bone if its axis is within 45° of the bone. Otherwise it swings the bone.
_TWISTS = np.cos(np.radians(45))
# The elbow is the first joint with this fraction of the best score. A later one is a wrist with a long hand.
_RIVAL = 0.85
# As fractions of the leg's length: the least distance of a toe joint ahead of the ankle, and the least offset of the
# foot that shows which way it points.
_TOE, _LOPSIDED = 0.08, 0.01


@dataclass(frozen=True, kw_only=True)
class BodyMap:
    """The link of each body part. A pair holds the left and the right link that begin at that joint."""

    pelvis: str
    chest: str
    head: str | None = None
    hip: tuple[str, str]
    knee: tuple[str, str]
    ankle: tuple[str, str]
    shoulder: tuple[str, str] | None = None
    elbow: tuple[str, str] | None = None
    wrist: tuple[str, str] | None = None


def body_map(robot: Robot) -> tuple[BodyMap, list[str]]:
    """Return the robot's body map, and a note that lists the inferred entries as valid YAML for `body`."""
    if not robot.floating:
        raise InputError(
            f"{robot.name} has a fixed base, and a body's motion needs a floating-base humanoid, such as g1, t1 or h1. "
            "If it is one, give --robot a YAML file with its `model` and `free_base: true`."
        )
    limbs, given = Limbs(robot.model), msgspec.structs.asdict(robot.config.body) if robot.config.body else {}
    given = {part: links for part, links in given.items() if links is not msgspec.UNSET}
    inferred = {part: links for part, links in _inferred(limbs).items() if part not in given}
    parts = inferred | given
    if not all(parts.get(part) for part in ("pelvis", *LEG)):
        raise _no_biped(robot, limbs)
    if not (parts.get("shoulder") and parts.get("elbow")):
        parts |= dict.fromkeys(ARM)
    found = BodyMap(**{"chest": parts["pelvis"]} | parts)
    shown = [
        f"{part}: {links if isinstance(links, str) else '[' + ', '.join(links) + ']'}"
        for part, links in asdict(found).items()
        if links and part in inferred
    ]
    note = f"Body map inferred from {robot.name}'s model (`body` in a YAML file to change): {{{', '.join(shown)}}}."
    return found, [note] if shown else []


def is_biped(robot: Robot) -> bool:
    return robot.floating and "ankle" in _inferred(Limbs(robot.model))


def _no_biped(robot: Robot, limbs: Limbs) -> InputError:
    if len(limbs.legs) > 1:
        return InputError(
            f"{robot.name} has {2 * len(limbs.legs)} legs, and a person's or a humanoid's motion needs a robot with "
            f"two. Give a motion of {robot.name}'s own joints, or another --robot."
        )
    links = sorted(robot.model.body(body).name for body in range(1, robot.model.nbody))
    pairs = "".join(f"\n      {joint}: [LEFT, RIGHT]" for joint in (*LEG, *ARM))
    return InputError(
        f"{robot.name} has no pair of legs (hip, knee and ankle) that hang down when every joint is at zero. "
        f"Its links are {', '.join(filter(None, links))}. If it is a humanoid, give --robot a YAML file with its "
        f"`model` and:\n\n    body:\n      pelvis: LINK\n      chest: LINK{pairs}"
    )


def _inferred(limbs: Limbs) -> dict[str, Any]:
    """Return the entries of `BodyMap` that can be inferred from the model."""
    if len(limbs.legs) != 1:
        return {}
    model, [legs] = limbs.model, limbs.legs
    order = 1 if _first_is_left(limbs, legs[0]) else -1

    def named(pair: Pair, parts: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        sides = [_landmarks(limbs, limb, is_leg=parts == LEG) for limb in pair[::order]]
        names = [[model.body(model.jnt_bodyid[joint]).name for joint in side] for side in sides]
        return dict(zip(parts, zip(*names, strict=False), strict=False))

    found: dict[str, Any] = {"pelvis": model.body(limbs.carrier(legs)).name, **named(legs, LEG)}
    if limbs.arms:
        arms = max(limbs.arms, key=lambda pair: np.linalg.norm(pair[0].tip - limbs.data.xanchor[pair[0].joints[0]]))
        found |= {"chest": model.body(limbs.carrier(arms)).name, **named(arms, ARM)}
        if head := _head(limbs, arms):
            found["head"] = model.body(head).name
    return found


def _landmarks(limbs: Limbs, limb: Limb, *, is_leg: bool) -> list[int]:
    """Return the hip, knee and ankle joints, or the shoulder, elbow and wrist. A limb may lack the last one."""
    anchors, axes = limbs.data.xanchor[limb.joints], limbs.data.xaxis[limb.joints]
    # The knee's axis is far from both ends of the limb. The axis of a joint that twists passes through one of them.
    ends = np.tile((anchors[-1] + limb.tip) / 2, (len(anchors), 1))
    ends[-1] = limb.tip
    levers = np.minimum(*(np.linalg.norm(np.cross(end - anchors, axes), axis=1) for end in (anchors[0], ends)))
    knee = 1 + int((levers[1:] >= _RIVAL * levers[1:].max()).argmax())
    bones = anchors[knee] - anchors[:knee]
    is_far = np.linalg.norm(bones, axis=1) > np.linalg.norm(bones[0]) / 4
    swings = is_far & (np.abs((unit(bones) * axes[:knee]).sum(axis=1)) < _TWISTS)
    hip, beyond = max(np.flatnonzero(swings), default=0), np.arange(knee + 1, len(anchors))
    if is_leg and len(beyond):
        ahead = np.abs((anchors[beyond] - anchors[knee + 1]) @ np.cross(limbs.side, Z))
        is_toe = (ahead > _TOE * np.linalg.norm(limb.tip - anchors[0])) & (np.abs(axes[beyond] @ limbs.side) > _TWISTS)
        beyond = beyond[~is_toe]
    return [limb.joints[place] for place in (hip, knee, *beyond[-1:])]


def _first_is_left(limbs: Limbs, leg: Limb) -> bool:
    """Return whether `leg` is the left leg.

    A robot is assumed to face +X or +Y, unless its foot points the other way and its knee does not contradict that.
    """
    data, (_, knee, *_) = limbs.data, _landmarks(limbs, leg, is_leg=True)
    ahead: Array = np.cross(limbs.side, Z)
    usual, ankle = ahead.sum(), leg.joints[min(leg.joints.index(knee) + 1, len(leg.joints) - 1)]
    foot = (leg.tip - data.xanchor[ankle]) @ ahead / np.linalg.norm(leg.tip - data.xanchor[leg.joints[0]])
    flexion = limbs.model.jnt_range[knee].sum() * (data.xaxis[knee] @ limbs.side)
    is_reversed = usual * foot < -_LOPSIDED and usual * flexion <= 0
    return bool((usual > 0) != is_reversed)


def _head(limbs: Limbs, arms: Pair) -> int | None:
    """Return the heaviest link of the branches that rise from the chest above the shoulders."""
    model, shoulders = limbs.model, [limb.joints[0] for limb in arms]
    necks = set(limbs.children(limbs.carrier(arms))) - set(model.jnt_bodyid[shoulders].tolist())
    rising = [neck for neck in sorted(necks) if limbs.centre(neck)[2] > limbs.data.xanchor[shoulders[0], 2]]
    masses = np.bincount(model.body_weldid, model.body_mass)
    return max((link for neck in rising for link in limbs.below(neck)), key=masses.__getitem__, default=None)
