"""Faults of the actions that a policy would learn from one episode."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reenact.checks.following import LASTING_SECONDS, Habits, Pairs, filled
from reenact.checks.series import over_stretches, seconds_of, worst_within
from reenact.data import Finding, FindingKind, TrainingRows
from reenact.data.joint_names import is_finger
from reenact.geometry.series import runs

LAG_TOLERANCE_S = 0.1
PLAUSIBLE_LAG_S = (-0.15, 1.2)
"""A robot does not move before it is commanded, or later than this."""
# A joint's error is compared with its own usual range, the widest joint's range, and its usual error.
_SHARE_OF_RANGE, _SHARE_OF_WIDEST, _TIMES_USUAL_ERROR = 0.25, 0.15, 3.0
_STUCK_SHARE, _LEAP_SHARE, _FINGER_LEAP_SPANS = 0.05, 0.5, 3.0


def check_finite(rows: TrainingRows) -> Iterator[Finding]:
    for name, values in rows.features.items():
        if (bad := ~np.isfinite(values).all(axis=1)).any():
            count, ranges = int(bad.sum()), seconds_of(runs(bad), rows.time)
            text = f"{name} is NaN or infinite in {count} of {len(bad)} rows"
            yield over_stretches(FindingKind.NON_FINITE, name, text, ranges, (count, "rows"))


def check_constant(rows: TrainingRows) -> Iterator[Finding]:
    """Find actions that never change: all columns, or one column whose joint moves in the state.

    `rows` must be a whole episode, since a part of one may be just its idle start.
    """
    action, state = (filled(list(part.values()), len(rows.time)) for part in (rows.action, rows.state))
    spans, throughout = dict(zip(rows.state, np.ptp(state, axis=0), strict=True)), seconds_of([(0, -1)], rows.time)
    widest = max((span for name, span in spans.items() if not is_finger(name)), default=0)
    constant = [name for name, span in zip(rows.action, np.ptp(action, axis=0), strict=True) if not span]
    if len(constant) == len(rows.action):
        text = f"every action is {'the same' if action.any() else 'zero'}"
        yield over_stretches(FindingKind.CONSTANT_ACTION, "action", text, throughout)
    elif rows.share_names and (
        dead := [name for name in constant if spans.get(name, 0) > _SHARE_OF_RANGE * widest > 0]
    ):
        worst, *others = sorted(dead, key=lambda name: -spans[name])
        text = f"the action of {worst} never changes, while the joint moves by {spans[worst]:.3g}"
        found = over_stretches(FindingKind.CONSTANT_ACTION, worst, f"{text} in the dataset's units", throughout)
        yield replace(found, related=tuple(others))


def check_lag(own: Pairs, habits: Habits) -> Iterator[Finding]:
    if (usual := habits.lag) is None:
        return
    tolerance, best = max(LAG_TOLERANCE_S, 1.5 * own.step, abs(usual) / 4), own.likeness.max()
    # A slow or repeated motion fits several lags nearly as well.
    is_clear = best > 0.6 and 1 - own.likeness_at(usual) > 2 * (1 - best) + 0.02
    lag = own.lag if is_clear and abs(own.lag - usual) > tolerance + 1e-6 else usual
    if PLAUSIBLE_LAG_S[0] <= usual <= PLAUSIBLE_LAG_S[1]:
        cause = f", against a usual lag of {usual:.2f} s" * (lag != usual)
    else:  # Most of the dataset is out of sync, so an episode that differs may be the correct one.
        cause = ", which is not plausible for a robot" * (not PLAUSIBLE_LAG_S[0] <= lag <= PLAUSIBLE_LAG_S[1])
    if cause:
        text = f"the state is {abs(lag):.2f} s {'behind' if lag >= 0 else 'ahead of'} the action{cause}"
        yield over_stretches(FindingKind.LAG, "action", text, seconds_of([(0, -1)], own.time), (lag, "s"))


def check_following(own: Pairs, names: Sequence[str], habits: Habits, lag: float) -> Iterator[Finding]:
    """Find joints that do not follow their commands. The values are in the dataset's units."""
    is_arm = np.array([not is_finger(name) for name in names])
    wanted = habits.slope * own.delayed_action(lag) + habits.offset
    errors, moved, widest = np.abs(own.state - wanted), np.ptp(own.state, axis=0), habits.span[is_arm].max(initial=0)
    asked = np.ptp(np.quantile(wanted, (0.02, 0.98), axis=0), axis=0)
    shift = round(lag / own.step)
    errors[slice(shift) if shift >= 0 else slice(shift, None)] = 0  # These rows follow no recorded command.
    least = np.maximum(_SHARE_OF_RANGE * habits.span, _SHARE_OF_WIDEST * widest * is_arm)
    # An unfollowed jump in a command is a glitch, however brief. A finger's command may jump by its whole range.
    leap = np.where(is_arm, _LEAP_SHARE * widest, _FINGER_LEAP_SPANS * np.maximum(habits.span, asked))
    leaps = np.abs(np.diff(wanted, axis=0, prepend=wanted[:1])) > leap

    # If most joints follow their commands, one that never does in any episode is at fault too.
    are_positions = 2 * (habits.follows & is_arm).sum() > is_arm.sum()
    is_stuck = (asked > 2 * least) & (moved <= _STUCK_SHARE * asked)
    is_stuck &= habits.follows | (are_positions & (is_arm | (moved == 0)))
    # A held object blocks a finger, so a finger is reported only if it moves without its command or against it.
    is_astray = (moved > 2 * least) & ((asked <= _STUCK_SHARE * moved) | (own.fit[0] * np.sign(habits.slope) < -0.5))
    is_astray &= habits.follows | (are_positions & (np.ptp(own.action, axis=0) == 0) & (least > 0))
    limits = np.where(is_stuck | is_astray, least, np.maximum(least, _TIMES_USUAL_ERROR * habits.error))
    seconds = np.where(is_stuck | is_astray, 0, np.where(is_arm, LASTING_SECONDS, np.inf))
    for place in np.flatnonzero(is_stuck | is_astray | habits.follows).tolist():
        stretches = [
            (first, last)
            for first, last in runs(errors[:, place] > limits[place])
            if own.time[last] - own.time[first] >= seconds[place] or leaps[first : last + 1, place].any()
        ]
        if stretches:
            worst = worst_within(errors[:, place], stretches)
            text = f"{names[place]} is {errors[worst, place]:.3g} from its command"
            if is_stuck[place]:
                text = f"{names[place]} does not move, while its command changes by {asked[place]:.3g}"
            yield Finding(
                kind=FindingKind.NOT_FOLLOWING,
                subject=names[place],
                value=float(errors[worst, place]),
                unit="",
                worst_time=float(own.time[worst]),
                ranges=seconds_of(stretches, own.time),
                limit=float(limits[place]),
                text=f"{text}, in the dataset's units",
            )
