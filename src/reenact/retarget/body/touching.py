"""The costs that keep hands on the objects that they handle, and hands, knees and seat on their supports."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.data.skeleton import SIDES
from reenact.geometry.rotations import lengths, rotate, unit
from reenact.geometry.series import faded, marked, runs
from reenact.kinematics.costs import ORIGIN, PlaneTarget, VectorTarget
from reenact.kinematics.humanoid import Humanoid
from reenact.kinematics.tree import Marker
from reenact.retarget.body.contacts import closed, palm_of
from reenact.retarget.body.objects import TOUCH_M, in_frame, is_still
from reenact.retarget.body.rests import SEAT, pad_paths
from reenact.retarget.body.setting import Handled, Setting

# Weights of distances in metres: normal to the surface, and along it.
PRESSED, PLACED = 25.0, 6.0
_PRESS_M = 0.004
"""A part's target is this far inside the surface. Collision avoidance stops it where its nearest shape touches."""
_BLEND_FRAMES, _SLIDING_M_S, _HOLD_FRAMES = 0.3 * CONTROL_HZ, 0.6, 0.2 * CONTROL_HZ


class Touching:
    def __init__(self, humanoid: Humanoid, setting: Setting) -> None:
        self.vectors: list[VectorTarget] = []
        self.planes: list[PlaneTarget] = []
        self._pads = humanoid.pads
        if terrain := setting.terrain:
            paths = pad_paths(setting.skeleton)
            for name, pad in self._pads.items():
                if holds := terrain.of(SEAT if name.endswith(SEAT) else name):
                    place = terrain.through(holds, [hold.place for hold in holds])
                    normal = unit(terrain.through(holds, [hold.normal for hold in holds]))
                    # A part that descends quickly is not pulled down early.
                    height = paths[holds[0].rest.part][:, 2]
                    above = height - terrain.through(
                        holds, [float(np.median(height[hold.rest.frames])) for hold in holds]
                    )
                    share = faded(terrain.share(holds) > 0, _BLEND_FRAMES) * (2 - above / TOUCH_M).clip(0, 1)
                    self._add(pad, place, normal, share, share * (not name.endswith(SEAT)))
        for handled in setting.objects.values():
            for side in (side for side in SIDES if f"{side}_hand" in self._pads):
                self._add_hand(self._pads[f"{side}_hand"], palm_of(setting.skeleton, side), handled)

    def _add_hand(self, pad: Marker, palm: Array, handled: Handled) -> None:
        local, path = in_frame(handled.recorded, palm), handled.placed.path
        places, normals, distances = handled.skin.nearest(local)
        speeds = lengths(gaussian_filter1d(local, 2, axis=0, order=1, mode="nearest")) * CONTROL_HZ
        moves, touches = ~is_still(handled.recorded), closed((distances < TOUCH_M) & (speeds < _SLIDING_M_S))
        holds = [(a, b) for a, b in runs(touches) if b - a >= _HOLD_FRAMES and moves[a : b + 1].any()]
        if not holds:
            return
        held = marked(holds, len(path))
        places, normals = (gaussian_filter1d(each, 4, axis=0, mode="nearest") for each in (places, normals))
        share, normals = faded(held, _BLEND_FRAMES), unit(normals)
        # While approaching, the hand keeps the same distance as the person's.
        places += normals * ((distances - TOUCH_M).clip(0) * (1 - share))[:, None]
        near = faded(held, 2 * _BLEND_FRAMES)
        self._add(pad, path[:, :3] + rotate(path[:, 3:], places), rotate(path[:, 3:], normals), share, near)

    def _add(self, pad: Marker, place: Array, normal: Array, pressed: Array, placed: Array) -> None:
        centre = place + (pad.radius - _PRESS_M) * normal
        self.vectors.append(VectorTarget(pad, ORIGIN, centre, PLACED * placed[:, None]))
        self.planes.append(PlaneTarget(pad, centre, normal, PRESSED * pressed**2))
