"""The rotation of each body part in the skeleton's axes, for any bone axes in the rig.

Joint positions are used wherever possible. A bone's own rotation adds only what they do not show, such as the twist of
a straight limb. The fixed rotation between bone and body part is measured from the motion and the offsets, so no rest
pose is assumed.
"""

import numpy as np

from reenact.data import Array
from reenact.data.skeleton import ARM, LEG, SIDES, limb_length, middle
from reenact.datasets.human.rest_pose import rest_up
from reenact.datasets.human.rig import Rig
from reenact.geometry.rotations import X, Y, Z, conjugate, from_up_and_left, multiply, rotate, unit

_SNAP = np.cos(np.radians(20))
# The sine of the bend at which a limb's own plane and its usual one count alike.
_STRAIGHT = 0.3
_STILL_M_S, _LOW_M = 0.3, 0.03
# The sine of the least angle from the fingers at which a thumb shows its side of the hand.
_THUMB_SPREAD = 0.1


class BodyAxes:
    def __init__(self, rig: Rig, bones: dict[str, int], points: dict[str, Array], z_up: Array, fps: float) -> None:
        """`points` are in metres with Z up, and `z_up` is the rotation that took them there."""
        self._rig, self._bones, self._points, self._z_up, self._fps = rig, bones, points, z_up, fps
        self._rest = {name: rig.at_rest(bone) for name, bone in bones.items()}

    def rotations(self, fingers: dict[str, dict[str, Array]], is_standing_at_rest: bool) -> dict[str, Array]:
        """Return the rotations (T, 4) by body part. `fingers` holds each side's result of `knuckles`.

        `is_standing_at_rest` means that the feet are flat, and point as the pelvis does, in the rest pose.
        """
        spine = _snapped(middle(self._rest, "shoulder") - middle(self._rest, "hip"))
        upright = self._trunk("hip", spine if is_standing_at_rest else self._up_in_pelvis(spine))
        parts = {"pelvis": multiply(self._of(self._fork("hip")), upright)}
        parts["chest"] = multiply(self._of(self._fork("shoulder")), self._trunk("shoulder", spine))
        if "head" in self._bones:
            parts["head"] = multiply(self._of(self._bones["head"]), self._trunk("shoulder", spine))
        for side in SIDES:
            parts[f"{side}_thigh"], _ = self._limb(side, LEG, parts["pelvis"], 1)
            parts[f"{side}_upper_arm"], elbow_axis = self._limb(side, ARM, parts["chest"], -1)
            straight = _hand(fingers[side], self._rest[f"{side}_wrist"] - self._rest[f"{side}_elbow"], elbow_axis)
            parts[f"{side}_hand"] = multiply(self._of(self._bones[f"{side}_wrist"]), straight)
            ankle = self._of(self._bones[f"{side}_ankle"])
            flat = upright if is_standing_at_rest else self._flat_foot(side, ankle, parts[f"{side}_thigh"])
            parts[f"{side}_foot"] = multiply(ankle, flat)
        return parts

    def _of(self, bone: int) -> Array:
        return multiply(self._z_up, self._rig.poses(bone)[:, 3:])

    def _fork(self, joint: str) -> int:
        return self._rig.fork(self._bones[f"left_{joint}"], self._bones[f"right_{joint}"])

    def _up_in_pelvis(self, at_rest: Array) -> Array:
        """Return the up direction in the pelvis bone's frame, which a rig may tilt, from the upright frames."""
        shoulders, hips, knees = (middle(self._points, joint) for joint in ("shoulder", "hip", "knee"))
        spine = unit(shoulders - hips)
        stands = (spine[:, 2] > _SNAP) & (unit(hips - knees)[:, 2] > _SNAP)
        return _local(self._of(self._fork("hip"))[stands], spine[stands]).mean(axis=0) if stands.any() else at_rest

    def _trunk(self, joint: str, spine: Array) -> Array:
        """Return bone_from_part, for the common parent of both hips or both shoulders."""
        across = _local(self._of(self._fork(joint)), self._points[f"left_{joint}"] - self._points[f"right_{joint}"])
        return from_up_and_left(spine, _snapped(across.mean(axis=0)))

    def _limb(self, side: str, limb: tuple[str, ...], trunk: Array, sign: int) -> tuple[Array, Array]:
        """Return the upper part's rotations, and the usual bend axis in its bone's frame. `sign` is the bend's sign."""
        top, hinge, end = (self._points[f"{side}_{joint}"] for joint in limb)
        upper, bone = unit(hinge - top), self._of(self._bones[f"{side}_{limb[0]}"])
        bend = sign * np.cross(upper, unit(end - hinge))
        # A limb that never bends is assumed to bend sagittally. Cubing suppresses a slight hyperextension.
        usual = _local(bone, bend * (bend**2).sum(axis=1, keepdims=True)).mean(axis=0)
        usual = unit(usual + 0.003 * _local(bone, np.cross(rotate(trunk, X), upper)).mean(axis=0))
        return from_up_and_left(-upper, bend_axis(bend, rotate(bone, usual), _STRAIGHT)), usual

    def _flat_foot(self, side: str, ankle: Array, thigh: Array) -> Array:
        """Return bone_from_foot, taking the foot as flat where its ankle is still and lowest under an upright shin."""
        points = self._points
        place, shin = points[f"{side}_ankle"], unit(points[f"{side}_knee"] - points[f"{side}_ankle"])
        speed = np.linalg.norm(np.gradient(place, axis=0), axis=1) * self._fps
        lower = np.minimum(points["left_ankle"][:, 2], points["right_ankle"][:, 2])
        stands = (shin[:, 2] > 0.8) & (place[:, 2] < lower + _LOW_M)
        if stands.any():
            stands &= speed <= max(_STILL_M_S, np.quantile(speed[stands], 0.2))
            stands &= place[:, 2] <= np.quantile(place[stands, 2], 0.2) + _LOW_M * limb_length(points, LEG) / 2
            up = unit(np.median(_local(ankle[stands], Z), axis=0))
        elif (at_rest := rest_up(self._rest)) is not None:
            up = at_rest
        else:
            up = unit(np.median(_local(ankle, shin), axis=0))
        if f"{side}_toe" in points:
            forward = _local(ankle, points[f"{side}_toe"] - place).mean(axis=0)
            if np.linalg.norm(left := np.cross(up, unit(forward))) > 0.5:
                return from_up_and_left(up, left)
        return from_up_and_left(up, _local(ankle, rotate(thigh, Y)).mean(axis=0))


