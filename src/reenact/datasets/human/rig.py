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
        """Return the bone and its ancestors, up to the root."""
        chain = [bone]
        while self.parents[chain[-1]] >= 0:
            chain.append(self.parents[chain[-1]])
        return chain

    def below(self, bone: int) -> list[int]:
        """Return the bone's descendants, each after its parent."""
        return [each for each in range(bone + 1, len(self.names)) if bone in self.chain(each)]

    def fork(self, first: int, second: int) -> int:
        """Return the nearest common ancestor of two bones."""
        return next(bone for bone in self.chain(first) if bone in self.chain(second))

    def at_rest(self, bone: int) -> Array:
        """Return the bone's position (3,) in the rest pose."""
        return np.asarray(self.offsets[self.chain(bone)].sum(axis=0))

    def poses(self, bone: int) -> Array:
        """Return the bone's world poses (T, 7)."""
        for each in reversed(self.chain(bone)):
            if each not in self._poses:
                local, parent = self._local(each), self.parents[each]
                self._poses[each] = local if parent < 0 else compose(self._poses[parent], local)
        return self._poses[bone]
