"""All checks of an episode's training data, which compare it with other episodes of its dataset."""

from collections.abc import Sequence
from dataclasses import replace

from reenact.checks import outliers
from reenact.checks.actions import check_constant, check_finite, check_following, check_lag
from reenact.checks.causes import merged, ratio_to_limit
from reenact.checks.following import Pairs, habits_of
from reenact.checks.outliers import Extent, check_outliers
from reenact.data import Finding, FindingKind, TrainingRows

FEWEST_ROWS = 10


class Peers:
    """Episodes with the same columns, and what is usual among them."""

    def __init__(self, episodes: Sequence[TrainingRows]) -> None:
        self._paired = [name for name in episodes[0].state if name in episodes[0].action]
        self._habits = habits_of([Pairs(each, self._paired) for each in episodes]) if self._paired else None
        self._extents = [(each.task, Extent.of(each)) for each in episodes]

    def check_pairs(self, rows: TrainingRows) -> dict[str, list[Finding]]:
        """Check the lag and how the joints follow. Both checks are skipped unless the actions are positions."""
        if not self._habits or self._habits.lag is None:
            return {}
        late = list(check_lag(own := Pairs(rows, self._paired), self._habits))
        # Use the episode's own lag, so that an episode that is out of sync gets only the lag finding.
        astray = check_following(own, self._paired, self._habits, own.lag if late else self._habits.lag)
        worst_first = sorted(astray, key=ratio_to_limit, reverse=True)
        return {FindingKind.LAG: late, FindingKind.NOT_FOLLOWING: [merged(worst_first)] if worst_first else []}

    def check_extent(self, rows: TrainingRows) -> dict[str, list[Finding]]:
        """Compare the episode's length and motion with others of the same task, if there are enough."""
        if len(alike := [extent for task, extent in self._extents if task == rows.task]) < outliers.FEWEST_EPISODES:
            return {}
        found = list(check_outliers(Extent.of(rows), alike, list(rows.state or rows.action)))
        return {kind: [each for each in found if each.kind == kind] for kind in outliers.KINDS}


def check_training_rows(whole: TrainingRows, played: TrainingRows, peers: Peers | None) -> dict[str, list[Finding]]:
    """Return the findings by kind, for each check that could run. A partial episode skips the outlier checks."""
    found = {str(FindingKind.NON_FINITE): list(check_finite(played))}
    if whole.action:
        throughout = ((0.0, float(played.time[-1])),)
        found[FindingKind.CONSTANT_ACTION] = [replace(each, ranges=throughout) for each in check_constant(whole)]
    if peers and not found.get(FindingKind.CONSTANT_ACTION) and len(played.time) >= FEWEST_ROWS:
        found |= peers.check_pairs(played)
    if peers and len(played.time) == len(whole.time):
        found |= peers.check_extent(whole)
    return found