def _hand(fingers: dict[str, Array], forearm: Array, elbow_axis: Array) -> Array:
    """Return bone_from_hand. Where fingers are missing, the rest pose is assumed to have a straight wrist."""
    if "middle" in fingers:
        along = unit(fingers["middle"])
    else:
        knuckles = [fingers[name] for name in ("index", "little") if name in fingers]
        along = _snapped(np.mean(knuckles, axis=0)) if knuckles else unit(forearm)
    if {"index", "little"} <= fingers.keys():
        left = np.cross(unit(fingers["index"] - fingers["little"]), along)
        if np.linalg.norm(left) > _STRAIGHT:
            return from_up_and_left(-along, left)
    if "thumb" in fingers and np.linalg.norm(left := np.cross(unit(fingers["thumb"]), along)) > _THUMB_SPREAD:
        # A thumb is up to 20° out of the palm's plane, so a bone's axis that is so near is the better measure.
        return from_up_and_left(-along, _snapped(left))
    return from_up_and_left(-along, elbow_axis)


def _local(rotations: Array, vectors: Array) -> Array:
    return rotate(conjugate(rotations), vectors)


def _snapped(direction: Array) -> Array:
    """Snap a direction to an axis within 20°. Riggers align bone axes with the body's, but offsets follow the spine."""
    direction = unit(direction)
    nearest = np.abs(direction).argmax()
    return np.eye(3)[nearest] * np.sign(direction[nearest]) if abs(direction[nearest]) > _SNAP else direction


def bend_axis(bend: Array, usual: Array, straight: float) -> Array:
    """Return the hinge axis (T, 3) of a knee or an elbow, from the cross product `bend` of its unit bones.

    The axis blends into `usual` as the sine of the limb's angle falls below `straight`.
    """
    size = np.linalg.norm(bend, axis=1, keepdims=True)
    is_overstretched = ((bend * usual).sum(axis=1, keepdims=True) < 0) & (size < 2 * straight)
    return np.asarray(bend * size * ~is_overstretched + straight**2 * usual)
