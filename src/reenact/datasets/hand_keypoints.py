"""Telling the order and the side of a hand's 21 keypoints from its shape."""

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.rotations import unit

_PALM_LENGTHS_M = (0.03, 0.3)
# Indexing a file's keypoints with one of these gives our order. MANO lists 16 joints, and tools append the fingertips.
_OTHER_ORDERS = {
    "MANO's order": [0, 13, 14, 15, 16, 1, 2, 3, 17, 4, 5, 6, 18, 10, 11, 12, 19, 7, 8, 9, 20],
    "MANO's order (thumb's tip last)": [0, 13, 14, 15, 20, 1, 2, 3, 16, 4, 5, 6, 17, 10, 11, 12, 19, 7, 8, 9, 18],
    "InterHand's order": [20, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 19, 18, 17, 16],
}
# In palm lengths, which are measured from the wrist to the middle finger's knuckle.
_LONGEST_BONE, _FARTHEST_THUMB, _THUMB_ACROSS = 0.7, 0.75, -0.05
_SHARPEST_BEND_DEG = 125
# The sine of the angle by which a finger may seem to bend sideways.
_SIDEWAYS = 0.5
# The least `_curl` that shows which side the palm is on, and a curl too large to be a tracking error.
_FLAT, _CLEAR = 0.03, 0.2
_MOST_FRAMES = 500


def recognised(source: str, keypoints: Array, notes: list[str]) -> tuple[Array, str | None]:
    """Return the keypoints (T, 21, 3) in MediaPipe's order, and their side (None for a flat hand).

    Frames with NaN are kept, so that the shared checks report them.
    """
    if (collapsed := (np.ptp(keypoints, axis=1) == 0).all(axis=1)).any():
        raise InputError(f"{source}, frame {collapsed.argmax()}: the keypoints coincide. Remove untracked frames.")
    sample = keypoints[:: 1 + len(keypoints) // _MOST_FRAMES]
    if not len(sample := sample[np.isfinite(sample).all(axis=(1, 2))]):
        return keypoints, None
    if fault := _order_fault(sample):
        name = next((name for name, order in _OTHER_ORDERS.items() if not _order_fault(sample[:, order])), None)
        if not name:
            raise InputError(
                f"{source}: the keypoints are in an unknown order, since {fault}. Save them as the wrist, then four "
                "points from base to tip of the thumb, index, middle, ring and little finger."
            )
        notes.append(f"Keypoints read in {name}, as the shape of the hand shows.")
        keypoints, sample = keypoints[:, _OTHER_ORDERS[name]], sample[:, _OTHER_ORDERS[name]]
    along, across = keypoints[:, 9] - keypoints[:, 0], keypoints[:, 5] - keypoints[:, 17]
    if (flat := np.linalg.norm(np.cross(along, across), axis=1) == 0).any():
        raise InputError(f"{source}, frame {flat.argmax()}: the keypoints coincide. Remove untracked frames.")
    if not _PALM_LENGTHS_M[0] <= (palm := _palm(sample)) <= _PALM_LENGTHS_M[1]:
        raise InputError(
            f"{source}: the palm is {palm:.3g} m long, from the wrist to the knuckles. Pass --length-unit cm or mm."
        )
    low, middle, high = np.quantile(curl := _curl(sample), (0.1, 0.5, 0.9))
    if (low < -_CLEAR and middle > -_FLAT) or (high > _CLEAR and middle < -_FLAT):
        raise InputError(
            f"{source}: the keypoints are a left hand's in {(curl < 0).mean():.0%} of the frames, and a right hand's "
            "in the others. Export each hand under a key of its own."
        )
    return keypoints, None if abs(middle) <= _FLAT else "right" if middle > 0 else "left"


def _palm(keypoints: Array) -> float:
    return float(np.median(np.linalg.norm(keypoints[:, 9] - keypoints[:, 0], axis=1)))


def _bones(keypoints: Array) -> Array:
    """Return each finger's bone vectors (T, 5, 4, 3). The first leads from the wrist to the finger's base."""
    wrist = np.broadcast_to(keypoints[:, :1, None], (len(keypoints), 5, 1, 3))
    return np.diff(np.concatenate([wrist, keypoints[:, 1:].reshape(-1, 5, 4, 3)], axis=2), axis=2)


def _across(keypoints: Array) -> Array:
    """Return the direction (T, 3) across the palm, towards the thumb's side."""
    along = keypoints[:, 9] - keypoints[:, 0]
    return unit(np.cross(along, np.cross(keypoints[:, 5] - keypoints[:, 17], along)))


def _order_fault(keypoints: Array) -> str | None:
    """Return why the points are not a hand in MediaPipe's order, or None if they are."""
    bones, across, palm = _bones(keypoints), _across(keypoints), _palm(keypoints)
    lengths, directions = np.median(np.linalg.norm(bones, axis=3), axis=0), unit(bones)
    places = np.median(np.einsum("tfbk,tk->tfb", bones.cumsum(axis=2), across), axis=0)
    turns = np.median((directions[:, :, 1:] * directions[:, :, :-1]).sum(axis=3), axis=0)
    sideways = np.median(np.einsum("tfbk,tk->tfb", np.diff(directions[:, 1:, 1:], axis=2), across), axis=0)
    if (np.diff(places[1:, 0]) >= 0).any() or lengths[1:, 0].min() < _LONGEST_BONE * palm:
        return "5, 9, 13 and 17 are not a row of knuckles"
    if lengths[0, 0] > _FARTHEST_THUMB * palm or places[0, 1] < _THUMB_ACROSS * palm:
        return "1 to 4 are not a thumb beside the index finger"
    is_broken = lengths[:, 1:].max(axis=1) > _LONGEST_BONE * palm
    is_broken |= turns.min(axis=1) < np.cos(np.radians(_SHARPEST_BEND_DEG))
    is_broken[1:] |= np.abs(sideways).max(axis=1) > _SIDEWAYS
    first = 1 + 4 * is_broken.argmax()
    return f"{first} to {first + 3} are not one finger from its base to its tip" if is_broken.any() else None


def _curl(keypoints: Array) -> Array:
    """Return the sine of the fingers' mean bend plus the thumb's height in palm lengths (T,); negative if left."""
    bones, across = _bones(keypoints), _across(keypoints)
    directions, normal = unit(bones[:, 1:]), np.cross(across, unit(bones[:, 2, 0]))
    bends = np.einsum("tfbk,tk->tfb", np.cross(directions[:, :, :-1], directions[:, :, 1:]), across)
    thumb = np.einsum("tbk,tk->tb", bones[:, 0].cumsum(axis=1), normal) / _palm(keypoints)
    return np.asarray(bends.mean(axis=(1, 2)) + thumb.mean(axis=1))
