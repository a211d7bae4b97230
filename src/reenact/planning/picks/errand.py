"""An errand is a demonstration independent of its arm: each gripper's path, and the objects that it carried.

A gripper's frame has its origin between the fingers, Z pointing out of the gripper, and X from finger to finger.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import about_z, lengths, rotate
from reenact.planning.smoothing import ramp

# A pick or a placement lasts while the gripper is within this horizontal distance of it, but for at most this fraction
# of the time to the next one. The rest of the time is transit.
_NEAR_M, _MOST_SHARE, _LEAST_FRAMES = 0.05, 0.36, round(0.2 * CONTROL_HZ)
_PUSHED_M = 0.01

Place = tuple[float, float, float, float]
"""An arm's position in its scene: x, y, z, and the heading in degrees."""


class Carry(NamedTuple):
    arm: str
    object: str
    close: int
    """The frame at which the fingers have closed."""
    release: int
    """The frame at which they begin to open, or the number of frames if they never do."""
    width_m: float
    centring: Array
    """(3,) the gripper shift that centres it on the object's resting position."""
    onto: str | None
    """The free object on which this one is put down, or this object itself if its placement is relative to its pick."""
    landing: Array = np.zeros(3)
    """(3,) the gripper shift that releases the object directly above where it came to rest."""


class Window(NamedTuple):
    first: int
    last: int
    carry: int
    """The index of the carry in the errand."""
    is_pick: bool


@dataclass(frozen=True)
class Errand:
    tools: dict[str, Array]
    """(T, 7) gripper poses, by arm."""
    openings: dict[str, Array]
    """(T,) from 0, at which the gripper squeezes, to 1, the widest that it was opened."""
    objects: dict[str, Array]
    """(T, 7) poses of every free object."""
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
        """Return an arm's picks and placements, in time order."""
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
        """Return (T,): 0 during a pick or a placement, rising to 1 away from them."""
        frames = np.arange(self.frames)
        away = [np.maximum(each.first - frames, frames - each.last) for each in self.windows(arm)]
        return ramp(np.min([*away, np.full(self.frames, _LEAST_FRAMES)], axis=0), 0, _LEAST_FRAMES)


def pose_of(place: Place) -> Array:
    return np.r_[place[:3], about_z(np.radians(place[3]))]
