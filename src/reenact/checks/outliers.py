"""Episodes that differ from the others of their task: in length, in how much they move, or in a gripper's use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reenact.checks.following import filled
from reenact.data import Array, Finding, FindingKind, TrainingRows
from reenact.data.joint_names import is_finger

KINDS = (FindingKind.LENGTH, FindingKind.MOTION, FindingKind.UNUSED_GRIPPER)
FEWEST_EPISODES = 5
LENGTH_RATIO, MOTION_RATIO, DEVIATIONS = 2.0, 3.0, 3.5
_UNUSED_SHARE, _USED_SHARE, _USERS_SHARE = 0.15, 0.4, 0.75
_SAMPLE_S = 0.2


@dataclass(frozen=True)
class Extent:
    """How long one episode is, and how its columns (N,) move."""

    seconds: float
    span: Array
    travel: Array
    """The length of each column's path, in steps that are long enough to leave out a sensor's noise."""

    @classmethod
    def of(cls, rows: TrainingRows) -> "Extent":
        values = filled(list((rows.state or rows.action).values()), len(rows.time))
        sampled = values[np.searchsorted(rows.time, np.arange(0, rows.time[-1], _SAMPLE_S))]
        return cls(float(rows.time[-1]), np.ptp(values, axis=0), np.abs(np.diff(sampled, axis=0)).sum(axis=0))


def check_outliers(own: Extent, peers: Sequence[Extent], names: Sequence[str]) -> Iterator[Finding]:
    def finding(kind: str, subject: str, value: float, unit: str, text: str) -> Finding:
        whole = ((0.0, own.seconds),)
        return Finding(kind=kind, subject=subject, value=value, unit=unit, worst_time=0.0, ranges=whole, text=text)

    lengths = np.array([each.seconds for each in peers])
    if _is_outlier(own.seconds, lengths, LENGTH_RATIO):
        text = f"the episode lasts {own.seconds:.1f} s, against a median of {np.median(lengths):.1f} s"
        yield finding(FindingKind.LENGTH, "recording", own.seconds, "s", text)

    spans, is_arm = np.array([each.span for each in peers]), np.array([not is_finger(name) for name in names])
    usual = np.median(spans, axis=0)
    if widest := usual[is_arm].max(initial=0):
        # Columns may have different units, and one that hardly moves in any episode must not outweigh the rest.
        weights = is_arm / np.maximum(usual, 0.25 * widest)
        amounts = np.array([each.travel @ weights for each in peers])
        if _is_outlier(amount := float(own.travel @ weights), amounts, MOTION_RATIO):
            percent = 100 * amount / float(np.median(amounts))
            text = f"the joints travel {percent:.0f}% as far as in the median episode"
            yield finding(FindingKind.MOTION, "recording", percent, "%", text)

    for subject, places in _grippers(names).items():
        if usual[places].any():
            uses, use = spans[:, places].sum(axis=1) / usual[places].sum(), own.span[places].sum() / usual[places].sum()
            if use < _UNUSED_SHARE and (users := int((uses > _USED_SHARE).sum())) >= _USERS_SHARE * (len(peers) - 1):
                text = f"{subject} is not used, while {users} of {len(peers)} episodes use it"
                yield finding(FindingKind.UNUSED_GRIPPER, subject, 100 * float(use), "%", text)


def _grippers(names: Sequence[str]) -> dict[str, list[int]]:
    """Return the column indices of each gripper, by name. The fingers of one side form one gripper."""
    by_side: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        if is_finger(name):
            side = next((side for side in ("left", "right") if side in name.lower()), name)
            by_side.setdefault(side, []).append(place)
    return {names[places[0]] if len(places) == 1 else f"the {side} hand": places for side, places in by_side.items()}


def _is_outlier(value: float, values: Array, ratio: float) -> bool:
    """Return whether `value` differs from the median by both `ratio` and `DEVIATIONS` robust log deviations."""
    if not (median := np.median(values)):
        return False
    own, others = (np.abs(np.log(np.maximum(each / median, 1e-9))) for each in (value, values))
    return bool(own > max(np.log(ratio), DEVIATIONS * 1.4826 * np.median(others)))
