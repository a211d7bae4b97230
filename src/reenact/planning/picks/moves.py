"""Moving an errand's objects at random."""

import numpy as np
from numpy.random import Generator

from reenact.data import Array
from reenact.geometry.poses import compose
from reenact.geometry.rotations import about_z, rotate
from reenact.planning.picks.errand import Errand
from reenact.planning.picks.outlines import Outlines

# Objects keep this far from each other and from walls, unless the demonstration had them nearer.
_GAP_M, _DRAWS = 0.03, 200


def drawn_moves(
    errand: Errand, outlines: Outlines, spread_m: float, spread_deg: float, random: Generator
) -> dict[str, Array]:
    """Return a random move (7,) for each object, uniform in a disc, on the same support and clear of the others.

    An object stays if there is no such move. An object that lies on another one moves with it.
    """
    was = {name: path[0] for name, path in errand.objects.items()}
    now, moves = dict(was), dict[str, Array]()
    for name in sorted(was, key=lambda name: (was[name][2], name)):
        gaps = {
            other: outlines.gap(name, was[name], {other: was[other]}, with_fixed=False)
            for other in was
            if other != name
        }
        lower = [
            other for other in moves if gaps[other] < 0 and outlines.bounds(other, was[other])[1, 2] < was[name][2]
        ]
        others = {
            other: now[other] for other, gap in gaps.items() if gap >= 0 or (other in moves and other not in lower)
        }
        gap = min(_GAP_M, outlines.gap(name, was[name], {other: was[other] for other in others}))
        moves[name] = moves[lower[-1]] if lower else np.array([0.0, 0, 0, 1, 0, 0, 0])
        for _ in range(0 if lower else _DRAWS):
            bearing, turn = random.uniform(0, 2 * np.pi), about_z(np.radians(random.uniform(-spread_deg, spread_deg)))
            shift = spread_m * np.sqrt(random.random()) * np.array([np.cos(bearing), np.sin(bearing), 0])
            move = np.r_[was[name][:3] + shift - rotate(turn, was[name][:3]), turn]
            if outlines.has_room(name, compose(move, was[name]), was[name], others, gap):
                moves[name] = move
                break
        now[name] = compose(moves[name], was[name])
    return moves
