"""The scene in which a body's motion is played: the objects that it handles, and the terrain that carries it."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np
from scipy.ndimage import morphological_gradient

from reenact.data import CONTROL_HZ, Array, SceneChoice, Skeleton
from reenact.data.skeleton import LEG, SIDES, limb_length, middle
from reenact.geometry.poses import compose
from reenact.geometry.rotations import Y, Z, about_z, multiply, rotate
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.humanoid import Humanoid
from reenact.kinematics.skin import Skin, skins_of
from reenact.retarget.body.contacts import Contacts, find_contacts, palm_of
from reenact.retarget.body.objects import Placed, placed
from reenact.retarget.body.rests import find_rests
from reenact.retarget.body.supports import Box, body_cloud, infer_supports, named
from reenact.retarget.body.terrain import Terrain, fit_terrain, scene_scale
from reenact.retarget.stage import Stage

_MATCHED, _NOTED_RISE_M = 0.5, 0.05


@dataclass(frozen=True)
class Handled:
    skin: Skin
    recorded: Array
    """(T, 7) the object's recorded pose, in the skeleton's frame."""
    placed: Placed


@dataclass(frozen=True)
class Setting:
    skeleton: Skeleton
    """The skeleton at its own size, moved and rotated to fit the scene."""
    scale: float
    """The factor from the skeleton's positions to positions in the scene."""
    contacts: Contacts
    terrain: Terrain | None
    objects: dict[str, Handled]
    scene: SceneChoice | None
    model: mujoco.MjModel | None
    """The scene's collision model, if the robot has to avoid its objects."""
    lost_height: Array
    """(T,) the change in the source's ground height within a second that the level floor discards, in metres.

    It is 0 if the user asked for the motion to be flattened.
    """
    notes: list[str]


def setting_of(
    skeleton: Skeleton, objects: dict[str, Array], humanoid: Humanoid, stage: Stage, *, infers: bool, may_move: bool
) -> Setting:
    """Fit a motion at the control rate into its scene.

    With `may_move`, the motion starts at the origin, unless it fits the scene better where it was recorded.
    """
    own_scale = limb_length(humanoid.points, LEG) / limb_length(skeleton.points, LEG)
    moves = [_to_origin(skeleton), IDENTITY] if may_move else [IDENTITY]
    choices = []
    for move in moves[: 1 if stage.ground.is_bare else 2]:
        turned = _moved(skeleton, move)
        exact, stepped = find_rests(turned)
        choices += [(*scene_scale(rests, stage.ground, own_scale), rests, turned, move) for rests in (stepped, exact)]
    scale, share, rests, turned, move = max(choices, key=lambda each: round(each[1], 1))
    notes, terrain = list[str](), None
    if share < _MATCHED:
        (_, _, rests, turned, move), has_own = choices[0], bool(objects) and not may_move and not stage.ground.is_bare
        scale, boxes = 1.0 if has_own else own_scale, list[Box]()
        if rests.raised and not stage.ground.is_bare:
            notes.append("The scene's objects are not where the motion rests above the floor, at any scale.")
        if infers and rests.raised:
            stage.add(*named(boxes := infer_supports(rests, _cloud(turned, rests.floor), scale), stage.names))
        share = float(bool(boxes))
    else:
        notes.append(f"The motion fits the scene's steps and seats at {scale:.2f} of its size.")
    notes += ["Moved to start at the origin, facing +X."] * (move is not IDENTITY)
    if share:
        terrain = fit_terrain(rests, turned, stage.ground, humanoid, scale)
    contacts = terrain.contacts(turned) if terrain else find_contacts(turned)
    if (rise := np.ptp(contacts.floor)) > _NOTED_RISE_M:
        notes.append(f"The ground under the source rises and falls by {rise:.2f} m, and is taken as a level floor.")
    objects = {name: compose(move, path) for name, path in objects.items()}
    handled = handled_objects(turned, objects, contacts.floor, stage, (own_scale, scale), infers=infers)
    model = stage.model if terrain or handled else None
    lost_height = morphological_gradient(contacts.floor, CONTROL_HZ) * infers
    return Setting(turned, scale, contacts, terrain, handled, stage.choice, model, lost_height, notes + stage.notes)


def handled_objects(
    skeleton: Skeleton,
    paths: dict[str, Array],
    floor: Array,
    stage: Stage,
    scales: tuple[float, float],
    *,
    infers: bool,
) -> dict[str, Handled]:
    """Place the objects that the scene has. With `infers`, add a stand under each that rests on nothing."""
    if not (skins := skins_of(stage.model, list(paths))):
        return {}
    down, found = float(np.median(floor)) * Z, {}
    palms = [palm_of(skeleton, side) - down for side in SIDES if f"{side}_wrist" in skeleton.points]
    hips, cloud = middle(skeleton.points, "hip") - down, _cloud(skeleton, floor) * (scales[1], scales[1], scales[0])
    for name, skin in skins.items():
        path = paths[name] - np.r_[down, 0, 0, 0, 0]
        found[name] = Handled(skin, paths[name], placed(path, skin, hips, palms, stage.ground, cloud, scales))
    stage.add(*named([stand for each in found.values() for stand in each.placed.stands] * infers, stage.names))
    return found


def _cloud(skeleton: Skeleton, floor: Array) -> Array:
    return body_cloud(
        replace(skeleton, points={name: path - np.outer(floor, Z) for name, path in skeleton.points.items()})
    )


def _to_origin(skeleton: Skeleton) -> Array:
    left = rotate(skeleton.rotations["pelvis"][0], Y)
    turn = about_z(np.arctan2(left[0], left[1]))
    return np.r_[-rotate(turn, middle(skeleton.points, "hip")[0] * (1, 1, 0)), turn]


def _moved(skeleton: Skeleton, move: Array) -> Skeleton:
    points, hands = (
        {name: move[:3] + rotate(move[3:], path) for name, path in each.items()}
        for each in (skeleton.points, skeleton.hands)
    )
    return Skeleton(points, {name: multiply(move[3:], turns) for name, turns in skeleton.rotations.items()}, hands)
