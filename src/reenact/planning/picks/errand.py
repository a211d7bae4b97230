"""A demonstration apart from its arm: where each gripper went, and which objects it carried.

A gripper's frame has its origin between the fingers, Z pointing out of the gripper, and X from finger to finger.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import about_z, lengths, rotate
from reenact.planning.smoothing import ramp

# A pick or a placement is the time for which the gripper is this near it over the table. It takes at most a share of
# the time to the next one, and what is left is a transit.
_NEAR_M, _MOST_SHARE, _LEAST_FRAMES = 0.05, 0.36, round(0.2 * CONTROL_HZ)
_PUSHED_M = 0.01

Place = tuple[float, float, float, float]
"""Of an arm in its scene: x, y, z, and the heading in degrees."""


class Carry(NamedTuple):
    arm: str
    object: str
    close: int
    """The frame at which the fingers have closed."""
    release: int
    """The frame at which they begin to open, or the number of frames if they never do."""
    width_m: float
    centring: Array
    """(3,) the shift of the gripper with which it would meet the object where that lay."""
    onto: str | None
    """The loose object on which it is put down. It is the object itself if the place is only where it was taken."""
    landing: Array = np.zeros(3)
    """(3,) the shift of the gripper with which it would let go right above where the object came to rest."""


class Window(NamedTuple):
    first: int
    last: int
    carry: int
    """Its number in the errand."""
    is_pick: bool


@dataclass(frozen=True)
class Errand:
    tools: dict[str, Array]
    """(T, 7) by arm."""
    openings: dict[str, Array]
    """(T,) from 0, at which the gripper squeezes, to 1, the widest that it was opened."""
    objects: dict[str, Array]
    """(T, 7) of every loose object."""
    carries: tuple[Carry, ...]
    is_recorded: bool
    """Whether the objects' paths were recorded. If not, each is taken to stay in the fingers that close on it."""

    @property
    def frames(self) -> int:
        return len(next(iter(self.tools.values())))

    @property
    def pushed(self) -> list[str]:
        """The objects that move over the table although no gripper carries them."""
        carried = {each.object for each in self.carries}
        return [
            name
            for name, path in self.objects.items()
            if name not in carried and lengths(path[:, :2] - path[0, :2]).max() > _PUSHED_M
        ]

    def moved(self, new_from_old: Array) -> "Errand":
        tools, objects = (
            {name: compose(new_from_old, path) for name, path in each.items()} for each in (self.tools, self.objects)
        )
        turn = new_from_old[3:]
        carries = tuple(
            each._replace(centring=rotate(turn, each.centring), landing=rotate(turn, each.landing))
            for each in self.carries
        )
        return replace(self, tools=tools, objects=objects, carries=carries)

    def seen_from(self, place: Place) -> "Errand":
        return self.moved(invert(pose_of(place)))

    def windows(self, arm: str) -> list[Window]:
        """Its picks and placements in the order of time."""
        path, last = self.tools[arm][:, :2], self.frames - 1
        events = [
            (frame, number, frame == each.close)
            for number, each in enumerate(self.carries)
            for frame in (each.close, each.release)
            if each.arm == arm and frame <= last
        ]
        times, windows = [0, *(frame for frame, *_ in events), last], []
        for before, (frame, number, is_pick), after in zip(times, events, times[2:], strict=False):
            is_far = lengths(path - path[frame]) > _NEAR_M
            ahead, behind = (int(np.r_[each, True].argmax()) for each in (is_far[frame:], is_far[frame::-1]))
            first = frame - min(max(behind, 2 * _LEAST_FRAMES), round(_MOST_SHARE * (frame - before)))
            windows.append(
                Window(
                    first, frame + min(max(ahead, _LEAST_FRAMES), round(_MOST_SHARE * (after - frame))), number, is_pick
                )
            )
        return windows

    def transit(self, arm: str) -> Array:
        """(T,) 0 in a pick or a placement, and 1 well away from any."""
        frames = np.arange(self.frames)
        away = [np.maximum(each.first - frames, frames - each.last) for each in self.windows(arm)]
        return ramp(np.min([*away, np.full(self.frames, _LEAST_FRAMES)], axis=0), 0, _LEAST_FRAMES)


def pose_of(place: Place) -> Array:
    return np.r_[place[:3], about_z(np.radians(place[3]))]
