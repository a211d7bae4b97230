"""The IK costs that make a humanoid follow a skeleton, with their weights.

Directions need no scaling. Positions are scaled by the ratio of leg lengths, or of arm lengths for the hands.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.data.skeleton import ARM, LEG, SIDES, limb_length, middle
from reenact.geometry.rotations import X, Y, Z, conjugate, from_rotation_vector, multiply, rotate, unit
from reenact.geometry.series import eased, faded
from reenact.kinematics.costs import ORIGIN, PlaneTarget, VectorTarget
from reenact.kinematics.humanoid import Humanoid
from reenact.kinematics.tree import Flags, Marker
from reenact.retarget.body.setting import Setting
from reenact.retarget.body.terrain import Hold, Terrain

# Weights of directions.
LIMB, TRUNK, PELVIS, CHEST, HEAD, BEND, HAND, FOOT, FLAT = 1.0, 1.0, 0.7, 0.5, 0.3, 0.25, 0.2, 0.6, 3.0
# Weights of positions, in metres.
PATH, REACH, SWING, PLANTED, ON_EDGE, LEANING = 0.3, 1.0, 5.0, 60.0, 10.0, 5.0
PINNED, STEERED = 12.0, 3.0
"""Weights of a foot's position near an object, in stance and in swing."""
# Weights of the distance in metres that a planted toe or heel moves in a frame.
STAY, STAY_BEHIND_TOE = 400.0, 60.0
# A planted foot's tilt is removed below the first angle, and kept in full above the second.
_FLAT, _TILTED = np.radians(15), np.radians(40)
_BLEND_FRAMES = 0.1 * CONTROL_HZ
_LEANS_BELOW_M, _SWING_ROOM_M = 0.15, 0.015


