"""How a clip's hands handle its object: the holds, the grasp problem of each, and the clip with given grasps."""

from dataclasses import replace

import numpy as np

from reenact.data import CONTROL_HZ, Array
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import conjugate, rotate
from reenact.planning.grasps.hand import grasping_hand
from reenact.planning.grasps.holds import Hold, holds_of
from reenact.planning.grasps.paths import APPROACH_FRAMES, PathMaker, Taken
from reenact.planning.grasps.shape import Shape, table_planes
from reenact.planning.grasps.site import Site
from reenact.planning.smoothing import denoised
from reenact.retarget.clips.clip import Clip

TOGETHER_FRAMES = 10
"""Holds that start within this many frames pick up the object together."""
_LOW_M = 0.03
# On an arm, the hand starts this fraction of the way from the person's start to its grasp, to be within reach.
_ARMS_START = 0.75


class Handling:
    def __init__(self, clip: Clip, shape: Shape, longest_lead: float, *, has_arm: bool) -> None:
        """`longest_lead` is the largest offset that the controller allows between a finger and its target."""
        self._shape, self.has_arm = shape, has_arm
        self._hands = {side: grasping_hand(each, longest_lead) for side, each in clip.hands.items()}
        holds = self._holds_of(clip)
        assert clip.motion.object is not None
        if abs(height := float(shape.heights(clip.motion.object[:1], clip.table_z)[0])) > _LOW_M:
            raise InputError(
                f"The clip's object starts {100 * abs(height):.0f} cm {'above' if height > 0 else 'below'} the table, "
                "and a grasp is searched for from rest. Begin where it lies on the table with --start, "
                "and leave out --no-settle."
            )
        self.lead_in = lead_in = max(0, APPROACH_FRAMES - holds[0].first) if holds else 0
        """The number of frames added before the clip, to make time for the first approach."""
        self.holds = [hold._replace(first=hold.first + lead_in, last=hold.last + lead_in) for hold in holds]
        self.clip = clip = replace(clip, motion=clip.motion.take(np.arange(-lead_in, clip.motion.frames).clip(0)))
        assert clip.motion.object is not None
        self.path = clip.motion.object
        self.makers = {
            side: PathMaker(hand, shape, clip.motion.hands[side], self.path, clip.table_z)
            for side, hand in self._hands.items()
        }

    def played(self, taken: tuple[Taken, ...]) -> Clip:
        """The clip with these grasps."""
        hands = {
            side: maker.path(
                [hold for hold in self.holds if hold.side == side],
                [each for each in taken if each.hold.side == side],
                _ARMS_START * self.has_arm,
            )
            for side, maker in self.makers.items()
        }
        return replace(self.clip, motion=replace(self.clip.motion, hands=hands))

    def groups(self) -> list[tuple[int, list[Hold]]]:
        """Group the holds whose approaches overlap. Return each group with the first frame that it affects."""
        groups: list[tuple[int, list[Hold]]] = []
        for number, hold in enumerate(self.holds):
            earlier = [each.last for each in self.holds[:number] if each.side == hold.side]
            start = max(hold.first - APPROACH_FRAMES, (hold.first + earlier[-1]) // 2 if earlier else 0)
            if groups and start < groups[-1][1][0].first:
                groups[-1][1].append(hold)
            else:
                groups.append((start if groups else 0, [hold]))
        return groups

    def site(self, hold: Hold) -> Site:
        path, table_z = self.path[hold.first : hold.last + 1], self.clip.table_z
        heights = self._shape.heights(path, table_z)
        ends = [0, -1] if heights[-1] < _LOW_M else [0]
        planes = table_planes(path[ends], table_z)
        planes[:, 3] += heights[ends].clip(max=0)
        ups = rotate(conjugate(path[np.linspace(0, len(path) - 1, 4).astype(int), 3:]), (0, 0, 1))
        early = (hold.first + np.linspace(5, CONTROL_HZ // 2, 5).astype(int)).clip(max=hold.last)
        others = [
            self._hands[side].pads_in(_relative(self.clip, side)[early])[0].mean(axis=0)
            for first, last, side in self.holds
            if side != hold.side and first - TOGETHER_FRAMES < hold.first and hold.last < last + TOGETHER_FRAMES
        ]
        person = _relative(self.clip, hold.side)[early]
        return Site(self._hands[hold.side], self._shape, planes, ups, person, np.reshape(others, (-1, 3)), self.has_arm)

    def _holds_of(self, clip: Clip) -> list[Hold]:
        motion = clip.motion
        assert motion.object is not None
        pads = {side: hand.pads_in(_relative(clip, side))[0] for side, hand in self._hands.items()}
        gaps = {side: self._shape.probe(each)[0].min(axis=1) for side, each in pads.items()}
        hinges, path = np.reshape([*motion.object_joints.values()], (-1, motion.frames)).T, denoised(motion.object)
        return holds_of(path, self._shape.heights(path, clip.table_z), gaps, hinges)


def _relative(clip: Clip, side: str) -> Array:
    """Return the person's hand in each frame, as a configuration `q` in the object's frame."""
    assert clip.motion.object is not None
    hand = clip.motion.hands[side]
    return np.c_[compose(invert(clip.motion.object), hand.wrist), hand.fingers[:, clip.hands[side].leaders]]
