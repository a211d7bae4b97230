"""An animated tree of bones, in a file's own axes, unit and names."""

from collections.abc import Callable, Sequence

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose


class Rig:
    def __init__(
        self, names: Sequence[str], parents: Sequence[int], offsets: Array, local: Callable[[int], Array]
    ) -> None:
        """`offsets` (B, 3) and `local(bone)` (T, 7) are in the parent's frame. A root's parent is -1."""
        self.names, self.parents, self.offsets = names, parents, offsets
        self._local = local
        self._poses: dict[int, Array] = {}

    def chain(self, bone: int) -> list[int]:
        """The bone, then those above it."""
        chain = [bone]
        while self.parents[chain[-1]] >= 0:
            chain.append(self.parents[chain[-1]])
        return chain

    def below(self, bone: int) -> list[int]:
        """The bones that hang from it, each after its parent."""
        return [each for each in range(bone + 1, len(self.names)) if bone in self.chain(each)]

    def fork(self, first: int, second: int) -> int:
        """The nearest bone that is above both."""
        return next(bone for bone in self.chain(first) if bone in self.chain(second))

    def at_rest(self, bone: int) -> Array:
        """(3,) its place when no joint is turned."""
        return np.asarray(self.offsets[self.chain(bone)].sum(axis=0))

    def poses(self, bone: int) -> Array:
        """(T, 7) in the world."""
        for each in reversed(self.chain(bone)):
            if each not in self._poses:
                local, parent = self._local(each), self.parents[each]
                self._poses[each] = local if parent < 0 else compose(self._poses[parent], local)
        return self._poses[bone]
