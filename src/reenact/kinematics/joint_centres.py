"""Where a limb's three joints are. A model may put a link's origin anywhere on its joint's axis."""

from collections.abc import Sequence

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import unit
from reenact.robots.couplings import joints_above

# The links' origins are used if they put each bone within this angle of the direction between the joint centres.
_CLOSE = np.cos(np.radians(10))
# Axes that cross at less than about 30° do not locate each other.
_CROSSING = 0.25


def joint_centres(model: mujoco.MjModel, data: mujoco.MjData, links: Sequence[int], trunk: int, far: Array) -> Array:
    """Return (3, 3): the hip, knee and ankle, or the shoulder, elbow and wrist, in the pose of `data`.

    `links` are the two or three links that begin at those joints. A limb without a third joint ends at `far`, and so
    does one whose wrist only twists.
    """
    inner, upper, whole = (joints_above(model, link) for link in (trunk, links[1], links[-1]))
    above, hinge, below = [each for each in upper[:-1] if each not in inner], upper[-1], whole[len(upper) :]
    origins = np.vstack([data.xpos[list(links)], far][: 2 if len(links) < 3 else 1])
    top = _centre(model, data, links[0], above, None)
    end = _centre(model, data, links[2], below, far) if len(links) > 2 else far
    anchor, axis = data.xanchor[hinge], data.xaxis[hinge]
    centres = np.array([top, anchor + axis * (axis @ ((top + end) / 2 - anchor)), end])
    cosines = (unit(np.diff(origins, axis=0)) * unit(np.diff(centres, axis=0))).sum(axis=1)
    is_short = np.linalg.norm(origins[2] - origins[1]) < 0.7 * np.linalg.norm(centres[2] - centres[1])
    return origins if cosines.min() > _CLOSE and not is_short else centres


def _centre(model: mujoco.MjModel, data: mujoco.MjData, link: int, joints: list[int], far: Array | None) -> Array:
    """The point on the axis of the link's joint that is nearest to the axes of `joints`."""
    if not model.body_jntnum[link]:
        return np.array(data.xpos[link])
    own = model.body_jntadr[link] + model.body_jntnum[link] - 1
    anchor, axis = data.xanchor[own], data.xaxis[own]
    # The distance from each other axis is |offsets + t slopes| for the point anchor + t axis.
    slopes, offsets = np.cross(axis, data.xaxis[joints]), np.cross(anchor - data.xanchor[joints], data.xaxis[joints])
    if (crossing := (slopes**2).sum()) > _CROSSING:
        return np.asarray(anchor - axis * (slopes * offsets).sum() / crossing)
    twists = far is not None and abs(unit(far - anchor) @ axis) ** 2 > 0.5
    return np.asarray(anchor + axis * (axis @ (far - anchor)) if twists else anchor)
