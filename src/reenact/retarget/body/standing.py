"""The balance cost. The robot's mass distribution is not the person's, so it must balance where the person stands."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array, Skeleton
from reenact.data.skeleton import LEG, SIDES, limb_length, middle
from reenact.geometry.series import faded, marked, runs
from reenact.kinematics.balance import Balance
from reenact.kinematics.humanoid import Humanoid
from reenact.retarget.body.contacts import Contacts, Flags

BALANCE = 8.0
"""The weight of the distance between the centre of mass and the support, in leg lengths."""
_STILL_M_S, _LASTING_FRAMES, _BLEND_FRAMES = 0.2, 0.9 * CONTROL_HZ, 0.5 * CONTROL_HZ
_STEP_FRAMES = 0.8 * CONTROL_HZ
# In leg lengths: a body sits or leans if its hips are this far from its feet, or a knee or a hand is this low.
_SITS, _LEANS = 0.35, 0.2


def balance_cost(humanoid: Humanoid, skeleton: Skeleton, contacts: Contacts) -> Balance:
    points, leg = skeleton.points, limb_length(skeleton.points, LEG)
    planted = np.column_stack([contacts.planted[f"{side}_toe"] | contacts.planted[f"{side}_heel"] for side in SIDES])
    hips = middle(points, "hip")
    speed = np.linalg.norm(gaussian_filter1d(hips, 0.1 * CONTROL_HZ, axis=0, order=1, mode="nearest"), axis=1)
    feet = np.stack([contacts.soles[f"{side}_toe"] + contacts.soles[f"{side}_heel"] for side in SIDES], axis=1) / 2
    support = (feet * planted[..., None]).sum(axis=1) / planted.sum(axis=1, keepdims=True).clip(1)
    lowest = np.min([points[f"{side}_{joint}"][:, 2] for side in SIDES for joint in ("knee", "wrist")], axis=0)
    stands = planted.any(axis=1) & (speed * CONTROL_HZ < _STILL_M_S) & (lowest - contacts.floor > _LEANS * leg)
    stands &= np.linalg.norm((hips - support)[:, :2], axis=1) < _SITS * leg
    # The weight shifts to the other foot before a foot lifts. In a short step, the body does not come to rest over the
    # other foot, so the stepping foot still counts.
    planted = np.column_stack([~_lasting(~each, _STEP_FRAMES) & each.any() for each in planted.T])
    bears = np.column_stack([_faded(each) for each in planted.T])
    bears += (1 - bears.sum(axis=1, keepdims=True)).clip(0) * planted / planted.sum(axis=1, keepdims=True).clip(1)
    soles = [humanoid.markers[f"{side}_{end}"] for side in SIDES for end in ("heel", "toe")]
    weights = BALANCE / limb_length(humanoid.points, LEG) * _faded(_lasting(stands, _LASTING_FRAMES))
    return Balance(*humanoid.masses, soles, bears, weights)


def _lasting(flags: Flags, frames: float) -> Flags:
    return marked([(first, last) for first, last in runs(flags) if last - first >= frames], len(flags))


def _faded(flags: Flags) -> Array:
    """Return weights (T,) that are 0 where a flag is off, and ease to 1 inside each interval where it is on."""
    return 1 - faded(~flags, _BLEND_FRAMES)
