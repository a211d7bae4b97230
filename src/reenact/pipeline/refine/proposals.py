"""Which offsets to try next.

Two things make them better than random. What a rollout fell short by says which way to steer, as in iterative learning
control. And where several rollouts each mended some error, least squares finds the blend that mends them all.
"""

from collections.abc import Sequence

import numpy as np

from reenact.data import Array
from reenact.pipeline.refine.offsets import BASE, HEIGHT, PLACE, TILT, YAW
from reenact.pipeline.refine.rollouts import Rollout
from reenact.robots import Robot

# By part: the offset for a unit of shortfall, the share of its offset that a step gives up, the spread of the noise,
# and the largest offset. In m/s, rad/s, m and rad. The legs must balance, so their own shortfall steers them little.
PARTS = {
    "place": (3.0, 0.8, 0.12, 1.5),
    "yaw": (2.5, 0.8, 0.2, 2.5),
    "height": (0.2, 0.7, 0.01, 0.15),
    "tilt": (0.2, 0.7, 0.02, 0.4),
    "legs": (0.1, 0.7, 0.04, 0.5),
    "waist": (0.5, 0.2, 0.02, 0.5),
    "arms": (0.7, 0.1, 0.01, 0.8),
}
# In frames: how late a policy answers, between the noise's knots, for a change to set in, and to extrapolate a drift.
DELAY, KNOT, EASE, FORESIGHT = 4, 10, 4, 15
RIDGE, _LONGEST_BLEND = 1.0, 1.5


class Proposals:
    def __init__(self, robot: Robot, weights: Array) -> None:
        """`weights` are the cost's."""
        names, self._weights, self._random = list(PARTS), weights, np.random.default_rng(0)
        self._parts = np.full(BASE + len(robot.joint_names), names.index("arms"))
        for name, place in (("place", PLACE), ("yaw", YAW), ("height", HEIGHT), ("tilt", TILT)):
            self._parts[place] = names.index(name)
        for name in ("legs", "waist"):
            self._parts[BASE + robot.index(robot.group(name))] = names.index(name)
        self._gain, self._leak, self._spread, self._most = np.array(list(PARTS.values()))[self._parts].T
        self._most[BASE + robot.index(robot.fingers)] = 0

    def around(self, centre: Array, shortfall: Array, count: int, width: float) -> Array:
        """(count, H, 6 + J). `shortfall` (F, 6 + J) is that of the centre's rollout, as far as it is known."""
        frames, random = np.arange(len(centre)), self._random
        knots = np.arange(-random.integers(KNOT), len(centre) + KNOT, KNOT)
        hats = np.maximum(0, 1 - np.abs(frames[:, None] - knots) / KNOT)
        if len(shortfall) > 1:  # Velocities steer places, so they act on where the error is heading.
            shortfall = shortfall.copy()
            shortfall[:, : YAW.stop] += FORESIGHT * np.gradient(shortfall[:, : YAW.stop], axis=0)
        # A policy answers late, so each frame mends what is missed a little later.
        later = np.maximum(0, 1 - np.abs(frames[:, None] + DELAY - np.arange(len(shortfall))) / DELAY)
        later[:, -1] += 1e-6
        steer = (
            self._gain * np.einsum("hf,fd->hd", later / later.sum(axis=1, keepdims=True), shortfall)
            - self._leak * centre
        )
        shares = random.uniform(0, 1, (count, 1, len(PARTS)))[..., self._parts]
        noise = (
            width
            * self._spread
            * np.einsum("hk,nkd->nhd", hats, random.standard_normal((count, len(knots), len(self._parts))))
        )
        eased = np.minimum(1, (frames[:, None] + 1) / EASE)
        return self.bounded(centre + eased * (shares * steer + noise))

    def blend(self, best: Rollout, tried: Sequence[Rollout]) -> Array:
        """The offsets that would do best if errors were linear in them."""
        others = [each for each in tried if each is not best and len(each.errors) == len(best.errors)]
        if not others or not len(best.errors):
            return best.offsets
        # So weighted, the squares have the gradient of the cost, which sums lengths.
        scale = np.sqrt(self._weights / (np.linalg.norm(best.errors, axis=2) + 0.005))[..., None]
        changes = np.array([(scale * (each.errors - best.errors)).ravel() for each in others])
        gram, gradient = (
            np.einsum("ai,bi->ab", changes, changes),
            np.einsum("ai,i->a", changes, (scale * best.errors).ravel()),
        )
        shares = -np.linalg.solve(gram + np.diag(RIDGE * gram.diagonal() + 1e-6), gradient)
        shares /= max(1.0, float(np.linalg.norm(shares)) / _LONGEST_BLEND)
        return self.bounded(
            best.offsets + np.einsum("a,ahd->hd", shares, [each.offsets - best.offsets for each in others])
        )

    def bounded(self, offsets: Array) -> Array:
        return offsets.clip(-self._most, self._most)
