"""Faults of the actions that a policy would learn from one episode."""

from collections.abc import Iterator, Sequence

import numpy as np

from reenact.checks.following import LASTING_SECONDS, Habits, Pairs, filled, is_finger
from reenact.checks.series import over_stretches, seconds_of, worst_within
from reenact.data import Finding, FindingKind, TrainingRows
from reenact.geometry.series import runs

LAG_TOLERANCE_S = 0.1
PLAUSIBLE_LAG_S = (-0.1, 0.75)
"""No robot moves before it is commanded, or so long after."""
# A joint's error is judged by its own usual range, by the widest joint's, and by its usual error.
_SHARE_OF_RANGE, _SHARE_OF_WIDEST, _TIMES_USUAL_ERROR = 0.25, 0.15, 3.0
_STUCK_SHARE, _LEAP_SHARE = 0.05, 0.5


def check_finite(rows: TrainingRows) -> Iterator[Finding]:
    for name, values in rows.features.items():
        if (bad := ~np.isfinite(values).all(axis=1)).any():
            count, ranges = int(bad.sum()), seconds_of(runs(bad), rows.time)
            text = f"{name} is NaN or infinite in {count} of {len(bad)} rows"
            yield over_stretches(FindingKind.NON_FINITE, name, text, ranges, (count, "rows"))


def check_constant(rows: TrainingRows, *, is_whole: bool) -> Iterator[Finding]:
    """A part of an episode may be its idle start, so the state must move there."""
    action, state = (filled(list(part.values()), len(rows.time)) for part in (rows.action, rows.state))
    moves = (np.ptp(state, axis=0) > 0.1 * np.abs(state).max(initial=0)).any()
    if (is_whole or moves) and not np.ptp(action, axis=0).any():
        text = f"every action is {'the same' if action.any() else 'zero'}"
        yield over_stretches(FindingKind.CONSTANT_ACTION, "action", text, seconds_of([(0, -1)], rows.time))


def check_lag(own: Pairs, habits: Habits) -> Iterator[Finding]:
    if habits.lag is None:
        return
    usual = float(np.clip(habits.lag, *PLAUSIBLE_LAG_S))
    tolerance, best = max(LAG_TOLERANCE_S, 1.5 * own.step), own.likeness.max()
    # A slow or repeated motion fits several lags nearly as well.
    if abs(own.lag - usual) > tolerance + 1e-6 and best > 0.6 and 1 - own.likeness_at(usual) > 2 * (1 - best) + 0.02:
        text = f"the state is {abs(own.lag):.2f} s {'behind' if own.lag >= 0 else 'ahead of'} the action"
        text += f", against a usual lag of {usual:.2f} s" if usual == habits.lag else ", which is no robot's response"
        yield over_stretches(FindingKind.LAG, "action", text, seconds_of([(0, -1)], own.time), (own.lag, "s"))


def check_following(own: Pairs, names: Sequence[str], habits: Habits, lag: float) -> Iterator[Finding]:
    """The values are in the dataset's units. A finger is only found if it does not move at all."""
    is_arm = np.array([not is_finger(name) for name in names])
    # If most joints follow their commands, one that never does in any episode is at fault too.
    are_positions = 2 * (habits.follows & is_arm).sum() > is_arm.sum()
    wanted = habits.slope * own.delayed_action(lag) + habits.offset
    errors, asked, moved = np.abs(own.state - wanted), np.ptp(wanted, axis=0), np.ptp(own.state, axis=0)
    widest = habits.span[is_arm].max(initial=0)
    least = np.maximum(_SHARE_OF_RANGE * habits.span, _SHARE_OF_WIDEST * widest * is_arm)
    # A command that leaps and is not followed is a glitch, however briefly it lasts.
    leaps = np.abs(np.diff(wanted, axis=0, prepend=wanted[:1])) > _LEAP_SHARE * widest
    shift = round(lag / own.step)
    errors[slice(shift) if shift >= 0 else slice(shift, None)] = 0  # These rows answer no command of the episode.
    for place, name in enumerate(names):
        is_stuck = asked[place] > 2 * least[place] and moved[place] <= _STUCK_SHARE * asked[place]
        if not habits.follows[place]:
            is_stuck &= are_positions and (is_arm[place] or not moved[place])
        limit = least[place] if is_stuck else max(least[place], _TIMES_USUAL_ERROR * habits.error[place])
        if not is_stuck and not (habits.follows[place] and is_arm[place]):
            continue
        seconds = 0 if is_stuck else LASTING_SECONDS
        stretches = [
            (first, last)
            for first, last in runs(errors[:, place] > limit)
            if own.time[last] - own.time[first] >= seconds or leaps[first : last + 1, place].any()
        ]
        if stretches:
            worst = worst_within(errors[:, place], stretches)
            text = f"{name} is {errors[worst, place]:.3g} from its command"
            if is_stuck:
                text = f"{name} does not move, while its command does by {asked[place]:.3g}"
            yield Finding(
                kind=FindingKind.NOT_FOLLOWING,
                subject=name,
                value=float(errors[worst, place]),
                unit="",
                worst_time=float(own.time[worst]),
                ranges=seconds_of(stretches, own.time),
                limit=float(limit),
                text=f"{text}, in the dataset's units",
            )
