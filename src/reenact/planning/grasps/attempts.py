"""Simulated grasps, and their ranking."""

from dataclasses import dataclass

from reenact.planning.grasps.paths import Taken
from reenact.planning.grasps.trials import HOLDS, Trial

_CLEAN_M = 0.001


@dataclass(frozen=True, eq=False)
class Attempt:
    taken: tuple[Taken, ...]
    """Every grasp so far."""
    trial: Trial
    is_robust: bool
    """Whether it also holds with less friction while the object is pushed."""
    from_person_m: float

    @property
    def holds(self) -> bool:
        return self.trial.error < HOLDS

    @property
    def family(self) -> int:
        """An id shared by a fitted grasp and its mutants, which keep its approach direction."""
        return id(self.taken[-1].grasp.stand_off)

    @property
    def rank(self) -> tuple[bool, float]:
        """A sort key, lowest first. Robustness is worth 5 cm of distance from the person's grasp."""
        flaws = 0.05 * (not self.is_robust) + 0.05 * (self.trial.scrape_m > _CLEAN_M) + 0.03 * self.trial.error
        return not self.holds, self.from_person_m + flaws if self.holds else self.trial.cost


def family_heads(attempts: list[Attempt]) -> list[Attempt]:
    """Return the first attempt of each family."""
    heads: dict[int, Attempt] = {}
    for each in attempts:
        heads.setdefault(each.family, each)
    return list(heads.values())