class BodyCosts:
    def __init__(self, humanoid: Humanoid, setting: Setting) -> None:
        skeleton, contacts = setting.skeleton, setting.contacts
        self._terrain = setting.terrain or Terrain([], contacts.floor)
        self._robot, self._rotations, self._contacts = humanoid, skeleton.rotations, contacts
        self.scale = limb_length(humanoid.points, LEG) / limb_length(skeleton.points, LEG)
        self._ground, shifts = (
            np.outer(contacts.floor, Z),
            [self._shift(self._terrain.of(f"{side}_foot")) for side in SIDES],
        )
        shift = gaussian_filter1d(np.mean(shifts, axis=0), 2 * _BLEND_FRAMES, axis=0, mode="nearest")
        if setting.objects and not setting.terrain:
            shift = (setting.scale - self.scale) * next(iter(setting.objects.values())).placed.anchor * (1, 1, 0)
        self.points = {name: self.scale * (path - self._ground) + shift for name, path in skeleton.points.items()}
        """The skeleton at the robot's size, in its scene."""
        self.vectors: list[VectorTarget] = []
        self.planes: list[PlaneTarget] = []
        self.apart: dict[int, Array] = {}
        """(T,) how far each foot keeps from objects."""
        self.planted: list[tuple[Marker, Array]] = []
        hips = self._middle("pelvis", "hip")
        # With no arms, any point above the hips gives the trunk's direction.
        above = Marker(humanoid.parts["chest"][0], hips.place + Z)
        shoulders = self._middle("chest", "shoulder") if humanoid.has_arms else above
        self._add_trunk(hips, shoulders)
        for side in SIDES:
            self._add_limb(side, LEG, "thigh", hips)
            if humanoid.has_arms:
                self._add_limb(side, ARM, "upper_arm", shoulders)
                self._add_hand(side)
            self._add_foot(side)

    @property
    def root_guess(self) -> Array:
        """(T, 7) the initial guess for the base's pose."""
        turn = multiply(self._rotations["pelvis"], conjugate(self._robot.facing))
        return np.hstack([middle(self.points, "hip") - rotate(turn, middle(self._robot.points, "hip")), turn])

    def _shift(self, holds: list[Hold]) -> Array:
        """Return the offset (T, 3) from the scaled skeleton's foot to its foothold in the scene."""
        shifts = [hold.place - self.scale * np.r_[hold.rest.outline[0], hold.rest.level] for hold in holds]
        pinned = [(hold, shift) for hold, shift in zip(holds, shifts, strict=True) if hold.is_pinned]
        over_floor = self._terrain.through([each[0] for each in pinned], [each[1] for each in pinned], np.zeros(3))
        return np.c_[over_floor[:, :2], self._terrain.through(holds, [shift[2] for shift in shifts])]

    def _middle(self, part: str, joint: str) -> Marker:
        return Marker(self._robot.parts[part][0], middle(self._robot.points, joint))

    def _align(self, part: str, axis: Array, weight: Array | float, rotations: Array | None = None) -> None:
        """Add a target for the direction of one axis of a body part."""
        body, at_zero = self._robot.parts[part]
        target = rotate(self._rotations[part] if rotations is None else rotations, axis)
        self.vectors.append(
            VectorTarget(Marker(body, rotate(at_zero, axis)), Marker(body, np.zeros(3)), target, weight)
        )

    def _add_trunk(self, hips: Marker, shoulders: Marker) -> None:
        path = middle(self.points, "hip")
        self.vectors.append(VectorTarget(hips, ORIGIN, path, PATH))
        spine = unit(middle(self.points, "shoulder") - path)
        self.vectors.append(VectorTarget(shoulders, hips, spine, TRUNK, True))
        # Rigs differ in how they tilt the pelvis and the chest of an upright body, so the spine's line counts for more.
        self.vectors.append(VectorTarget(shoulders, shoulders._replace(place=hips.place), spine, CHEST, True))
        self._align("pelvis", Y, PELVIS)
        self._align("pelvis", X, PELVIS / 2)
        self._align("chest", Y, CHEST)
        if "head" in self._robot.parts and "head" in self._rotations:
            self._align("head", X, HEAD)

    def _add_limb(self, side: str, limb: tuple[str, ...], upper: str, origin: Marker) -> None:
        markers, names = self._robot.markers, [f"{side}_{joint}" for joint in limb]
        for a, b in pairwise(names):
            self.vectors.append(VectorTarget(markers[b], markers[a], unit(self.points[b] - self.points[a]), LIMB, True))
        self._align(f"{side}_{upper}", Y, BEND)
        scale = limb_length(self._robot.points, limb) / limb_length(self.points, limb)
        self.vectors.append(
            VectorTarget(
                markers[names[-1]], origin, scale * (self.points[names[-1]] - middle(self.points, limb[0])), REACH
            )
        )

    def _add_hand(self, side: str) -> None:
        if self._robot.joints_between(f"{side}_elbow", f"{side}_wrist"):
            self._align(f"{side}_hand", Y, HAND)
            self._align(f"{side}_hand", Z, HAND)
        # A hand that the body leans on has to come down too.
        wrist = self.points[f"{side}_wrist"]
        nearness = eased(np.clip(2 - 2 * wrist[:, 2] / _LEANS_BELOW_M, 0, 1))
        self.vectors.append(
            VectorTarget(self._robot.markers[f"{side}_wrist"], ORIGIN, wrist, LEANING * np.outer(nearness, Z))
        )

    def _add_foot(self, side: str) -> None:
        names, foot = (f"{side}_toe", f"{side}_heel"), f"{side}_foot"
        toe, heel = (self._robot.markers[name] for name in names)
        on_toe, on_heel = (self._contacts.planted[name] for name in names)
        share, terrain, holds = faded(on_toe | on_heel, _BLEND_FRAMES), self._terrain, self._terrain.of(foot)
        up = unit(terrain.through(holds, [hold.normal for hold in holds], Z))
        place = terrain.through(holds, [hold.place for hold in holds], np.zeros(3))
        # A heel that hangs below the edge of a step is put on it.
        rotations = _flattened(self._rotations[foot], share, up, on_toe & (place[:, 2] > 0))
        self._align(foot, X, FOOT, rotations)
        # An ankle that cannot roll leaves the foot on its edge, and then the floor decides how high it is.
        if rolls := len(self._robot.joints_between(f"{side}_knee", foot)) > 1:
            self._align(foot, Y, FOOT + FLAT * np.outer(share, Z), rotations)

        lift = np.min([self._contacts.soles[name][:, 2] for name in names], axis=0) - self._contacts.floor
        lift = self.scale * lift + (shift := self._shift(holds))[:, 2] - place[:, 2]
        lift = np.maximum(-place[:, 2], lift) * (1 - share)
        along = rotate(rotations, rotate(conjugate(self._robot.parts[foot][1]), heel.place - toe.place))
        rise = (along * up).sum(axis=1)
        for marker, height in ((toe, np.maximum(0, -rise)), (heel, np.maximum(0, rise))):
            # Where the ankle cannot bend far enough for a flat foot, the heel comes up.
            bears = share * (height < 1e-3) * (1.0 if marker is toe else np.where(rise < -1e-3, 1.0, 0.25))
            target = place + np.outer(lift, Z) + (height + marker.radius)[:, None] * up
            self.vectors.append(
                VectorTarget(marker, ORIGIN, target + (marker is heel) * np.outer(along[:, 2] - rise, Z), SWING * Z)
            )
            weight = SWING + (PLANTED if rolls else ON_EDGE) * bears**2  # The combined weight of both terms.
            self.planes.append(PlaneTarget(marker, target, up, np.sqrt(weight**2 - SWING**2)))
        if pinned := [hold for hold in holds if hold.is_pinned]:
            near = terrain.through(holds, [float(hold.is_pinned) for hold in holds])
            weights = np.outer(near * (STEERED + PINNED * terrain.share(pinned)), (1, 1, 0))
            self.vectors.append(VectorTarget(toe, ORIGIN, self.scale * self._contacts.soles[names[0]] + shift, weights))
        self.apart[toe.body] = _SWING_ROOM_M * (1 - share)
        holds_toe, holds_heel = on_toe[1:] & on_toe[:-1], on_heel[1:] & on_heel[:-1]
        # Behind a planted toe, the heel only resists the foot's turning.
        behind = np.where(holds_toe, STAY_BEHIND_TOE, STAY * holds_heel) * (rise < 1e-3)[1:]
        self.planted += [(toe.underside, np.where(holds_toe, STAY, 0.0)), (heel.underside, behind)]


def _flattened(rotations: Array, share: Array, normals: Array, never_on_heel: Flags) -> Array:
    """Remove small tilts from the `normals` from a foot's rotations (T, 4), by each frame's fraction `share`."""
    up = rotate(rotations, Z)
    tilt = np.arccos(np.clip((up * normals).sum(axis=1), -1, 1))
    kept = eased(np.clip((tilt - _FLAT) / (_TILTED - _FLAT), 0, 1))
    kept *= ~(never_on_heel & ((rotate(rotations, X) * normals).sum(axis=1) > 0))
    return multiply(from_rotation_vector(unit(np.cross(up, normals)) * (share * tilt * (1 - kept))[:, None]), rotations)
